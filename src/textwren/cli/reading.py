"""Reading each task's data, under the command line's options."""

import argparse
from typing import Any

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.tasks import TASKS
from textwren.errors import OptionError
from textwren.options.declare import declared, flag
from textwren.options.reading import AnyReadOptions


def reading_options(arguments: argparse.Namespace, model: Any) -> dict[str, Any]:
    """One command serves all tasks, so it takes options that this one's data has no use for."""
    reading, task = given(arguments, AnyReadOptions), TASKS[model.task]
    if unused := reading.keys() - declared((arguments.command == "predict" and task.inputs) or task.reading).keys():
        raise OptionError(f"A {model.title}'s data isn't read with {flag(min(unused))}. Leave it out.")
    return reading


def read_data(
    paths: list[str], model: Any, arguments: argparse.Namespace, console: Console, training: Any = None
) -> Any:
    """Data for a new model to learn from or, given that as `training`, its dev set; or data to score a trained one."""
    reading = reading_options(arguments, model)
    return model._read(paths, training, listener=console, **reading) if paths else None
