"""Looking n-grams up in the hash tables of a KenLM binary."""

from typing import Any

import numpy as np

from textwren.errors import ModelFileError
from textwren.kernel.compile import helper, keep_apart
from textwren.kernel.lanes import prefetch

_KEY_FACTOR, _WORD_FACTOR = np.uint64(8978948897894561157), np.uint64(17894857484156487943)
_ONE, _HALF, _SIGN = np.uint64(1), np.uint64(32), np.uint32(1 << 31)
# Even a table that is 99% full has no run of used slots as long as this.
_MOST_PROBES = 1 << 20
_DAMAGED = "The n-gram tables of this KenLM model are damaged. Copy or download it again."


@helper
def extend_hashed(
    entries: Any, regions: Any, numbers: Any, n: int, count: int, work: Any, scores: Any, backoffs: Any
) -> Any:
    """What `table._extend` does, where an n-gram's key is a hash of the shorter one's key and the word before it.

    Keys are kept in halves. A word's key is its number in the file.
    """
    keep_apart()
    places, lows, words, highs, slots = work
    start, size = np.uint64(regions[0, n - 2, 0]), np.uint64(regions[0, n - 2, 1])
    width = np.uint64(4 if n <= regions.shape[1] else 3)
    for j in range(np.uint64(count)):
        key = np.uint64(numbers[lows[j]]) if n == 2 else np.uint64(highs[j]) << _HALF | np.uint64(lows[j])
        key = key * _KEY_FACTOR ^ (np.uint64(numbers[words[j]]) + _ONE) * _WORD_FACTOR
        lows[j], highs[j], slots[j] = key, key >> _HALF, key % size
        prefetch(entries, start + slots[j] * width)
        prefetch(entries, start + slots[j] * width + np.uint64(16))
    kept = np.uint64(0)
    for j in range(np.uint64(count)):
        slot = np.uint64(slots[j])
        for _ in range(_MOST_PROBES):
            at = start + slot * width
            low, high = entries[at], entries[at + _ONE]
            if (low == lows[j]) & (high == highs[j]):
                score = np.uint32(entries[at + np.uint64(2)] | _SIGN).view(np.float32)
                backoff = np.uint32(entries[at + np.uint64(3)] if width == 4 else np.uint32(0)).view(np.float32)
                if not score + abs(backoff) < 200:
                    raise ModelFileError(_DAMAGED)
                scores[places[j]], backoffs[places[j]] = score, backoff
                places[kept], lows[kept], highs[kept] = places[j], low, high
                kept += _ONE
                break
            if low | high == 0:
                break
            slot = slot + _ONE if slot + _ONE < size else np.uint64(0)
        else:
            raise ModelFileError(_DAMAGED)
    return np.int64(kept)
