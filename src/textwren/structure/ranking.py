"""The highest few of many scores."""

import numpy as np

from textwren.kernel.compile import kernel
from textwren.kernel.lanes import LANES, larger, load, spread, total


@kernel
def keep_best(scores: np.ndarray, first: int, barred: np.ndarray, best: np.ndarray, rows: np.ndarray) -> None:
    """Merge a block of scores into each query's best so far, which are in order."""
    count, top = scores.shape[1], best.shape[1]
    for query in range(len(scores)):
        for start in range(0, count, 4 * LANES):
            if start + 4 * LANES <= count:  # nearly all runs have nothing above the worst that is kept
                at, floor = query * count + start, best[query, top - 1]
                low = larger(load(scores, at), load(scores, at + LANES))
                high = larger(load(scores, at + 2 * LANES), load(scores, at + 3 * LANES))
                if total(larger(larger(low, high) + spread(-floor), spread(0))) == 0:
                    continue
            for word in range(start, min(start + 4 * LANES, count)):
                score, place = scores[query, word], top - 1
                if score > best[query, place] and first + word not in barred[query]:
                    while place and best[query, place - 1] < score:
                        best[query, place], rows[query, place] = best[query, place - 1], rows[query, place - 1]
                        place -= 1
                    best[query, place], rows[query, place] = score, first + word


def best_in_rows(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's highest scores and their columns, best first. Where too few are possible, the rest are -inf."""
    shape = len(scores), min(count, scores.shape[1])
    best, columns = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int64)
    keep_best(np.require(scores, np.float32, ["C", "W"]), 0, np.zeros((len(scores), 0), np.int64), best, columns)
    return best, columns


def likeliest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores of one row, best first, leaving out the impossible. There may be very many."""
    least = np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
    places = np.flatnonzero((scores >= least) & (scores > -np.inf))
    return places[np.argsort(-scores[places], kind="stable")[:count]]
