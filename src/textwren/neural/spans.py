"""The span scorer: a score for each label of each run of words, from its two ends, its inside and its width."""

import numpy as np
import torch
from torch import Tensor, nn

from textwren.neural.layers import gather
from textwren.neural.linear import Linear

_WIDTHS = np.array([2, 3, 4, 5, 6, 8, 11, 16, 24, 40])


class SpanScorer(nn.Module):
    """The first layer is applied to each word, so that a span costs only a sum and the small output layer."""

    def __init__(self, size: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.parts, self.output = Linear(size, 3 * hidden), Linear(hidden, labels)
        self.widths = nn.Parameter(torch.randn(len(_WIDTHS) + 1, hidden) * 0.1)

    def forward(self, x: Tensor, starts: np.ndarray, ends: np.ndarray) -> Tensor:
        first, last, inside = self.parts(x).float().chunk(3, dim=1)
        inside = inside * 0.3
        totals = inside.cumsum(dim=0)  # the sum over a span is the difference of two of these
        rows = torch.cat([first + inside - totals, last + totals, self.widths])
        widths = 2 * len(x) + np.searchsorted(_WIDTHS, ends - starts, "right")
        return self.output(gather(rows, np.stack([starts, len(x) + ends - 1, widths], axis=1)).relu_())
