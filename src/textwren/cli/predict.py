"""`textwren predict`."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from textwren.cli.arguments import given
from textwren.cli.console import Console
from textwren.cli.tables import print_table, shortened
from textwren.errors import OptionError
from textwren.formats.outputs import open_output
from textwren.formats.streams import check_output
from textwren.options.declare import settle
from textwren.options.predicting import PredictOptions
from textwren.options.reading import ReadOptions
from textwren.tasks.inputs import joined
from textwren.tasks.loading import load

Record = dict[str, Any]


class _Screen:
    """A table on the terminal, with long fields shortened to fit."""

    def write(self, records: list[Record]) -> None:
        for start in range(0, len(records), 200):
            part = records[start : start + 200]
            names = list(dict.fromkeys(name for record in part for name in record))
            print_table(names, ([shortened(record.get(name), 200) for name in names] for record in part))


def _batches(arguments: argparse.Namespace, model: Any, console: Console) -> Iterator[tuple[Any, list[Record]]]:
    if arguments.text and model.takes_pairs_:
        if len(arguments.text) % 2:
            raise OptionError("This model takes sentence pairs. Give --text twice for each pair.")
        pairs = list(zip(arguments.text[::2], arguments.text[1::2], strict=True))
        yield pairs, [{"first": first, "second": second} for first, second in pairs]
        return
    if arguments.text:
        yield arguments.text, [{"text": text} for text in arguments.text]
        return
    from textwren.formats.inputs import open_inputs

    if not arguments.input and sys.stdin.isatty():
        console.report("Type a text and press Enter. Ctrl-D ends.")
    options = ReadOptions(**settle(ReadOptions(**given(arguments, ReadOptions))))
    with open_inputs(
        arguments.input or "-", options, console, pair=model.takes_pairs_, remembered=model.columns_
    ) as reader:
        for batch in reader:
            yield joined(batch.fields), batch.records


def _merge(records: list[Record], results: list[Record], names: dict[str, str], console: Console) -> None:
    """Add the results to the records. A field whose name an input has is renamed, from then on."""
    taken = set().union(*records)
    for field in results[0]:
        name = before = names.get(field, field)
        while name in taken:
            name = f"predicted_{name}"
        names[field] = name
        if name != before:
            console.report(f"The input has a field {before!r}, so the model's goes in {name!r}.")
        for record, result in zip(records, results, strict=True):
            record[name] = result[field]


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.text and arguments.input:
        raise OptionError("Give either --text or an input file, and not both.")
    options = settle(PredictOptions(**given(arguments, PredictOptions)))
    check_output(arguments.output, [arguments.model, None if arguments.text else arguments.input or "-"])
    console.announce_compiling()
    model = load(arguments.model, threads=arguments.threads, device=arguments.device)
    on_screen = not arguments.output and sys.stdout.isatty()
    names: dict[str, str] = {}
    done = 0
    with contextlib.nullcontext(_Screen()) if on_screen else open_output(arguments.output) as writer:
        for texts, records in _batches(arguments, model, console):
            _merge(records, model.results(texts, **options), names, console)
            writer.write(records)
            done += len(records)
            if arguments.output:
                console.progress("Predicting", done)
    if arguments.output:
        console.report(f"Wrote {done:,} results to {arguments.output}.")
