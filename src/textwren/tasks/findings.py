"""What an assessment shows beyond its scores, in forms that are the same for every task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textwren.data import Texts
from textwren.tasks.assessment import Assessment
from textwren.training.bootstrap import Tally

MOST_CASES = 20
_MOST_POINTS, _MOST_NUMBERS = 1500, 30


class Passage(NamedTuple):
    """A span in its context. A label of None says that nothing is marked there."""

    before: str
    span: str
    after: str
    label: Any


class Case(NamedTuple):
    """One test item that went badly."""

    place: str
    figures: dict[str, Any]
    parts: dict[str, Any]
    """Each is a text, a number, a list of labels, a `Passage` or a tree."""
    evidence: Any = ()
    """Pieces of text, each with its weight or None."""


class Confusion(NamedTuple):
    names: list[Any]
    counts: Any
    """A sparse matrix: true labels down, predicted across. The last row and column stand for no label."""
    note: str = ""

    @classmethod
    def of(cls, names: list[Any], true: np.ndarray, said: np.ndarray, note: str = "") -> "Confusion":
        """From pairs of label numbers, in which -1 is no label."""
        size = len(names) + 1
        places = true.astype(np.int64) % size, said.astype(np.int64) % size
        return cls(names, sparse.csr_array((np.ones(len(true), np.int64), places), (size, size)), note)


class Spread(NamedTuple):
    """A histogram of a figure that each item has."""

    name: str
    counts: np.ndarray
    edges: np.ndarray
    is_log: bool
    left_out: int
    """How many values are infinite."""

    @classmethod
    def of(cls, name: str, values: np.ndarray, is_log: bool = False) -> "Spread":
        values = np.log10(values, dtype=np.float64) if is_log else values.astype(np.float64)
        finite = values[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
        margin = max(abs(high), 1) / 2 * (high - low <= 1e-9 * abs(high))
        return cls(name, *np.histogram(finite, 30, (low - margin, high + margin)), is_log, len(values) - len(finite))


class Scatter(NamedTuple):
    names: tuple[str, str]
    points: np.ndarray
    total: int
    same_scale: bool

    @classmethod
    def of(cls, names: tuple[str, str], across: Any, up: Any, same_scale: bool = False) -> "Scatter":
        points = np.stack([across, up], axis=1, dtype=np.float64)
        points = points[np.isfinite(points).all(axis=1)]
        return cls(names, np.random.default_rng(0).permutation(points)[:_MOST_POINTS], len(across), same_scale)


@dataclass
class Findings:
    headline: str
    """The name of the score that counts most."""
    heading: str
    """What the cases are."""
    cases: list[Case]
    total: int
    """How many the cases were chosen from."""
    note: str = ""
    confusion: Confusion | None = None
    reliability: np.ndarray | None = None
    spread: Spread | None = None
    scatter: Scatter | None = None


@dataclass
class Basis:
    """What a model is compared on."""

    unit: str
    tallies: dict[str, Callable[[np.ndarray], Tally]]
    """For each score that can serve, the headline first: its tally over the rows where a mask is true."""
    gold: list[Any]
    """Lists and arrays that are equal if two models were given the same answers to find."""
    fair: np.ndarray
    """The rows on which the model can be compared with any other."""
    terms: list[Any] | None = None
    """If these are given and equal for all the models, every row is fair."""

    @classmethod
    def of(cls, unit: str, gold: list[Any], **tallies: Tally) -> "Basis":
        """Where every row is fair."""
        whole: Any = {name: lambda _, each=each: each for name, each in tallies.items()}
        return cls(unit, whole, gold, np.ones(next(iter(tallies.values())).rows.shape[0], np.bool_))


def worst(badness: np.ndarray, among: Any = None, most: int = MOST_CASES) -> np.ndarray:
    """The rows with the highest values, of those where `among` is true."""
    rows = np.arange(len(badness)) if among is None else np.flatnonzero(among)
    return rows[np.argsort(-badness[rows], kind="stable")[:most]]


def shown_inputs(run: Assessment, rows: np.ndarray) -> list[str]:
    """Texts as they are, and the start of each row of a matrix."""
    chosen = run.chosen(rows)
    if isinstance(chosen, list | Texts):
        return [text if isinstance(text, str) else "" for text in chosen]
    starts, width = sparse.csr_array(chosen[:, :_MOST_NUMBERS]).toarray(), chosen.shape[1]
    rest = f" and {width - _MOST_NUMBERS:,} more" * (width > _MOST_NUMBERS)
    return [", ".join(f"{value:.4g}" for value in row) + rest for row in starts]
