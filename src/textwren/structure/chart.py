"""The best constituency tree, by CKY."""

import numpy as np

from textwren.kernel.compile import kernel


@kernel
def best_brackets(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Which spans make the set with the highest total in which none cross and each whole sentence is one.

    The spans are all those of each sentence, in the order of `nesting.candidates`. One that would lower the total is
    left out, which is how a phrase comes to have more than two children.
    """
    width, first = lengths.max() + 1, 0
    chosen, pending = np.zeros(len(scores), np.bool_), np.empty((width, 2), np.int64)
    # Totals are kept by start and also by end, so that the inner loop reads both halves in order.
    by_start, by_end, rows = np.zeros((width, width)), np.zeros((width, width)), np.empty(width, np.int64)
    splits = np.empty((width, width), np.int32)
    for size in lengths:
        for start in range(size):
            rows[start], first = first - start - 1, first + size - start
        for start in range(size - 1, -1, -1):
            for end in range(start + 1, size + 1):
                best, splits[start, end] = 0.0, start + 1
                for split in range(start + 1, end):
                    if by_start[start, split] + by_end[end, split] > best:
                        best, splits[start, end] = by_start[start, split] + by_end[end, split], split
                by_start[start, end] = by_end[end, start] = best + max(scores[rows[start] + end], 0)
        pending[0, 0], pending[0, 1], count = 0, size, min(size, 1)
        while count:
            count -= 1
            start, end = pending[count, 0], pending[count, 1]
            chosen[rows[start] + end] = scores[rows[start] + end] > 0 or end - start == size
            if end - start > 1:
                pending[count, 1], pending[count + 1, 0] = splits[start, end], splits[start, end]
                pending[count + 1, 1], count = end, count + 2
    return chosen
