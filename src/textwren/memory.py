"""How much memory a job may still take."""

import contextlib
from pathlib import Path

import psutil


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
