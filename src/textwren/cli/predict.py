"""`textwren predict`."""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

from textwren.cli.arguments import given
from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.records import Record, add_results, open_records
from textwren.errors import OptionError
from textwren.formats.streams import check_output
from textwren.options.declare import settle
from textwren.options.predicting import PredictOptions
from textwren.options.reading import ReadOptions
from textwren.tasks.inputs import joined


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
    from textwren.formats.corpus import is_plain
    from textwren.formats.inputs import open_inputs

    if not arguments.input and sys.stdin.isatty():
        if model.takes_pairs_ and not arguments.format:
            raise OptionError("This model takes sentence pairs. Give a file, or --text twice for each pair.")
        console.report("Type a text and press Enter. Ctrl-D ends.")
    options = ReadOptions(**settle(ReadOptions(**given(arguments, ReadOptions))))
    if model.task == "lm" and arguments.input and is_plain(arguments.input, options):
        options.format = "text"
    with open_inputs(
        arguments.input or "-", options, console, pair=model.takes_pairs_, remembered=model.columns_
    ) as reader:
        for batch in reader:
            yield joined(batch.fields), batch.records


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.text and arguments.input:
        raise OptionError("Give either --text or an input file, and not both.")
    options = settle(PredictOptions(**given(arguments, PredictOptions)))
    check_output(arguments.output, [arguments.model, None if arguments.text else arguments.input or "-"])
    model = load_model(arguments.model, arguments, console)
    names: dict[str, str] = {}
    done = 0
    with open_records(arguments.output) as writer:
        for texts, records in _batches(arguments, model, console):
            add_results(records, model.results(texts, **options), names, console)
            writer.write(records)
            done += len(records)
            if arguments.output:
                console.progress("Predicting", done)
    if arguments.output:
        console.report(f"Wrote {done:,} results to {arguments.output}.")
