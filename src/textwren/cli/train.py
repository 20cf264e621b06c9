"""`textwren train`."""

import argparse
import os
import time
from pathlib import Path

from textwren.cli.arguments import given
from textwren.cli.console import Console, printable
from textwren.cli.tables import figures
from textwren.errors import OptionError
from textwren.formats.streams import check_output, extensions
from textwren.options.declare import settle
from textwren.options.reading import LabelledReadOptions
from textwren.tasks.examples import read_examples
from textwren.tasks.registry import TASKS, resolve


def output_path(arguments: argparse.Namespace) -> str:
    """A name that the user didn't choose never replaces a file."""
    if arguments.output == "-":
        raise OptionError("A model can't go to standard output. Give -o the name of a file.")
    if arguments.output:
        return str(arguments.output)
    name = "model" if arguments.data == "-" else Path(arguments.data).resolve().name
    path = name[: len(name) - len("".join(extensions(name)))] + ".wren"
    if os.path.lexists(path):
        raise OptionError(f"{path} exists already. To replace it, use -o {path}; or give -o another name.")
    return path


def run(arguments: argparse.Namespace, console: Console) -> None:
    started, output = time.monotonic(), output_path(arguments)
    task = resolve(TASKS[arguments.task])
    model = task(**given(arguments, task))
    settle(model)
    check_output(output, [arguments.data, arguments.dev, arguments.init])
    console.announce_compiling()

    reading = given(arguments, LabelledReadOptions)
    reading |= {"numeric": arguments.task == "regressor", "listener": console}
    examples = read_examples(arguments.data, **reading)
    dev = None
    if arguments.dev:
        reading.pop("weight_column", None)
        dev = read_examples(arguments.dev, remembered=examples.columns, training=False, **reading)
    console.report(f"Training a {model.model} {arguments.task} on {len(examples):,} rows.")
    model.fit(examples, dev=dev, listener=console)
    model.save(output)
    console.clear()
    if held := model.held_out_:
        print(f"Held-out score ({held['method']}, {held['rows']:,} rows): {figures(held)}")
    else:
        console.notice("All the texts are the same, so none could be held out for a score.")
    size = os.path.getsize(output) / 1e6
    console.report(f"Saved {printable(output)} ({size:.1f} MB) after {time.monotonic() - started:.1f} s.")
