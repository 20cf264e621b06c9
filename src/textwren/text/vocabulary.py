"""From 64-bit keys to row numbers, by open addressing.

A slot holds the top half of a key and, below it, the key's row. Row 0 stands for every unknown key, so an empty slot
is 0. The low half of a key chooses its slot, in a table of odd length. A small model has saved only the top halves,
so in its table, whose length is even, those choose the slots too.
"""

import numpy as np

from textwren.data import frozen
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.hashing import below
from textwren.kernel.lanes import prefetch

_ROW_BITS, _ZERO, _ONE = np.uint64(2**32 - 1), np.uint64(0), np.uint64(1)
_HALF, _AHEAD = np.uint64(32), 16


@helper
def _home(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return below(key if len(slots) & 1 else key >> _HALF << _ONE, len(slots))  # the top bit is always set


@helper
def _probe(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds a key, or the empty one where it would go."""
    at = _home(slots, key)
    while min(slots[at], slots[at] ^ key) > _ROW_BITS:  # one test for "in use, and by another key"
        at = at + _ONE if at + _ONE < np.uint64(len(slots)) else _ZERO
    return at


@helper
def find(slots: np.ndarray, keys: np.ndarray, rows: np.ndarray, start: int, stop: int) -> None:
    """Look up `keys[start:stop]`. Slots are fetched ahead, so that the cache misses overlap."""
    keep_apart()
    for block in range(start, stop, 512):
        for i in range(block, min(block + 512, stop)):
            prefetch(slots, _home(slots, keys[np.uint64(i)]))
        for i in range(block, min(block + 512, stop)):
            rows[np.uint64(i)] = slots[_probe(slots, keys[np.uint64(i)])] & _ROW_BITS


@kernel
def _add(slots: np.ndarray, known: np.ndarray, size: int, keys: np.ndarray, rows: np.ndarray) -> int:
    for i in range(len(keys)):
        prefetch(slots, _home(slots, keys[min(i + _AHEAD, len(keys) - 1)]))
        at = _probe(slots, keys[i])
        if not slots[at]:
            slots[at] = keys[i] & ~_ROW_BITS | np.uint64(size)
            known[size] = keys[i]
            size += 1
        rows[i] = slots[at] & _ROW_BITS
    return size


@kernel
def _find_all(slots: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    find(slots, keys, rows, np.int64(0), len(keys))


def find_all(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    rows = np.empty(keys.shape, np.uint32)
    _find_all(slots, frozen(keys.ravel()), rows.reshape(-1))
    return rows


KEY_MARK = np.uint64(2**63)
"""Set in every key, so that a slot in use never looks empty."""


class Vocabulary:
    """Gives each new key the next row. Keys that are added first are found fastest."""

    def __init__(self, room: int = 0) -> None:
        self.size = 1
        self._keys = np.zeros(room + 1, np.uint64)
        self._slots = np.zeros(2 * room + 1, np.uint64)

    @classmethod
    def of(cls, keys: np.ndarray) -> "Vocabulary":
        vocabulary = cls(len(keys))
        vocabulary.add(keys)
        return vocabulary

    @property
    def keys(self) -> np.ndarray:
        """Each row's key; 0 for the unknown row."""
        return self._keys[: self.size]

    @property
    def slots(self) -> np.ndarray:
        return frozen(self._slots)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, or 0."""
        return find_all(self.slots, keys)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key."""
        if self.size + len(keys) > len(self._keys):
            larger = Vocabulary(2 * self.size + len(keys))
            larger.add(self.keys[1:])
            self._keys, self._slots = larger._keys, larger._slots
        rows = np.empty(len(keys), np.uint32)
        self.size = _add(self._slots, self._keys, self.size, frozen(np.ascontiguousarray(keys)), rows)
        return rows


def halves_in(slots: np.ndarray, rows: int) -> np.ndarray:
    """The top half of the key of each row from 1 on, less its mark."""
    halves = np.zeros(rows + 1, np.int64)
    halves[slots & _ROW_BITS] = (slots & ~KEY_MARK) >> _HALF
    return halves[1:]


def slots_for_halves(halves: np.ndarray) -> np.ndarray:
    """A table that finds whole keys by their top halves, which must differ."""
    vocabulary = Vocabulary(len(halves))
    vocabulary._slots = np.zeros(2 * len(halves) + 2, np.uint64)
    vocabulary.add(halves.astype(np.uint64) << _HALF | KEY_MARK)
    return vocabulary.slots


def check_slots(slots: np.ndarray, rows: int) -> None:
    """Make sure that every probe of a stored table ends, and at a row that exists."""
    if slots.dtype != np.uint64 or slots.ndim != 1 or slots.all() or (slots & _ROW_BITS).max() >= rows:
        raise ValueError("its vocabulary points outside its weights")
