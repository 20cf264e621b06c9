"""The pieces that networks are made of. Sentences lie end to end with no padding: a row for each token."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textwren.data import offsets_of
from textwren.kernel.compile import kernel
from textwren.neural.linear import Linear
from textwren.neural.runtime import tensor

ACTIVATIONS = {"relu": torch.relu, "tanh": torch.tanh, "sigmoid": torch.sigmoid}


@kernel
def _readers(rows: np.ndarray, width: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: for each of `size` rows, the bags that read it."""
    offsets, readers = np.zeros(size + 2, np.int64), np.empty(len(rows), np.int64)
    for row in rows:
        offsets[row + 2] += 1
    offsets = offsets.cumsum()
    for place, row in enumerate(rows):
        readers[offsets[row + 1]] = place // width
        offsets[row + 1] += 1
    return readers, offsets[:size]


def _bag_sums(x: Tensor, rows: np.ndarray, offsets: np.ndarray) -> Tensor:
    return torch.embedding_bag(x.detach().contiguous(), tensor(rows, x.device), tensor(offsets, x.device))[0]


class _Gather(torch.autograd.Function):
    """The gradient of a gather is another gather, which is several times faster than PyTorch's scatter."""

    @staticmethod
    def forward(context: Any, x: Tensor, rows: np.ndarray) -> Tensor:
        context.read = rows.ravel(), rows.shape[1], len(x)
        return _gathered(x, rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return _bag_sums(gradient, *_readers(*context.read)), None


def _gathered(x: Tensor, rows: np.ndarray) -> Tensor:
    if rows.shape[1] == 1:
        return x.index_select(0, tensor(rows.ravel(), x.device))
    return _bag_sums(x, rows.ravel(), np.arange(0, rows.size, rows.shape[1]))


def gather(x: Tensor, rows: np.ndarray) -> Tensor:
    """For each row of `rows`, the sum of the rows of `x` that it names."""
    return _Gather.apply(x, rows) if x.requires_grad and torch.is_grad_enabled() else _gathered(x, rows)


class Layout:
    """Which rows belong to which sentence."""

    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        self.lengths, self.offsets, self.device = lengths, offsets_of(lengths), device
        self.size = int(self.offsets[-1])

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def positions(self) -> np.ndarray:
        return np.arange(self.size) - self.offsets[self.owners]

    def window(self, x: Tensor, shifts: Sequence[int]) -> Tensor:
        """Each row's neighbours side by side. Beyond the ends of its sentence they are zero."""
        if list(shifts) == [0]:
            return x
        moved = self.positions[:, None] + np.asarray(shifts)
        inside = (moved >= 0) & (moved < self.lengths[self.owners, None])
        rows = np.where(inside, moved + self.offsets[self.owners, None], self.size)
        padded = torch.cat([x, x.new_zeros(1, x.shape[1])])
        return gather(padded, rows.reshape(-1, 1)).view(self.size, len(shifts) * x.shape[1])

    @cached_property
    def _slots(self) -> Tensor:
        return tensor(self.owners * self.lengths.max() + self.positions, self.device)

    def padded(self, x: Tensor) -> Tensor:
        """Sentences, places, columns: zero beyond each sentence's end."""
        shape = len(self.lengths), int(self.lengths.max()), x.shape[1]
        if shape[0] * shape[1] == self.size:
            return x.view(shape)
        return x.new_zeros(shape[0] * shape[1], shape[2]).index_copy_(0, self._slots, x).view(shape)

    def unpadded(self, x: Tensor) -> Tensor:
        rows = x.reshape(x.shape[0] * x.shape[1], -1)
        return rows if len(rows) == self.size else rows.index_select(0, self._slots)

    def pool(self, x: Tensor, mode: str) -> Tensor:
        """A row for each sentence: the max, min, mean or sum of its rows."""
        if mode == "min":
            return -self.pool(-x, "max")
        rows, starts = torch.arange(self.size, device=self.device), tensor(self.offsets[:-1], self.device)
        if mode == "max" and x.requires_grad:  # PyTorch's own gradient for this goes column by column
            return x.gather(0, torch.embedding_bag(x, rows, starts, mode=2)[3])
        return functional.embedding_bag(rows, x, starts, mode=mode)


class Dropout(nn.Module):
    """As PyTorch's, but several times faster on a CPU: each random number decides four values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device).random_(-(2**63), 2**63 - 1)
        kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= round(self.rate * 65536) - 32768
        return x * (kept.to(x.dtype) / (1 - self.rate))


class FeedForward(nn.Module):
    """Hidden layers, each followed by dropout. There may be none."""

    def __init__(self, size: int, hidden: Sequence[int], activation: str, dropout: float) -> None:
        super().__init__()
        sizes = [size, *filter(None, hidden)]
        self.layers = nn.ModuleList(map(Linear, sizes, sizes[1:]))
        self.activation, self.dropout, self.size = ACTIVATIONS[activation], Dropout(dropout), sizes[-1]

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = self.dropout(self.activation(layer(x)))
        return x


def table(rows: int, size: int, spread: float) -> nn.Parameter:
    """An embedding table. Its gradient must be sparse: the trainer updates only the rows that were read."""
    weights = nn.Parameter(torch.randn(rows, size) * spread)
    weights.is_table = True  # type: ignore[attr-defined]
    return weights


def read_rows(weights: Tensor, rows: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """Each distinct row of a table once, in order, and where each of `rows` is among them.

    PyTorch merges the repeated rows of a sparse gradient slowly, and this way there are none.
    """
    distinct, places = np.unique(rows, return_inverse=True)
    return functional.embedding(tensor(distinct, weights.device), weights, sparse=True), places


def embed(weights: Tensor, rows: np.ndarray) -> Tensor:
    """The rows of a table or, given a matrix of row numbers, the sums of them."""
    rows = rows[:, None] if rows.ndim == 1 else rows
    return gather(*read_rows(weights, rows)) if torch.is_grad_enabled() else gather(weights, rows)
