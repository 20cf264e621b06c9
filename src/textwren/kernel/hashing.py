"""Bit mixing, for hashes and for random numbers. Saved models depend on these constants."""

from typing import Any

import numpy as np

from textwren.kernel.compile import helper

STEP = np.uint64(0x9E3779B97F4A7C15)
"""The odd multiplier of every rolling hash."""
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)


@helper
def mix(value: Any) -> Any:
    """Spread every bit of a 64-bit number over all the others. `mix.py_func` does the same to an array."""
    value = (value ^ (value >> _HALF)) * _FIRST
    value = (value ^ (value >> _HALF)) * _SECOND
    return value ^ (value >> _HALF)


@helper
def below(bits: np.uint64, limit: int) -> np.uint64:
    """Map the low 32 bits of a hash to `range(limit)`, with no division."""
    return (np.uint64(np.uint32(bits)) * np.uint64(limit)) >> _HALF


@helper
def shuffle(items: np.ndarray, count: int, seed: int) -> None:
    """Put the first `count` items in an order that depends on the seed alone."""
    state = mix(np.uint64(seed) + STEP)
    for i in range(1, count):
        state += STEP
        j = below(mix(state), i + 1)
        items[i], items[j] = items[j], items[i]
