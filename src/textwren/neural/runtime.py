"""Where PyTorch runs: its device and its threads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from textwren.errors import OptionError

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


def tensor(array: Any, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(array if array.flags.writeable else np.array(array)).to(device)


def arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    """Copies that belong to no device."""
    return {name: value.detach().to("cpu", copy=True).numpy() for name, value in tensors.items()}


def load_arrays(network: torch.nn.Module, weights: dict[str, np.ndarray]) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError:
        raise ValueError("its weights don't fit its network") from None
