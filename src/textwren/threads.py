"""The thread pool that kernels run on."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_pools: dict[int, ThreadPoolExecutor] = {}
_this_thread = threading.local()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)  # a forked child inherits the pools but not their threads


def thread_count(threads: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    return threads or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def mark_worker() -> None:
    """From now on, `thread_map` runs inline on this thread."""
    _this_thread.is_worker = True


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """`map` on the pool, in order, working only a few items ahead of the caller."""
    if threads == 1 or hasattr(_this_thread, "is_worker"):  # a worker that waited on its own pool would hang
        yield from map(function, items)
        return
    if threads not in _pools:
        _pools[threads] = ThreadPoolExecutor(threads, "textwren", mark_worker)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(_pools[threads].submit(function, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def limited_libraries(threads: int) -> AbstractContextManager[object]:
    """Cap the threads of BLAS and OpenMP for a while."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(threads)
