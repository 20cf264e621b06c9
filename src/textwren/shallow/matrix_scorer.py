"""A linear model of a numeric matrix."""

from typing import Any

import numpy as np

from textwren.training.learner import Scorer


def standardized(matrix: Any, training_rows: int) -> tuple[Any, np.ndarray, np.ndarray]:
    """A matrix with columns of a like size, and the centres and units that made it so.

    A sparse one must stay sparse, and is usually weighted on purpose, so its large columns are only scaled down.
    """
    seen = matrix[:training_rows]
    if isinstance(matrix, np.ndarray):
        centres, units = seen.mean(axis=0), seen.std(axis=0)
        units[np.ptp(seen, axis=0) == 0] = 1
        return (matrix - centres) / units, centres, units
    units = np.maximum(abs(seen).max(axis=0).toarray().ravel(), 1)
    return matrix.multiply(1 / units).tocsr(), np.zeros(len(units)), units


class MatrixScorer(Scorer):
    """Scores are `x @ weights + bias`."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray) -> None:
        self.weights, self.bias = weights, bias.reshape(weights.shape[1])
        self.width, self.outputs = weights.shape

    def scores(self, inputs: Any) -> np.ndarray:
        return inputs @ self.weights + self.bias

    def facts(self) -> dict[str, Any]:
        return {"features": self.width}

    def state(self) -> dict[str, Any]:
        return {"kind": "matrix", "weights": self.weights, "bias": self.bias}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "MatrixScorer":
        return cls(state["weights"], state["bias"])
