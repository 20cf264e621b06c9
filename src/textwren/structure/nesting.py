"""Spans that may lie inside one another: which there could be, which to keep, and their layers."""

import numpy as np

from textwren.data import ranges
from textwren.kernel.compile import kernel


def candidates(offsets: np.ndarray, widest: int) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of every run of words within a sentence, by start and then by width."""
    words = np.arange(offsets[-1])
    counts = np.minimum(np.repeat(offsets[1:], np.diff(offsets)) - words, widest)
    return np.repeat(words, counts), ranges(words + 1, counts)


@kernel
def compatible(starts: np.ndarray, ends: np.ndarray, may_cross: bool, may_coincide: bool) -> np.ndarray:
    """Which spans are kept, if each in turn is dropped when it clashes with a kept one."""
    kept = np.zeros(len(starts), np.bool_)
    size = ends.max() + 1 if len(ends) else 0
    # For each place, the farthest end of a kept span that starts there, and the farthest start of one that ends there.
    reach, origin, seen = np.zeros(size, np.int64), np.full(size, size), {(np.int64(-1), np.int64(-1))}
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        fits = may_coincide or (start, end) not in seen
        for place in range(start + 1, start if may_cross else end):
            fits &= reach[place] <= end and origin[place] >= start
        if fits:
            kept[span], reach[start], origin[end] = True, max(reach[start], end), min(origin[end], start)
            seen.add((start, end))
    return kept


def layers(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A layer for each span, such that no two of a layer overlap. The outermost spans are in layer 0."""
    found, free_from = np.zeros(len(starts), np.int64), [0]
    if (starts[1:] >= ends[:-1]).all():
        return found
    order = np.lexsort((-ends, starts))
    for span, start, end in zip(order.tolist(), starts[order].tolist(), ends[order].tolist(), strict=True):
        layer = next((layer for layer, place in enumerate(free_from) if place <= start), len(free_from))
        free_from[layer : layer + 1], found[span] = [end], layer
    return found
