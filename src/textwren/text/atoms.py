"""Atoms are the tokens of the rule `words`. What kernels ask about them while making words and sentences."""

from typing import Any

import numpy as np

from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import mix
from textwren.text.tokenizer import Tokens, read_character


@helper
def first_point(buffer: np.ndarray, position: int) -> Any:
    return read_character(buffer, position)[0]


@helper
def count_characters(buffer: np.ndarray, start: int, end: int) -> int:
    count = 0
    for position in range(start, end):
        count += buffer[np.uint64(position)] >> 6 != 2
    return count


@helper
def chain(key: Any, following: Any) -> Any:
    """The key of a sequence with one more member. From 0, a single member is its own key."""
    return mix(key) + following


def chained(*members: np.ndarray) -> np.ndarray:
    """The same for arrays."""
    keys = members[0]
    for following in members[1:]:
        keys = mix.py_func(keys) + following
    return keys


@helper
def row_of(keys: np.ndarray, key: np.uint64) -> int:
    """Where a key is among sorted keys, or -1."""
    at, size = 0, len(keys)
    while size > 1:  # `searchsorted` would mispredict a branch at every step
        half = size >> 1
        at += half * (keys[np.uint64(at + half)] <= key)
        size -= half
    return at if size and keys[at] == key else -1


@kernel
def _chain_all(offsets: np.ndarray, hashes: np.ndarray, keys: np.ndarray) -> None:
    for word in range(len(keys)):
        for atom in range(offsets[word], offsets[word + 1]):
            keys[word] = chain(keys[word], hashes[atom])


def word_keys(atoms: Tokens) -> np.ndarray:
    """For the atoms of some words, a key for each word that ignores its case and its style of apostrophe."""
    keys = np.zeros(len(atoms.offsets) - 1, np.uint64)
    _chain_all(atoms.offsets, atoms.hashes, keys)
    return keys


def occurrences(among: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """How often each key is among some others."""
    ordered = np.sort(among)
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)


def checked(array: Any, dtype: Any, length: int | None = None) -> np.ndarray:
    """A stored vector, if it is one."""
    if not (
        isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == 1 and length in (None, len(array))
    ):
        raise ValueError("its segmenter has a table of the wrong shape")
    return np.ascontiguousarray(array)
