"""Progress and notices, on standard error."""

import re
import sys
import time
from typing import Any, Self

from textwren.progress import Listener

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 5


def printable(text: object) -> str:
    """Users' text must not steer the terminal, so control characters are shown as spaces."""
    return _CONTROL.sub(" ", str(text))


class Console(Listener):
    """On a terminal, progress is a bar that goes away. In a log it is a line every few seconds."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self._bar: Any = None
        self._stage = ""
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar, self._stage = None, ""

    def announce_compiling(self) -> None:
        from textwren.kernel.compile import on_first_compile

        on_first_compile(
            lambda: self.report("Compiling for this machine. It takes a few seconds, the first time only.")
        )

    def notice(self, message: str) -> None:
        print(f"Note: {printable(message)}", file=sys.stderr)

    def report(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=sys.stderr)

    def progress(self, stage: str, done: float, total: float | None = None) -> None:
        if self.quiet:
            return
        amount = f"{done / total:.0%}" if total else f"{done:,.0f} rows" if done else ""
        if sys.stderr.isatty():
            self._draw(stage, done, total, amount)
        elif time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self.report(f"{stage}: {amount}" if amount else stage)

    def _draw(self, stage: str, done: float, total: float | None, amount: str) -> None:
        if not self._bar:
            from rich.console import Console as Terminal
            from rich.progress import BarColumn, Progress

            columns = "{task.description}", BarColumn(), "{task.fields[amount]}"
            self._bar = Progress(*columns, console=Terminal(stderr=True), transient=True, redirect_stdout=False)
            self._bar.start()
        if stage != self._stage:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._stage = stage
            self._bar.add_task(stage, total=total, amount=amount)
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, amount=amount)
