"""One run of a model over test data: the scores, and what a report or a comparison needs beside them."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np


class Assessment(SimpleNamespace):
    """`predict(inputs)` is the model's share of the work, to be timed. The other attributes are each task's own."""

    def __init__(self, scores: dict[str, Any], predict: Callable[[Any], Any], inputs: Any, **details: Any) -> None:
        super().__init__(scores=scores, predict=predict, inputs=inputs, **details)

    def chosen(self, rows: np.ndarray) -> Any:
        """Some of the inputs."""
        return [self.inputs[row] for row in rows.tolist()] if isinstance(self.inputs, list) else self.inputs[rows]
