"""A paired bootstrap for the difference between scores, from each row's counts, and the scores that it can take."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textwren.training.metrics import ratio

CONFIDENCE, RESAMPLES = 0.95, 2000
_MOST_GROUPS, _MOST_CELLS = 20_000, 1 << 20


class Tally(NamedTuple):
    """A score that depends only on the column sums of a dense or sparse matrix, with a row for each test item."""

    rows: Any
    formula: Callable[[np.ndarray], np.ndarray]
    """From a matrix with a row of sums for each sample, to the samples' scores."""

    def score(self) -> float:
        return float(self.formula(np.atleast_2d(self.rows.sum(axis=0)))[0])

    def row_scores(self) -> np.ndarray:
        """Of a dense matrix."""
        return self.formula(self.rows)


def mean(values: np.ndarray, weights: Any = None) -> Tally:
    """The sum of the values over that of the weights, which are 1 unless given."""
    rows = np.stack([values, np.ones(len(values)) if weights is None else weights], axis=1, dtype=np.float64)
    return Tally(rows, lambda sums: ratio(sums[:, 0], sums[:, 1]))


def f1(hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> Tally:
    return mean(2 * hits, said + true)


def macro_f1(true: Any, said: Any) -> Tally:
    """From sparse matrices of 0 and 1. As in `overlap_scores`, a label counts if it was said or true."""

    def formula(sums: np.ndarray) -> np.ndarray:
        hits, sizes = np.split(sums, 2, axis=1)
        return ratio(ratio(2 * hits, sizes).sum(axis=1), (sizes > 0).sum(axis=1))

    return Tally(sparse.hstack([true * said, true + said], format="csr", dtype=np.float64), formula)


def r2(true: np.ndarray, said: np.ndarray) -> Tally:
    def formula(sums: np.ndarray) -> np.ndarray:
        count, total, squares, errors = sums.T
        spread = squares - total**2 / count
        spread[spread < 1e-12 * squares] = 0  # what rounding leaves of a sample of equal values
        return np.where(spread > 0, 1 - ratio(errors, spread), errors == 0)

    centred = true - true.mean()
    return Tally(np.stack([np.ones(len(true)), centred, centred**2, (said - true) ** 2], axis=1), formula)


def perplexity(logprobs: np.ndarray, tokens: np.ndarray) -> Tally:
    rows, formula = mean(logprobs, tokens)
    return Tally(rows, lambda sums: 10 ** -formula(sums))


def spearman(true: np.ndarray, said: np.ndarray) -> Tally:
    """Ranks change with the sample, so the sums here say how often each row was drawn."""
    identity = sparse.eye_array(len(true), format="csr")
    ties = [np.unique(each, return_inverse=True)[1] for each in (true, said)]

    def centred_ranks(drawn: np.ndarray, places: np.ndarray) -> np.ndarray:
        counts = drawn @ identity[places]
        return (counts.cumsum(axis=1) - counts / 2 - drawn.sum(axis=1, keepdims=True) / 2)[:, places]

    def formula(drawn: np.ndarray) -> np.ndarray:
        first, second = (centred_ranks(drawn, places) for places in ties)
        spreads = (drawn * first**2).sum(axis=1) * (drawn * second**2).sum(axis=1)
        return ratio((drawn * first * second).sum(axis=1), np.sqrt(spreads))

    return Tally(identity, formula)


def difference_intervals(tallies: Sequence[Tally], seed: int = 0) -> np.ndarray:
    """For each tally after the first, the percentile interval of its score less the first's, on the same samples.

    Very many rows are dealt at random into groups, which are drawn in their place. The sums then vary just as much,
    and the time stops growing.
    """
    chance, size = np.random.default_rng(seed), tallies[0].rows.shape[0]
    matrices = [each.rows for each in tallies]
    if size > _MOST_GROUPS:
        groups = -(-size // -(-size // _MOST_GROUPS))
        dealt = sparse.csr_array((np.ones(size), (chance.permutation(size) % groups, np.arange(size))))
        matrices, size = [dealt @ each for each in matrices], groups
    step, scores = max(_MOST_CELLS // max(size, *(each.shape[1] for each in matrices)), 1), []
    for start in range(0, RESAMPLES, step):
        count = min(step, RESAMPLES - start)
        picks = chance.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        drawn = np.bincount(picks.ravel(), minlength=count * size).reshape(count, size).astype(np.float64)
        scores.append([each.formula(drawn @ matrix) for each, matrix in zip(tallies, matrices, strict=True)])
    first, *others = np.concatenate(scores, axis=1)
    return np.quantile(np.array(others) - first, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1).T
