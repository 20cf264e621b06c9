"""Encoders: from a vector for each token to a vector for each token in its context."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.neural.layers import ACTIVATIONS, Dropout, Layout
from textwren.neural.runtime import tensor


class Unchanged(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return x


class Windows(nn.Module):
    """Convolutions of several widths, side by side. Each is one matrix product over shifted rows."""

    def __init__(self, size: int, windows: Sequence[int], filters: int, activation: str) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(window * size, filters) for window in windows)
        self.shifts = [range(-((window - 1) // 2), window // 2 + 1) for window in windows]
        self.activation, self.size = ACTIVATIONS[activation], len(windows) * filters

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        found = [each(layout.window(x, shifts)) for each, shifts in zip(self.filters, self.shifts, strict=True)]
        return self.activation(torch.cat(found, dim=1))


class Dilated(nn.Module):
    """Residual layers of gated convolutions that look back only, each twice as far as the one before."""

    def __init__(self, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(layers))
        self.filters = nn.ModuleList(nn.Linear(3 * size, 2 * size) for _ in range(layers))
        self.size, self.reach, self.dropout = size, 2 ** (layers + 1) - 1, Dropout(dropout)

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        for depth, (norm, filters) in enumerate(zip(self.norms, self.filters, strict=True)):
            x = x + self.dropout(nn.functional.glu(filters(layout.window(norm(x), [-2 * 2**depth, -(2**depth), 0]))))
        return x


class History(nn.Module):
    """The vectors of a token and of those just before it, joined."""

    def __init__(self, size: int, reach: int) -> None:
        super().__init__()
        self.size, self.reach = size * reach, reach

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return layout.window(x, range(1 - self.reach, 1))


class Recurrent(nn.Module):
    """An LSTM in each direction, or forward only.

    PyTorch's fast path needs a padded batch. Each direction has its padding last, so that no result depends on it.
    """

    def __init__(self, size: int, width: int, layers: int = 1, directions: int = 2, dropout: float = 0) -> None:
        super().__init__()
        self.size, self.directions, self.dropout = width * directions, directions, Dropout(dropout)
        sizes = [size] + [self.size] * (layers - 1)
        self.cells = nn.ModuleList(nn.LSTM(each, width) for each in sizes for _ in range(directions))

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        count, longest = len(layout.lengths), int(layout.lengths.max())
        steps = layout.positions, layout.lengths[layout.owners] - 1 - layout.positions
        places = [tensor(step * count + layout.owners, x.device) for step in steps[: self.directions]]
        for first in range(0, len(self.cells), self.directions):
            x, outputs = self.dropout(x) if first else x, []
            for direction, place in enumerate(places):
                padded = x.new_zeros(longest * count, x.shape[1]).index_copy_(0, place, x).view(longest, count, -1)
                outputs.append(self.cells[first + direction](padded)[0].flatten(0, 1).index_select(0, place))
            x = torch.cat(outputs, dim=1)
        return x

    def go_on(self, x: Tensor, states: list[Any] | None) -> tuple[Tensor, list[Any]]:
        """Read more of one sentence, forward only, from the states that its start left."""
        after = []
        for cell, state in zip(self.cells, states or [None] * len(self.cells), strict=True):
            x, state = cell(x, state)
            after.append(state)
        return x, after


def batches_by_length(lengths: np.ndarray, most_tokens: int) -> list[np.ndarray]:
    """Row numbers in batches of like lengths, none of which has more than `most_tokens` when it is padded."""
    order, batches = np.argsort(-lengths, kind="stable"), []
    while len(order):
        size = max(1, most_tokens // max(1, int(lengths[order[0]])))
        batches.append(order[:size])
        order = order[size:]
    return batches
