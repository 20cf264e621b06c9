"""A linear model of a numeric matrix."""

from typing import Any

import numpy as np

from textwren.training.learner import Scorer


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
