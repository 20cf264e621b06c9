"""Bringing the columns of a numeric matrix to a like size."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Standardizer:
    centres: np.ndarray
    units: np.ndarray

    @classmethod
    def fit(cls, matrix: Any, wanted: bool | None = None) -> "Standardizer":
        """A sparse matrix must stay sparse and is usually weighted on purpose, so its columns are only scaled down."""
        centres, units = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        if wanted is None or wanted:
            if isinstance(matrix, np.ndarray):
                centres, units = matrix.mean(axis=0), np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1)
            else:
                units = np.maximum(abs(matrix).max(axis=0).toarray().ravel(), 1)
        return cls(centres, units)

    def apply(self, matrix: Any) -> Any:
        if isinstance(matrix, np.ndarray) or self.centres.any():
            return (matrix - self.centres) / self.units
        return matrix.multiply(1 / self.units).tocsr()

    @classmethod
    def from_state(cls, state: dict[str, Any], columns: int) -> "Standardizer":
        if {each.shape for each in state.values()} != {(columns,)}:
            raise ValueError("its columns don't fit its weights")
        return cls(**state)

    def state(self) -> dict[str, Any]:
        return {"centres": self.centres, "units": self.units}
