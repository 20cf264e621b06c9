"""`textwren predict`."""

import argparse
import contextlib
import importlib
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

from textwren.cli.arguments import InputReadOptions, given
from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.reading import reading_options
from textwren.cli.records import Record, add_results, open_records
from textwren.errors import OptionError
from textwren.formats.plurals import several
from textwren.formats.streams import check_output
from textwren.options.declare import checked, flag, settle
from textwren.options.generating import DecodingOptions
from textwren.options.predicting import PredictOptions
from textwren.options.reading import ReadOptions
from textwren.tasks.inputs import joined

_OWN_OUTPUTS = {"tagger": "tagging", "parser": "parsing", "seq2seq": "generating"}
"""The modules of the tasks whose inputs and outputs are more than rows."""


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


def _predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    """Yields the size of each batch when it is written."""
    names: dict[str, str] = {}
    with open_records(arguments.output) as writer:
        for texts, records in _batches(arguments, model, console):
            add_results(records, model.results(texts, **options), names, console)
            writer.write(records)
            yield len(records)


def _is_many_files(arguments: argparse.Namespace) -> bool:
    """Whether each input file gets an output file. A folder with one output is one text a file."""
    if not arguments.input:
        return bool(arguments.cluster)
    from textwren.corpus.shards import is_pattern

    source, output = arguments.input, arguments.output or ""
    is_bare = output not in ("", "-") and not os.path.splitext(output)[1] and not os.path.exists(output)
    to_folder = output.endswith(("/", os.sep)) or (os.path.isdir(source) and (is_bare or os.path.isdir(output)))
    return bool(arguments.cluster or arguments.more_inputs or to_folder or is_pattern(source) or "://" in source)


def run(arguments: argparse.Namespace, console: Console) -> None:
    if _is_many_files(arguments):
        if search := given(arguments, DecodingOptions):
            raise OptionError(f"{flag(min(search))} is for one input at a time. Leave it out, or give one file.")
        return importlib.import_module("textwren.cli.filter").predict_shards(arguments, console)
    if arguments.text and arguments.input:
        raise OptionError("Give either --text or an input file, and not both.")
    if arguments.text and (unused := given(arguments, InputReadOptions).keys() - {"images"}):
        raise OptionError(f"{flag(min(unused))} says how to read a file, and --text reads none. Leave it out.")
    options = settle(PredictOptions(**given(arguments, PredictOptions)))
    check_output(
        arguments.output,
        [arguments.model, arguments.lm, arguments.database, None if arguments.text else arguments.input or "-"],
    )
    model = load_model(arguments.model, arguments, console)
    reading_options(arguments, model)
    if not arguments.input and not arguments.text and sys.stdin.isatty() and not model.takes_pairs_:
        console.report("Type a text and press Enter. Ctrl-D ends.")
    own = _OWN_OUTPUTS.get(model.task)
    predict = importlib.import_module(f"textwren.cli.{own}").predict if own else _predict
    done = 0
    if model.task == "autoencoder":
        options["codes"] = arguments.codes
        if model.words_ is None and not arguments.text:
            from textwren.cli.autoencoding import predict
    elif arguments.codes:
        raise OptionError(f"--codes is for autoencoders, and this model is a {model.title}. Leave it out.")
    with contextlib.closing(predict(arguments, model, options, console)) as sizes:
        for size in sizes:
            done += size
            if arguments.output:
                console.progress("Predicting", done)
    if arguments.output:
        console.report(f"Wrote {several(done, 'results')} to {arguments.output}.")
