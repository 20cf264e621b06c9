"""How much memory a job may still take."""

import contextlib
import re
from decimal import Decimal
from pathlib import Path

import psutil

from textwren.errors import OptionError


def available_bytes() -> int:
    """The least of what the machine, the container and the process's own limit leave."""
    process = psutil.Process()
    left = [psutil.virtual_memory().available]
    for name in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            left.append(int(Path(name).read_text()) - process.memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        left.append(limit - process.memory_info().vms)
    return max(0, min(left))


def parse_size(size: str | int, kilo: int) -> int | None:
    """The bytes in a size such as 2G or 500MB, or None if it isn't one. KiB, MiB and so on always count in 1,024s."""
    if not (found := re.fullmatch(r"(\d+\.?\d*)\s*([KMGT]?)(I?B)?", str(size).strip().upper())):
        return None
    return int(Decimal(found[1]) * (1024 if found[3] == "IB" else kilo) ** " KMGT".index(found[2] or " "))


def budget(size: str | int | None) -> int:
    """The bytes that a size such as 2G or 500MB stands for, or else half of what is free."""
    if size is None:
        return available_bytes() // 2
    if (count := parse_size(size, 1024) or 0) < 2**20:
        raise OptionError(f"--memory takes a size of a megabyte or more, such as 500M or 2G, and not {size!r}.")
    return count
