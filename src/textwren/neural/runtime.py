"""Where PyTorch runs: its device and its threads."""

import math
import operator
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features

from textwren.errors import OptionError

_MISFIT = "its weights don't fit its network"
_HAS_BFLOAT16 = get_host_cpu_features().get("avx512bf16", False)
_PARENT = os.getpid()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))  # OpenMP's threads hang after a fork
# Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Otherwise it returns each step's
# tensors to the system, and the next step faults their pages in again.
np.empty(31 << 20, np.uint8)


def find_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or "cpu")
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:100]
        raise OptionError(f"--device {name} can't be used here ({cause}). Try cpu, cuda or mps.") from None
    return device


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads if os.getpid() == _PARENT else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def half_precision(wanted: bool) -> AbstractContextManager[Any]:
    """Products on the CPU in bfloat16, if it has instructions for them. Without, they would be far slower."""
    return torch.autocast("cpu", torch.bfloat16) if wanted and _HAS_BFLOAT16 else nullcontext()


def tensor(array: Any, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(array if array.flags.writeable else np.array(array)).to(
        device, non_blocking=device.type == "cuda"
    )


def with_gradients(value: float, parts: list[tuple[torch.Tensor, np.ndarray]]) -> torch.Tensor:
    """A loss that a kernel has worked out, with its gradients, as a tensor that backpropagation can start from."""
    linear = torch.stack([(part * tensor(gradient, part.device)).sum() for part, gradient in parts]).sum()
    return linear - linear.detach() + value


def arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    """Copies that belong to no device."""
    return {name: value.detach().to("cpu", copy=True).numpy() for name, value in tensors.items()}


def load_arrays(network: torch.nn.Module, weights: dict[str, np.ndarray]) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError:
        raise ValueError(_MISFIT) from None


class _Allowance(torch.overrides.TorchFunctionMode):
    """Refuses to make more than so many weights. PyTorch's meta device would add a second to every start."""

    def __init__(self, left: int) -> None:
        self.left = left

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.empty, torch.randn):
            sizes = args[0] if isinstance(args[0], tuple) else args
            self.left -= math.prod(map(operator.index, sizes))
            if self.left < 0 or min(sizes) < 1:
                raise ValueError(_MISFIT)
        return func(*args, **kwargs or {})


def rebuilt(build: Callable[[], torch.nn.Module], weights: dict[str, np.ndarray]) -> Any:
    """A saved network. However its design is damaged, it takes no more memory than the file has weights."""
    with torch.random.fork_rng([]), _Allowance(sum(each.size for each in weights.values())):
        network = build()
    load_arrays(network, weights)
    return network
