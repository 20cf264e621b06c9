"""The network of an autoencoder, and running it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textwren.neural.layers import Dropout, FeedForward
from textwren.neural.pooled import column_reader, dense_rows
from textwren.neural.runtime import arrays, find_device, rebuilt, torch_threads
from textwren.training.learner import Scorer

WORDS, BITS, NUMBERS = "words", "bits", "numbers"
"""What the inputs are, and so whether the outputs go through a softmax, a sigmoid or nothing."""
_BATCH_CELLS = 1 << 20


class AutoencoderNetwork(nn.Module):
    def __init__(self, design: dict[str, Any]) -> None:
        super().__init__()
        self.inputs, self.noise = design["inputs"], Dropout(design["noise"])
        columns, hidden, activation = design["columns"], design["hidden"], design["activation"]
        self.hidden = FeedForward(columns, hidden, activation, design["dropout"])
        self.decoder = FeedForward(hidden[-1], hidden[-2::-1], activation, 0)
        self.output = nn.Linear(hidden[0], columns)

    def loss(self, x: Tensor, sparsity: float) -> Tensor:
        codes = self.hidden(self.noise(x))
        scores = self.output(self.decoder(codes))
        if self.inputs == WORDS:
            loss = functional.cross_entropy(scores, functional.normalize(x, 1))
        elif self.inputs == BITS:
            loss = functional.binary_cross_entropy_with_logits(scores, x)
        else:
            loss = functional.mse_loss(scores, x)
        return loss + sparsity * codes.abs().mean() if sparsity else loss

    def forward(self, x: Tensor) -> Tensor:
        scores = self.output(self.decoder(self.hidden(x)))
        return scores.softmax(dim=1) if self.inputs == WORDS else scores.sigmoid() if self.inputs == BITS else scores

    def errors(self, x: Tensor) -> Tensor:
        """For numbers, the mean square. For words, the cosine distance, to which unknown words add.

        The cross-entropy would make short texts look typical, since their few words are easy to copy.
        """
        if self.inputs == WORDS:
            return (1 - (x * functional.normalize(self(x))).sum(dim=1)).clamp(min=0)
        return (self(x) - x).double().square().mean(dim=1)

    def map(self, function: Callable[[Tensor], Tensor], matrix: Any, rows: np.ndarray) -> np.ndarray:
        """A function of any number of rows, in batches of bounded memory."""
        batches = np.array_split(rows, 1 + len(rows) * max(self.output.weight.shape) // _BATCH_CELLS)
        device = self.output.weight.device
        return np.concatenate([function(dense_rows(matrix, batch, device)).cpu().numpy() for batch in batches])


class AutoencoderScorer(Scorer):
    threaded, outputs = True, 1

    def __init__(self, design: dict[str, Any], reader: Any, network: Any, units: list[list[list[int]]]) -> None:
        self.design, self.reader, self.network = design, reader, network.eval().requires_grad_(False)
        self.width, self._threads = None if design["inputs"] == WORDS else design["columns"], 1
        self.units = units
        """For each unit of each layer, the columns that go most with it."""

    def run_on(self, threads: int, device: str | None) -> None:
        self._threads = threads
        self.network.to(find_device(device))

    def _map(self, function: Callable[[Tensor], Tensor], inputs: Any) -> np.ndarray:
        matrix = self.reader.apply(inputs)
        with torch.inference_mode(), torch_threads(self._threads if matrix.shape[0] > 1 else 1):
            return self.network.map(function, matrix, np.arange(matrix.shape[0]))

    def scores(self, inputs: Any) -> np.ndarray:
        return self._map(self.network.errors, inputs)[:, None].astype(np.float64)

    def codes(self, inputs: Any) -> np.ndarray:
        return self._map(self.network.hidden, inputs)

    def reconstructions(self, inputs: Any) -> np.ndarray:
        outputs = self._map(self.network, inputs)
        return outputs * self.reader.units + self.reader.centres if self.width else outputs

    def facts(self) -> dict[str, Any]:
        return {
            "parameters": sum(each.numel() for each in self.network.parameters()),
            "inputs" if self.width else "words": self.design["columns"],
            **{name: self.design[name] for name in ("hidden", "activation", "noise")},
        }

    def state(self) -> dict[str, Any]:
        parts = {"design": self.design, "reader": self.reader.state(), "units": self.units}
        return {"kind": "autoencoder", **parts, "weights": arrays(self.network.state_dict())}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "AutoencoderScorer":
        design, units = state["design"], state["units"]
        reader = column_reader(state["reader"], design["columns"], design["inputs"] == WORDS)
        if not {column for layer in units for unit in layer for column in unit} <= set(range(design["columns"])):
            raise ValueError("its units name inputs that it doesn't have")
        return cls(design, reader, rebuilt(lambda: AutoencoderNetwork(design), state["weights"]), units)
