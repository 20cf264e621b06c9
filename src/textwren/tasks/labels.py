"""A classifier's labels: from what users give to numbered targets, and back."""

import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from textwren.data import Rows, offsets_of
from textwren.errors import DataError, OptionError
from textwren.progress import Listener
from textwren.tasks.examples import Examples, is_blank
from textwren.training.targets import ANY_OF, ONE_OF, Targets

MOST_LABELS = 20_000
_SEVERAL = (list, tuple, set, frozenset, np.ndarray)


def _clean(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, str):
        return unicodedata.normalize("NFC", label.strip())
    if not isinstance(label, int | float) or not math.isfinite(label):
        raise DataError(f"A label must be a string, a number or a Boolean, and not {label!r:.60}.")
    return label


@dataclass
class Shares:
    """Each row's labels as numbers into `names`, with the share that each has."""

    names: list[Any]
    rows: Rows
    several: bool
    """Whether a row's labels are independent, and not alternatives."""

    @classmethod
    def of(cls, examples: Examples) -> "Shares":
        labels, kinds = examples.labels, set(map(type, examples.labels))
        lengths: Any = np.ones(len(labels), np.int64)
        shares: Any = lengths
        if examples.label_table is not None:
            labels, kinds = [dict(zip(examples.label_table, row, strict=True)) for row in labels], {dict}
        several = any(issubclass(kind, _SEVERAL) for kind in kinds)
        try:
            if several or dict in kinds:
                rows = [
                    row if type(row) is dict else dict.fromkeys(row if isinstance(row, _SEVERAL) else [row], 1)
                    for row in labels
                ]
                if blanks := [label for label in set().union(*rows) if is_blank(label)]:
                    rows = [{label: row[label] for label in row if label not in blanks} for row in rows]
                labels, lengths = list(chain.from_iterable(rows)), list(map(len, rows))
                shares = np.array(list(chain.from_iterable(map(dict.values, rows))), np.float64)
            cleaned = {label: _clean(label) for label in dict.fromkeys(labels)}
        except (TypeError, ValueError) as error:
            raise DataError(f"The labels can't be read: {error}") from None
        if not ((shares >= 0) & (shares <= 1)).all():
            raise DataError("Soft labels are probabilities: each must be from 0 to 1.")
        if len({isinstance(label, str) for label in cleaned.values()}) > 1:
            cleaned = {label: str(clean) for label, clean in cleaned.items()}
        names = sorted(set(cleaned.values())) if examples.label_table is None else list(cleaned.values())
        numbers = {name: number for number, name in enumerate(names)}
        columns = np.fromiter(map({label: numbers[name] for label, name in cleaned.items()}.__getitem__, labels), int)
        matrix = Rows.build(offsets_of(lengths), columns, shares).matrix(len(names)).copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        sums = matrix.sum(axis=1)
        # Shares that were rounded to two places still mean a distribution.
        several = several or bool((abs(sums - 1) > 0.011 + 0.005 * np.diff(matrix.indptr)).any())
        values = np.minimum(matrix.data, 1) if several else matrix.data / np.repeat(sums, np.diff(matrix.indptr))
        return cls(names, Rows.build(matrix.indptr, matrix.indices, values), several)

    def sizes(self) -> np.ndarray:
        return np.bincount(self.rows.columns, self.rows.values, len(self.names))

    def notice_lookalikes(self, listener: Listener) -> None:
        alike = defaultdict(list)
        for name, size in zip(self.names, self.sizes(), strict=True):
            key = unicodedata.normalize("NFKC", str(name)).casefold().removesuffix(".").removesuffix("。")
            alike[key].append(f"{name!r} ({size:,.0f} rows)")
        for group in alike.values():
            if len(group) > 1:
                listener.notice(f"The labels {' and '.join(group)} look alike, but are kept apart. Is one a slip?")


