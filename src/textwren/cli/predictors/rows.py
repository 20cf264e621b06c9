"""`textwren predict` for the models that add fields to each text or pair of texts."""

import argparse
import sys
from collections.abc import Generator, Iterator
from typing import Any

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.records import Record, open_results
from textwren.errors import OptionError
from textwren.options.declare import checked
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
    from textwren.formats.corpus import open_corpus
    from textwren.formats.inputs import open_inputs

    if model.takes_pairs_ and not arguments.input and sys.stdin.isatty() and not arguments.format:
        raise OptionError("This model takes sentence pairs. Give a file, or --text twice for each pair.")
    options = checked(ReadOptions, given(arguments, ReadOptions))
    path = arguments.input or "-"
    with (
        open_corpus(path, options, console)
        if model.task in ("lm", "vectors")
        else open_inputs(path, options, console, pair=model.takes_pairs_, remembered=model.columns_)
    ) as reader:
        for batch in reader:
            yield joined(batch.fields), batch.records


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    with open_results(arguments.output, console) as write:
        for texts, records in _batches(arguments, model, console):
            write(records, model.results(texts, **options))
            yield len(records)
