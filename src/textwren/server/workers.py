"""Warming a model up, and choosing the thread on which each request runs."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fastapi import HTTPException

from textwren.errors import OptionError
from textwren.options.declare import declared
from textwren.options.predicting import PredictOptions
from textwren.server.bodies import OPTIONS, Input
from textwren.server.tasks import task_of

SHORT_BYTES, SHORT_TEXTS = 2000, 8
MOST_WAITING = 256
_QUICK_SECONDS = 0.001


def _is_quick(job: Callable[[], Any]) -> bool:
    """The best of a few tries, since other work on the machine only ever adds time."""
    for _ in range(4):
        start = time.perf_counter()
        job()
        if time.perf_counter() - start < _QUICK_SECONDS:
            return True
    return False


def warm_up(model: Any, given: Input) -> tuple[list[str], set[str] | None]:
    """Run every path once. Gives the options that the model takes, and those with which a short request is quick.

    The last is None if it isn't quick even with no options.
    """

    def tried(**options: Any) -> bool:
        for inputs in [[sample] for sample in given.samples] + [given.samples[:1] * 2]:
            model.results(inputs, **options)
        return _is_quick(partial(model.results, [given.long_sample], **options))

    is_quick, taken = tried(), {}
    for name in (*declared(PredictOptions), *task_of(model).options):
        spec = OPTIONS[name]
        try:
            taken[name] = tried(**{name: spec.choices[-1] if spec.choices else spec.type(1)})
        except OptionError:
            continue
    return list(taken), {name for name in taken if taken[name]} if is_quick else None


class Lane:
    """A few threads with a bounded queue. Short and long requests each have one, so a short never waits for a long."""

    def __init__(self) -> None:
        self._pool, self._waiting = ThreadPoolExecutor(2, "textwren-serve"), 0

    async def run(self, job: Callable[[], bytes]) -> bytes:
        if self._waiting >= MOST_WAITING:
            raise HTTPException(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"})
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, job)
        finally:
            self._waiting -= 1