@dataclass
class LabelSet:
    """The labels that a classifier knows."""

    names: list[Any]
    several: bool
    as_table: bool = False
    """Whether several labels are given back as a matrix of 0 and 1, as they came."""

    def __post_init__(self) -> None:
        if any(isinstance(name, list | dict) for name in self.names):
            raise ValueError("its labels are impossible")

    @classmethod
    def learn(cls, shares: Shares, as_table: bool, earlier: "LabelSet | None") -> "LabelSet":
        result = cls(shares.names, shares.several, as_table and shares.several)
        if earlier:
            if shares.several and not earlier.several:
                raise OptionError("The --init model gives one label for each text, and this data has several.")
            names = earlier.numbered(shares)[0]
            if len({isinstance(name, str) for name in names}) > 1:
                names = list(map(str, names))
            result = cls(names if earlier.as_table else sorted(names), earlier.several, earlier.as_table)
        if len(result.names) < (1 if result.several else 2):
            found = f"the label {result.names[0]!r}" if result.names else "no label"
            raise DataError(f"Every row has {found}, and a classifier needs two or more. Check --label-column.")
        if len(result.names) > MOST_LABELS:
            raise DataError(
                f"There are {len(result.names):,} different labels, and the limit is {MOST_LABELS:,}. "
                "Check --label-column; to predict a number, train a regressor."
            )
        return result

    @cached_property
    def array(self) -> np.ndarray:
        """Strings stay Python strings, so that a prediction is the very type that was given."""
        return np.array(self.names, object if isinstance(self.names[0], str) else None)

    @property
    def kind(self) -> int:
        return ONE_OF if len(self.names) > 2 and not self.several else ANY_OF

    @property
    def is_binary(self) -> bool:
        """Two alternatives are one output: the odds of the second."""
        return len(self.names) == 2 and not self.several

    def number(self, label: Any) -> int | None:
        """A file's "1" or "true" is the 1 or True that the model was given in Python, and the other way round."""
        text = str(label)
        spellings = (label, text, text.lower(), text.upper()) if isinstance(label, bool) else (label, text)
        return next((self._numbers[each] for each in spellings if each in self._numbers), None)

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        numbers: dict[Any, int] = {}
        for number, name in enumerate(self.names):
            if not isinstance(name, str):
                numbers |= dict.fromkeys((str(name), str(name).lower(), str(name).upper()), number)
                numbers |= {str(int(name)): number} if name == int(name) else {}
        return numbers | {name: number for number, name in enumerate(self.names)}

    def numbered(self, shares: Shares) -> tuple[list[Any], Rows]:
        """These names followed by any that they lack, and the rows as numbers into that list."""
        names, numbers = list(self.names), []
        for name in shares.names:
            number = self.number(name)
            numbers.append(len(names) if number is None else number)
            names += [name] * (number is None)
        return names, Rows.build(shares.rows.offsets, np.array(numbers, int)[shares.rows.columns], shares.rows.values)

    def targets(self, matrix: Any, weights: np.ndarray) -> Targets:
        """From a CSR matrix with a column for each label, and perhaps more for labels that aren't known."""
        known = matrix[:, : len(self.names)]
        if not self.several:
            weights = weights * known.sum(axis=1)
        wanted = known[:, 1:] if self.is_binary else known
        return Targets(self.kind, wanted.shape[1], Rows.of(wanted), weights.astype(np.float32))

    def class_weights(self, given: Any, matrix: Any, training_rows: int) -> np.ndarray:
        """Each row's factor under `class_weight`: the mean over its labels."""
        sizes = matrix[:training_rows].sum(axis=0)[: len(self.names)]
        factors = np.ones(matrix.shape[1])
        if isinstance(given, str) and given == "balanced":
            factors[: len(sizes)] = sizes.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1e-9)
        else:
            pairs = given.items() if isinstance(given, dict) else _weight_pairs(str(given))
            for label, factor in pairs:
                if (number := self.number(_clean(label))) is None:
                    raise OptionError(f"--class-weight names {label!r}, which isn't a label in the data.")
                if not (isinstance(factor, int | float | np.number) and 0 < factor < math.inf):
                    raise OptionError(f"--class-weight gives {label!r} the weight {factor}; it must be above 0.")
                factors[number] = factor
        totals = matrix.sum(axis=1)
        return np.where(totals > 0, matrix @ factors / np.maximum(totals, 1e-9), 1)

    def outputs_from(self, earlier: "LabelSet") -> np.ndarray:
        """The matrix that takes an earlier model's outputs to this one's."""
        same = np.zeros((len(self.names), len(earlier.names)), np.float32)
        same[np.array([self.number(name) for name in earlier.names]), np.arange(len(earlier.names))] = 1
        same = same @ np.array([[-0.5], [0.5]], np.float32) if earlier.is_binary else same
        return same[1:] - same[:1] if self.is_binary else same


def _weight_pairs(text: str) -> list[tuple[str, float]]:
    """`a=2,b=0.5`. A label may hold commas itself, so the text is cut after each number."""
    found = re.findall(r"(.+?)=\s*([-+.\deE]+)\s*(?:,|$)", text)
    try:
        if text.count("=") < 1 or re.sub(r".+?=\s*[-+.\deE]+\s*(,|$)", "", text):
            raise ValueError(text)
        return [(label, float(number)) for label, number in found]
    except ValueError:
        raise OptionError(f"--class-weight takes balanced, or pairs such as spam=5,ham=1, and not {text!r}.") from None
