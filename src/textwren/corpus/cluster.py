"""Running the same jobs on a Dask cluster. A job can run twice with no harm, so a lost worker costs only time."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from textwren.corpus.jobs import Job, Work, run_job
from textwren.errors import OptionError, TextwrenError, import_extra
from textwren.progress import Listener

_CONNECT_SECONDS, _SUBMITTED = 10, 10_000


class ClusterWorkers:
    def __init__(self, client: Any, listener: Listener) -> None:
        self.client, self.listener = client, listener

    def _finished(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """Each item with its future, as they end. Only so many are submitted at once, to spare the scheduler."""
        from distributed import as_completed

        items, waiting, ending = iter(items), dict[Any, Any](), as_completed(loop=self.client.loop)
        try:
            while True:
                for item in itertools.islice(items, _SUBMITTED - len(waiting)):
                    # Dask would look inside a tuple, and rebuild it.
                    future = self.client.submit(partial(function, item), pure=False)
                    waiting[future] = item
                    ending.add(future)
                if not waiting:
                    return
                if (future := next(ending)).cancelled():
                    raise TextwrenError("The cluster dropped the run. When it is back, run the command again.")
                yield waiting.pop(future), future
        finally:
            for future in waiting:
                future.release()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return (future.result() for _, future in self._finished(function, items))

    def run(self, work: Work, jobs: list[Job], stage: str) -> dict[str, str]:
        from distributed import KilledWorker

        failures, done, total = dict[str, str](), 0, sum(job.shard.size for job in jobs)
        self.listener.progress(stage, 0, total)
        for job, future in self._finished(partial(run_job, work), sorted(jobs, key=lambda job: -job.shard.size)):
            try:
                failure = future.result()
            except KilledWorker:
                failure = f"{job.shard.name}: each worker that took it died, perhaps for want of memory."
            failures |= {job.shard.name: failure} if failure else {}
            done += job.shard.size
            self.listener.progress(stage, done, total)
        return failures


@contextlib.contextmanager
def connected(cluster: Any, listener: Listener) -> Iterator[ClusterWorkers]:
    """From a scheduler's address, or from a client, which is left open."""
    distributed = import_extra("distributed", "--cluster needs Dask", "cluster")
    with contextlib.ExitStack() as stack:
        try:
            if not isinstance(cluster, distributed.Client):
                cluster = stack.enter_context(
                    distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
        except (OSError, ValueError) as error:
            raise OptionError(f"No Dask scheduler answers at {cluster} ({error}). Check --cluster.") from None
        if not cluster.nthreads():
            listener.notice("The cluster has no workers yet. The run waits for them.")
        yield ClusterWorkers(cluster, listener)
