"""`textwren predict`."""

import argparse
import contextlib
import importlib
import os
import sys

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.models import load_model
from textwren.cli.reading import reading_options
from textwren.cli.tasks import TASKS
from textwren.errors import OptionError
from textwren.formats.plurals import several
from textwren.formats.streams import check_output
from textwren.options.declare import flag, settle
from textwren.options.predicting import PredictOptions
from textwren.options.reading import InputReadOptions
from textwren.options.seq2seq import DecodingOptions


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
        from textwren.cli.filter import predict_shards

        return predict_shards(arguments, console)
    if arguments.text and arguments.input:
        raise OptionError("Give either --text or an input file, and not both.")
    if arguments.text and (unused := given(arguments, InputReadOptions).keys() - {"images"}):
        console.notice(f"{flag(min(unused))} says how to read a file, and has no effect on --text.")
    options = settle(PredictOptions(**given(arguments, PredictOptions)))
    check_output(
        arguments.output,
        [arguments.model, arguments.lm, arguments.database, None if arguments.text else arguments.input or "-"],
    )
    model = load_model(arguments.model, arguments, console)
    reading_options(arguments, model)
    if not arguments.input and not arguments.text and sys.stdin.isatty() and not model.takes_pairs_:
        console.report("Type a text and press Enter. Ctrl-D ends.")
    if model.task == "autoencoder":
        options["codes"] = arguments.codes
    elif arguments.codes:
        raise OptionError(f"--codes is for autoencoders, and this model is a {model.title}. Leave it out.")
    predict, done = importlib.import_module(f"textwren.cli.predictors.{TASKS[model.task].predictor}").predict, 0
    with contextlib.closing(predict(arguments, model, options, console)) as sizes:
        for size in sizes:
            done += size
            if arguments.output:
                console.progress("Predicting", done)
    if arguments.output:
        console.report(f"Wrote {several(done, 'results')} to {arguments.output}.")
