"""The four count models, as one formula.

    p(w | h) = share * (count(hw) - discount) / (count(h) + extra) + backoff(h) * p(w | h without its first word)

The back-off is whatever the first term leaves, and below the unigrams lies the uniform distribution.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.kernel.compile import kernel

TOTAL, PRUNED = 0, 4
"""A context's tally is the sum of its n-grams' counts; how many have the count 1, 2, and 3 or more; and the sum for
those that are pruned."""
_FALLBACK = (0.0, 0.5, 1.0, 1.5)


@kernel
def _tally(contexts: np.ndarray, counts: np.ndarray, tallies: np.ndarray) -> None:
    for i in range(len(counts)):
        tallies[contexts[i], TOTAL] += abs(counts[i])
        if counts[i]:
            tallies[contexts[i], min(counts[i], 3) if counts[i] > 0 else PRUNED] += max(1, -counts[i])


def tally(contexts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A row for each context. A pruned n-gram's count is negative."""
    tallies = np.zeros((int(contexts.max(initial=0)) + bool(len(counts)), 5), np.uint32)
    _tally(np.ascontiguousarray(contexts), counts.astype(np.int64), tallies)
    return tallies


@dataclass
class Smoothing:
    """Each array has an item for each order, after one that isn't used."""

    shares: np.ndarray
    discounts: np.ndarray
    extra: float = 0.0
    """For add-k, k times the vocabulary. Only whole histories then count: the longest, and those from `<s>` on."""

    @classmethod
    def plain(cls, order: int, extra: float = 0.0) -> "Smoothing":
        return cls(np.ones(order + 1, np.float32), np.zeros((order + 1, 4), np.float32), extra)

    @classmethod
    def kneser_ney(cls, frequencies: np.ndarray) -> tuple["Smoothing", list[int]]:
        """Chen and Goodman's discounts, from how many n-grams of each order have the counts 1 to 4. Also returns the
        orders for which there is too little text to estimate them."""
        result, failed, counts = cls.plain(len(frequencies) - 1), [], np.arange(1, 4)
        for n, row in enumerate(frequencies[1:], 1):
            with np.errstate(all="ignore"):
                discounts = counts - (counts + 1) * row[1] / (row[1] + 2 * row[2]) * row[2:5] / row[1:4]
            usable = row[1:4].all() and ((discounts > 0) & (discounts <= counts)).all()
            result.discounts[n] = (0, *discounts) if usable else _FALLBACK
            failed += [] if usable else [n]
        return result, failed

    def _share(self, n: int, from_start: Any) -> Any:
        return np.float32(from_start) if self.extra and n < len(self.shares) - 1 else self.shares[n]

    def own(self, n: int, counts: np.ndarray, totals: np.ndarray, from_start: Any) -> np.ndarray:
        discounted = counts.astype(np.float32) - self.discounts[n].take(counts, mode="clip")
        return self._share(n, from_start) * discounted / (totals.astype(np.float32) + np.float32(self.extra))

    def backoffs(self, n: int, tallies: np.ndarray, from_start: Any) -> np.ndarray:
        """For the contexts of n-grams of order `n`."""
        tallies, share, extra = tallies.astype(np.float32), self._share(n, from_start), np.float32(self.extra)
        left = np.einsum("ij,j->i", tallies, np.append(self.discounts[n], np.float32(1)))
        return (extra + (1 - share) * tallies[:, TOTAL] + share * left) / (tallies[:, TOTAL] + extra)
