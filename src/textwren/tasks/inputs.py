"""From whatever Python callers pass to texts or a numeric matrix."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textwren.data import SEPARATOR, Texts, as_text, is_missing
from textwren.errors import DataError
from textwren.formats.plurals import first_few, several
from textwren.progress import Listener

_CHUNK_CHARACTERS = 1 << 18


def as_list(values: Any, what: str) -> list[Any]:
    """The items of a list, an iterator, or a NumPy, pandas, Polars or Arrow column. A table gives its rows."""
    if type(values) is list:
        return values
    if isinstance(values, np.ndarray | np.generic) and not values.ndim:
        values = values.item()
    if isinstance(values, str | bytes | Mapping | set) or not (
        isinstance(values, Iterable) or hasattr(values, "shape")
    ):
        raise DataError(f"The {what} must be a list or a column, not one {type(values).__name__}.")
    if len(getattr(values, "shape", ())) == 2:
        rows = np.asarray(values)
        return (rows[:, 0] if rows.shape[1] == 1 else rows).tolist()
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def check_paired(size: int, inputs: str, given: int, answers: str) -> None:
    """Refuse two lists of different lengths. The nouns are plural."""
    if size != given:
        raise DataError(
            f"There {'is' if size == 1 else 'are'} {several(size, inputs)} but {several(given, answers)}. "
            f"Give one for each {inputs.removesuffix('s')}, in the same order."
        )


def dev_pair(dev: Any, sides: str, whole: Any) -> tuple[Any, Any]:
    """A dev set's inputs and answers. One of the types `whole` holds both."""
    if isinstance(dev, whole):
        return dev, None
    if not isinstance(dev, tuple | list) or len(dev) != 2:
        raise DataError(f"Give dev as a pair: ({sides}).")
    return dev[0], dev[1]


def notice_skipped(rows: list[int], problem: str, listener: Listener) -> None:
    if rows:
        listener.notice(f"Skipped {len(rows):,} of the rows for having {problem} (index {first_few(rows)}).")


def joined(fields: Sequence[Sequence[str]]) -> Sequence[str]:
    """Several text columns as one. A model of pairs finds the separator; to any other it is a space."""
    if len(fields) == 1:
        return fields[0]
    cleaned = ([text.replace(SEPARATOR, " ") for text in field] for field in fields)
    return list(map(SEPARATOR.join, zip(*cleaned, strict=True)))


def as_inputs(values: Any) -> Any:
    """A list of texts, a dense float matrix or a CSR matrix."""
    if hasattr(values, "tocsr"):
        from scipy.sparse import csr_array

        matrix = csr_array(values, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return _checked(matrix, matrix.data)
    if len(getattr(values, "shape", ())) == 2 and (table := np.asarray(values)).dtype.kind in "biuf":
        return _checked(table.astype(np.float64, copy=False), table)
    items = as_list(values, "texts")
    if not items or not isinstance(items[0], list | tuple | np.ndarray):
        return items
    if not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(items[0]) for row in items):
        raise DataError("Give a list of texts, or rows that all have the same number of columns. A text is one string.")
    if all(isinstance(cell, str) or is_missing(cell) for cell in items[0]):
        return joined([list(map(as_text, field)) for field in zip(*items, strict=True)])
    try:
        return _checked(matrix := np.array(items, np.float64), matrix)
    except (TypeError, ValueError) as error:
        raise DataError(f"The rows must be all texts or all finite numbers: {error}") from None


def _checked(matrix: Any, numbers: np.ndarray) -> Any:
    if numbers.size and not -1e38 < float(numbers.min()) <= float(numbers.max()) < 1e38:  # learners use 32-bit floats
        raise DataError("The matrix holds NaN, infinity or numbers beyond 1e38. Fill in, scale or drop those values.")
    if not matrix.shape[1]:
        raise DataError("The matrix has no columns.")
    return matrix


def count(inputs: Any) -> int:
    return inputs.shape[0] if hasattr(inputs, "shape") else len(inputs)


def chunks(texts: list[Any] | Texts) -> Sequence[Any]:
    """Runs of texts, each a small job for one thread. A list's sizes are judged from a sample."""
    if isinstance(texts, Texts):
        return texts.chunks(_CHUNK_CHARACTERS)
    sample = texts[:: 1 + len(texts) // 64]
    size = sum(len(text) for text in sample if isinstance(text, str)) / max(len(sample), 1)
    step = 1 + int(_CHUNK_CHARACTERS / (size + 32))
    return [texts[start : start + step] for start in range(0, len(texts), step)]


def packed(texts: list[Any] | Texts) -> Texts:
    return texts if isinstance(texts, Texts) else Texts.pack(texts)
