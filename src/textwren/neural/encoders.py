"""Encoders: from a vector for each token to a vector for each token in its context."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.neural.layers import ACTIVATIONS, Dropout, Layout
from textwren.neural.linear import Linear, linear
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
        self.filters = nn.ModuleList(Linear(window * size, filters) for window in windows)
        self.shifts = [range(-((window - 1) // 2), window // 2 + 1) for window in windows]
        self.activation, self.size = ACTIVATIONS[activation], len(windows) * filters

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        found = [each(layout.window(x, shifts)) for each, shifts in zip(self.filters, self.shifts, strict=True)]
        return self.activation(torch.cat(found, dim=1))


class Dilated(nn.Module):
    """Residual layers of gated convolutions that reach further and further: back only if causal, or else both ways."""

    def __init__(self, size: int, layers: int, dropout: float, causal: bool = True) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(layers))
        self.filters = nn.ModuleList(Linear(3 * size, 2 * size) for _ in range(layers))
        self.last = nn.Identity() if causal else nn.LayerNorm(size)
        steps = [2 ** (depth if causal else (0, 1, 0, 2, 3)[depth % 5]) for depth in range(layers)]
        self.shifts = [[-2 * step, -step, 0] if causal else [-step, 0, step] for step in steps]
        self.size, self.reach, self.dropout = size, 1 + 2 * sum(steps), Dropout(dropout)

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        for norm, filters, shifts in zip(self.norms, self.filters, self.shifts, strict=True):
            x = x + self.dropout(nn.functional.glu(filters(layout.window(norm(x), shifts))))
        return self.last(x)


class Joined(nn.Module):
    """The vectors of a token and of those just before and after it, side by side."""

    def __init__(self, size: int, before: int, after: int) -> None:
        super().__init__()
        self.shifts, self.reach = range(-before, after + 1), before + after + 1
        self.size = size * self.reach

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return layout.window(x, self.shifts)


class Recurrent(nn.Module):
    """An LSTM in each direction, or forward only.

    PyTorch's fast path needs a padded batch. Each direction has its padding last, so that no result depends on it.
    """

    def __init__(self, size: int, width: int, layers: int = 1, directions: int = 2, dropout: float = 0) -> None:
        super().__init__()
        self.size, self.directions, self.dropout = width * directions, directions, Dropout(dropout)
        sizes = (self.size if depth else size for depth in range(layers))  # no list: a damaged file may ask for 10**9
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

    def step(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One more token of many sentences, for one layer forward. A row of the state is its output and its cell."""
        (output, cell), (of_input, of_output, *biases) = state.chunk(2, dim=1), self.cells[0].parameters()
        gates = linear(x, of_input, biases[0]).add_(linear(output, of_output, biases[1]))
        # PyTorch's own cell does the same, but with its slower products.
        entering, staying, _, leaving = gates.sigmoid().chunk(4, dim=1)
        cell = torch.addcmul(staying * cell, entering, gates.chunk(4, dim=1)[2].tanh())
        output = leaving * cell.tanh()
        return output, torch.cat([output, cell], dim=1)


def word_encoder(size: int, design: dict[str, Any]) -> Any:
    """The encoder of a network that labels words."""
    if design["model"] == "window":
        return Joined(size, design["window"], design["window"])
    if design["model"] == "lstm":
        return Recurrent(size, design["width"], design["layers"], dropout=design["dropout"])
    return Dilated(size, design["layers"], design["dropout"], causal=False)


def batches_by_length(lengths: np.ndarray, most_tokens: int) -> list[np.ndarray]:
    """Row numbers in batches of like lengths, none of which has more than `most_tokens` when it is padded."""
    order, batches = np.argsort(-lengths, kind="stable"), []
    while len(order):
        size = max(1, most_tokens // max(1, int(lengths[order[0]])))
        batches.append(order[:size])
        order = order[size:]
    return batches
