"""Running jobs on this machine, with one copy of each model.

A light thread for each open shard reads and writes. The blocks of all of them share one pool, so that a single large
file keeps every core as busy as many small ones do.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from typing import Any

from textwren.corpus.jobs import Job, Outcome, Work, run_job
from textwren.errors import TextwrenError
from textwren.progress import Listener
from textwren.threads import mark_worker, thread_map

_inherited: list[Work] = []


def _start_child(work: Work) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _inherited[:] = [work]
    mark_worker()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _process_in_child(item: Any) -> Outcome:
    return _inherited[0].process(item)


def side_by_side(work: Work, threads: int) -> int:
    """How many blocks are worked on at once. A network spreads each one over the cores itself."""
    return 1 if any(model._scorer.threaded for model in work.models.get()) else threads


class LocalWorkers:
    def __init__(self, threads: int, listener: Listener) -> None:
        self.threads, self.listener = threads, listener

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Small jobs, whose results may come in any order."""
        return thread_map(function, items, self.threads)

    def _pool(self, work: Work, count: int) -> tuple[Executor, Callable[[Any], Outcome]]:
        can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
        if count == 1 or not (can_fork and work.holds_the_gil()):
            return ThreadPoolExecutor(count, "textwren", mark_worker), work.process
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_child, (work,))
        pool.submit(int).result()  # forks now, while no shard is open and no thread of ours is busy
        return pool, _process_in_child

    def run(self, work: Work, jobs: list[Job], stage: str) -> dict[str, str]:
        """What went wrong, by the shard's name."""
        count, stop = side_by_side(work, self.threads), threading.Event()
        pool, process = self._pool(work, count)
        queue = deque(sorted(jobs, key=lambda job: -job.shard.size))  # so that no large one is left to run alone
        failures: dict[str, str] = {}
        done = [0.0] * min(count, len(jobs))
        reading = set(range(len(done)))

        def outcomes_of(items: Iterator[Any], reader: int, size: int) -> Iterator[Outcome]:
            waiting: deque[Future[Outcome]] = deque()
            while (item := next(items, None)) or waiting:
                if stop.is_set():
                    raise KeyboardInterrupt
                waiting.extend([pool.submit(process, item)] if item else [])
                while waiting and (not item or len(waiting) > 2 * count // len(reading)):
                    yield (outcome := waiting.popleft().result())
                    done[reader] += outcome.share * size

        def read(reader: int) -> None:
            try:
                while not stop.is_set() and (job := _next(queue)):
                    after = done[reader] + job.shard.size
                    if failure := run_job(work, job, lambda items: outcomes_of(items, reader, job.shard.size)):
                        failures[job.shard.name] = failure
                    done[reader] = after
            finally:
                reading.remove(reader)

        with pool, ThreadPoolExecutor(max(len(done), 1)) as readers:
            try:
                busy = {readers.submit(read, reader) for reader in range(len(done))}
                total = sum(job.shard.size for job in jobs)
                while busy:
                    ended, busy = wait(busy, 0.1)
                    self.listener.progress(stage, sum(done), total)
                    for each in ended:
                        each.result()
            except BrokenExecutor:
                raise TextwrenError("A worker was killed, perhaps for want of memory. Run the command again.") from None
            finally:
                stop.set()
        return failures


def _next(queue: deque[Job]) -> Job | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
