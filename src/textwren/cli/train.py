"""`textwren train`."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.reading import read_data
from textwren.cli.tables import figures
from textwren.errors import OptionError
from textwren.formats.plurals import several
from textwren.formats.streams import check_output, extensions, is_special, stem
from textwren.options.declare import declared, settle
from textwren.options.language import COUNTS
from textwren.report.wording import file_size
from textwren.tasks.loading import load
from textwren.tasks.registry import TASKS, resolve


def output_path(arguments: argparse.Namespace) -> str:
    """A name that the user didn't choose never replaces a file."""
    if arguments.output == "-":
        raise OptionError("A model can't go to standard output. Give -o the name of a file.")
    if arguments.output:
        return str(arguments.output)
    name = "model" if arguments.data[0] in ("-", None) else Path(arguments.data[0]).resolve().name
    path = stem(name) + ".wren"
    if os.path.lexists(path):
        raise OptionError(f"{path} exists already. To replace it, use -o {path}; or give -o another name.")
    return path


def input_paths(arguments: argparse.Namespace) -> list[str | None]:
    paths = [*arguments.data, *(getattr(arguments, "dev", None) or ())]
    paths += [getattr(arguments, name, None) for name in ("init", "vectors", "vocabulary")]
    if getattr(arguments, "gazetteer", None):
        from textwren.formats.name_lists import list_paths

        paths += list_paths(arguments.gazetteer)
    return paths


def new_model(arguments: argparse.Namespace) -> Any:
    """With --init and no --model, it is of the earlier model's kind."""
    task = resolve(TASKS[arguments.task])
    options = given(arguments, task)
    if "init" in options and "model" not in options:
        kind = load(options["init"]).info()["model"]
        options |= {"model": kind} if kind in (declared(task)["init"].models or ()) else {}
    return task(**options)


def training_data(arguments: argparse.Namespace, model: Any, console: Console) -> Any:
    paths = list(filter(None, arguments.data))
    if not paths and (model.model != "gazetteer" or not model.gazetteer):
        raise OptionError("Give the file to learn from. Only --model gazetteer can do with --gazetteer lists alone.")
    return read_data(paths, model, arguments, console)


def save(model: Any, output: str, started: float, console: Console) -> None:
    while model.interrupted_ and os.path.lexists(output):  # an unfinished model never replaces a file
        output = os.path.splitext(output)[0] + ".interrupted.wren"
    model.save(output, listener=console)
    console.clear()
    if held := model.held_out_:
        print(f"Held-out score ({held['method']}, {several(held['rows'], model.unit)}): {figures(held)}")
    saved = f"Saved {output} ({file_size(os.path.getsize(output))}) after {time.monotonic() - started:.1f} s."
    if model.interrupted_:
        console.notice(f"{saved} To finish training, run the same command again.")
        raise KeyboardInterrupt
    console.report(saved)


def run(arguments: argparse.Namespace, console: Console) -> None:
    started, output = time.monotonic(), output_path(arguments)
    model = new_model(arguments)
    if (
        model.checkpoint is None
        and model.model in (declared(model)["checkpoint"].models or ())
        and not is_special(output)
    ):
        model.checkpoint = output + ".checkpoint"
    settle(model)
    if extensions(output)[0] == ".arpa" and model.model not in COUNTS:
        raise OptionError("ARPA holds only language models made of counts. End the output's name in .wren.")
    check_output(output, input_paths(arguments))
    check_output(model.checkpoint, input_paths(arguments), "--checkpoint" if arguments.checkpoint else "-o")
    console.announce_compiling()

    examples = training_data(arguments, model, console)
    dev = read_data(arguments.dev, model, arguments, console, examples) if arguments.dev else None
    if examples is not None:
        unit = getattr(examples, "unit", model.unit)
        console.report(f"Training a {model.title} ({model.model}) on {several(len(examples), unit)}.")
    save(model.fit(examples, dev=dev, listener=console), output, started, console)
