"""Linear layers that predict through oneDNN. PyTorch would use MKL, which runs at half its speed on AMD processors."""

import platform

import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # oneDNN writes code for each new shape. That pays for a large product, or for the few shapes of one search's beam.
    is_worthwhile = x.numel() * len(weight) > 1 << 23 or (len(x) <= 8 and weight.numel() >= 1 << 17)
    if is_worthwhile and _HAS_ONEDNN and torch.is_inference_mode_enabled() and x.is_cpu and len(x):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return functional.linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
