"""`textwren evaluate`."""

import argparse
from typing import Any

from textwren.cli.arguments import given
from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.tables import print_json, print_table, title
from textwren.errors import OptionError
from textwren.options.reading import LabelledReadOptions, ReadOptions
from textwren.tasks.examples import read_examples
from textwren.tasks.lines import read_lines


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.weight_column:
        raise OptionError("--weight-column is for training: evaluate counts every row once. Leave it out.")
    model, reading = load_model(arguments.model, arguments, console), given(arguments, LabelledReadOptions)
    if model.task == "lm":
        if reading != given(arguments, ReadOptions):
            raise OptionError("A language model is scored on text alone. Leave out the options about labels.")
        examples: Any = read_lines(arguments.data, listener=console, **reading)
    else:
        reading |= {"numeric": model.task == "regressor", "pair": model.takes_pairs_, "remembered": model.columns_}
        examples = read_examples(arguments.data, training=False, listener=console, **reading)
    scores = model.evaluate(examples)
    console.clear()
    if unseen := scores.get("unseen_labels"):
        shown = ", ".join(map(repr, unseen[:5])) + ", ..." * (len(unseen) > 5)
        console.notice(
            f"The model never learned {len(unseen):,} of these labels ({shown}). Their rows count as errors."
        )
    if scores.get("perplexity") == float("inf"):
        console.notice("The model gives some of these words no chance, so the perplexity is infinite. Try kneser-ney.")
    if arguments.json:
        print_json(scores)
        return
    print_table(None, [(title(name), value) for name, value in scores.items() if isinstance(value, int | float)])
    for name, heading in (("labels", ""), ("confusions", "Commonest confusions\n")):
        if rows := scores.get(name):
            print("\n" + heading, end="")
            print_table(list(map(title, rows[0])), [list(row.values()) for row in rows])
