"""What small models share: tables of which only the rows that matter are saved, and those coarsely."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from textwren.formats.packing import pack, unpack
from textwren.training.learner import Scorer

States = Callable[[float], dict[str, Any]]
"""A scorer's state at a level of detail. At 0 its tables are empty, and each 1 more halves their rounding error."""
MOST_DETAIL = 24

_ZIPF = 0.75
# A row is kept if its squared length, in steps, pays for its key and for each of its weights.
_ROW_COST, _WEIGHT_COST = 3.0, 0.03


class Small(Scorer):
    """Goes before a scorer's class. It is saved packed, and unpacked on loading so that it runs as fast as before."""

    _packed: dict[str, Any]

    @staticmethod
    @abstractmethod
    def states(scorer: Any) -> States: ...

    @classmethod
    @abstractmethod
    def _unpacked(cls, state: dict[str, Any]) -> Self: ...

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        scorer = cls._unpacked(state)
        scorer._packed = state
        return scorer

    def state(self) -> dict[str, Any]:
        return self._packed

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "shrunk": True}


class KeyedRows:
    """Rows of weights, each with a key. Of rows that share a key, only the first is kept.

    An error in a row counts as often as the row is read, which Zipf's law tells from its place in `ranks`, from 1. So
    rarer rows are rounded to larger steps, and a row is dropped when it is too few steps long to be worth its bytes.
    """

    def __init__(self, keys: np.ndarray, table: np.ndarray, ranks: np.ndarray | None = None) -> None:
        self._keys, self._table = keys.astype(np.int64), table
        self._levels = np.rint(_ZIPF * np.log2(np.ones(len(keys)) if ranks is None else ranks)).astype(np.int8)
        _, firsts = np.unique(self._keys, return_index=True)
        # Common rows stay together, for the cache. Among them the keys rise, so that only short gaps are saved.
        self._order = firsts[np.argsort(self._levels[firsts], kind="stable")]
        lengths = np.sqrt(np.einsum("ij,ij->i", table, table, dtype=np.float32)) / _steps(1, self._levels)
        self._worths = lengths[self._order] / (_ROW_COST + _WEIGHT_COST * table.shape[1]) ** 0.5

    def packed(self, detail: float) -> tuple[np.ndarray, dict[str, Any]]:
        """The numbers of the rows that are kept, and what `unpack_rows` takes."""
        unit = float(self._worths.max(initial=0) or 1) * 2.0**-detail
        kept = self._order[self._worths > unit]
        codes = np.rint(self._table[kept] / _steps(unit, self._levels[kept])[:, None])
        gaps = np.diff(self._keys[kept], prepend=0)
        return kept, {"unit": unit, "gaps": pack(gaps), "levels": pack(self._levels[kept]), "codes": pack(codes)}


def _steps(unit: float, levels: np.ndarray) -> np.ndarray:
    return (unit * 2 ** (levels / 2)).astype(np.float32)


def unpack_rows(packed: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The keys, and their rows."""
    gaps, levels, codes = (unpack(packed[name]) for name in ("gaps", "levels", "codes"))
    if codes.ndim != 2 or not gaps.shape == levels.shape == codes.shape[:1]:
        raise ValueError("its keys don't match its weights")
    return np.cumsum(gaps), codes.astype(np.float32) * _steps(packed["unit"], levels)[:, None]
