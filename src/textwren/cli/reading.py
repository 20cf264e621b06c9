"""Reading each task's data, under the command line's options."""

import argparse
from typing import Any

from textwren.cli.arguments import TASKS, AnyReadOptions, given
from textwren.cli.console import Console
from textwren.errors import OptionError
from textwren.options.declare import declared, flag


def reading_options(arguments: argparse.Namespace, model: Any) -> dict[str, Any]:
    """One command serves all tasks, so it takes options that this one's data has no use for."""
    reading, task = given(arguments, AnyReadOptions), TASKS[model.task]
    if unused := reading.keys() - declared((arguments.command == "predict" and task.inputs) or task.reading).keys():
        raise OptionError(f"A {model.title}'s data isn't read with {flag(min(unused))}. Leave it out.")
    return reading


def read_data(paths: list[str], model: Any, arguments: argparse.Namespace, console: Console, like: Any = None) -> Any:
    """Training data or, given that data or a trained model as `like`, data to score."""
    reading: dict[str, Any] = reading_options(arguments, model) | {"listener": console}
    if not paths:
        return None
    if model.task == "tagger":
        from textwren.tasks.tagged import read_tagged

        return read_tagged(paths[0], remembered=model.layout_ if like is model else like and like.layout, **reading)
    if model.task == "parser":
        from textwren.tasks.treebank import read_treebank

        return read_treebank(*paths, **reading)
    if model.task == "seq2seq":
        from textwren.tasks.parallel import read_parallel

        return read_parallel(*paths, remembered=model.columns_ if like is model else like and like.columns, **reading)
    if model.task == "autoencoder":
        from textwren.tasks.unlabelled import read_unlabelled

        if like is model:
            reading |= {"remembered": model.columns_, "numeric": model.words_ is None}
        elif like is not None:
            reading |= {"remembered": like.columns, "numeric": like.is_numeric}
        return read_unlabelled(paths[0], **reading)
    if model.task in ("classifier", "regressor"):
        from textwren.tasks.examples import read_examples

        reading |= {
            "numeric": model.task == "regressor",
            "pair": model.takes_pairs_ if like is model else bool(model.pair),
        }
        if like is not None:
            reading.pop("weight_column", None)
            reading |= {"remembered": model.columns_ if like is model else like.columns, "training": False}
        return read_examples(paths[0], **reading)
    from textwren.tasks.lines import read_lines

    return read_lines(*paths, **reading)
