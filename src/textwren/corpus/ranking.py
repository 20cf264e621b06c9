"""The best N percent of a corpus: exact, and in constant memory.

Each shard's scores are written to a file, as keys that sort like them. The last key to keep is then found sixteen bits
at a time, by counting. Of the rows that tie with it, the earliest are kept.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textwren.corpus import storage

_SIGN = np.uint64(1 << 63)


class Boundary(NamedTuple):
    key: int
    rows: int
    """How many rows of the corpus are kept."""
    ties: dict[str, int]
    """By file of keys, how many rows with exactly that key are kept."""


def keys_of(goodness: np.ndarray) -> np.ndarray:
    bits = (np.where(np.isnan(goodness), -np.inf, goodness) + 0.0).view(np.uint64)  # adding makes the two zeros one
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def goodness_of(key: int) -> float:
    return float(np.uint64(key ^ (1 << 63) if key >> 63 else ~key % (1 << 64)).view(np.float64))


def packed(table: np.ndarray) -> bytes:
    """A block's table: whether each row met the fixed cut-offs, and then its key for each ranking."""
    return np.array(table.shape, "<u8").tobytes() + table.astype("<u8").tobytes()


def tables(path: str) -> Iterator[np.ndarray]:
    with storage.open_file(path) as file:
        while head := file.read(16):
            height, width = np.frombuffer(head, "<u8").tolist()
            yield np.frombuffer(file.read(8 * height * width), "<u8").reshape(height, width)


def _next_digits(ranking: int, prefix: int, shift: int, path: str) -> tuple[np.ndarray, np.ndarray]:
    """Among the keys that start with `prefix`, the next sixteen bits that occur, and how often."""
    counts = np.zeros(1 << 16, np.int64)
    for table in tables(path):
        keys = table[ranking] >> shift
        np.add.at(counts, (keys[keys >> 16 == prefix] & 0xFFFF).astype(np.int64), 1)
    digits = np.flatnonzero(counts)
    return digits, counts[digits]


def _count_ties(ranking: int, key: int, path: str) -> tuple[str, int]:
    return path, sum(int((table[ranking] == key).sum()) for table in tables(path))


def share_of(rows: int, percent: float) -> int:
    """To the nearest row, with halves rounded up."""
    return int(Fraction(str(percent)) * rows / 100 + Fraction(1, 2))


def find_boundary(paths: list[str], ranking: int, count: int, workers: Any) -> Boundary:
    if not count:
        return Boundary((1 << 64) - 1, 0, dict.fromkeys(paths, 0))
    key, left = 0, count
    for shift in (48, 32, 16, 0):
        counts = np.zeros(1 << 16, np.int64)
        for digits, found in workers.map(partial(_next_digits, ranking, key, shift), paths):
            counts[digits] += found
        from_top = counts[::-1].cumsum()
        place = int(np.searchsorted(from_top, left))
        key, left = key << 16 | 0xFFFF - place, left - int(from_top[place] - counts[0xFFFF - place])
    ties = dict(workers.map(partial(_count_ties, ranking, key), paths))
    for path in paths:
        ties[path] = min(ties[path], left)
        left -= ties[path]
    return Boundary(key, count, ties)


def verdicts(path: str, limits: list[tuple[int, int]]) -> Iterator[np.ndarray]:
    """For each block of a shard, which rows to keep, given each ranking's last key and this shard's part of the tie."""
    left = [ties for _, ties in limits]
    for table in tables(path):
        kept = table[0] == 1
        for index, (key, _) in enumerate(limits):
            is_best, tied = table[1 + index] > key, np.flatnonzero(table[1 + index] == key)[: left[index]]
            is_best[tied], left[index] = True, left[index] - len(tied)
            kept &= is_best
        yield kept
