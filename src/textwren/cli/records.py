"""Results that are added to the records they belong to, and where those go."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from textwren.cli.console import Console
from textwren.cli.tables import print_table, shortened
from textwren.formats.names import free_name
from textwren.formats.outputs import open_output

Record = dict[str, Any]


class _Screen:
    """A table on the terminal, with long fields shortened to fit."""

    def write(self, records: list[Record]) -> None:
        for start in range(0, len(records), 200):
            part = records[start : start + 200]
            names = list(dict.fromkeys(name for record in part for name in record))
            print_table(names, ([shortened(record.get(name), 200) for name in names] for record in part))


def open_records(output: str | None) -> Any:
    return contextlib.nullcontext(_Screen()) if not output and sys.stdout.isatty() else open_output(output)


@contextlib.contextmanager
def open_results(output: str | None, console: Console) -> Iterator[Callable[[list[Record], list[Record]], None]]:
    """Gives a function that writes records with their results added."""
    names: dict[str, str] = {}
    with open_records(output) as writer:

        def write(records: list[Record], results: list[Record]) -> None:
            _add_results(records, results, names, console)
            writer.write(records)

        yield write


def _add_results(records: list[Record], results: list[Record], names: dict[str, str], console: Console) -> None:
    """A field whose name an input has is renamed, from then on."""
    taken = set().union(*records)
    for field in dict.fromkeys(chain.from_iterable(results)) if len(set(map(len, results))) > 1 else results[0]:
        before = names.get(field, field)
        name = names[field] = free_name(before, taken)
        if name != before:
            console.report(f"The input has a field {before!r}, so the model's goes in {name!r}.")
        for record, result in zip(records, results, strict=True):
            record[name] = result.get(field)
