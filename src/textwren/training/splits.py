"""Which rows are held out."""

from typing import NamedTuple

import numpy as np

CROSS_VALIDATE_BELOW = 5000
MOST_HELD_OUT = 20_000
FOLDS = 5


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


def deal(groups: np.ndarray, strata: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold number for each row. Rows of one group stay together, and each stratum is spread evenly."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).permutation(len(firsts)), strata[firsts]))
    numbers = np.empty(len(firsts), np.int32)
    numbers[order] = np.arange(len(firsts)) % count
    return numbers[members]


def folds_of(
    groups: np.ndarray, strata: np.ndarray, seed: int, count: int | None = None, first: int | None = None
) -> list[Fold]:
    """`count` folds, or the `first` few of them.

    By default small data is cross-validated, and of larger data one part is held out.
    There are no folds if all the rows are copies of one.
    """
    wanted = first or count or (FOLDS if len(groups) < CROSS_VALIDATE_BELOW else 1)
    numbers = deal(groups, strata, count or max(FOLDS, len(groups) // MOST_HELD_OUT), seed)
    folds = (Fold(np.flatnonzero(numbers != number), np.flatnonzero(numbers == number)) for number in range(wanted))
    return [fold for fold in folds if len(fold.train) and len(fold.held)]
