"""`textwren evaluate`."""

import argparse

from textwren.cli.arguments import TASKS
from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.reading import read_data, reading_options
from textwren.cli.tables import print_json, print_table, title
from textwren.errors import OptionError
from textwren.options.declare import flag


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.weight_column:
        raise OptionError("--weight-column is for training: evaluate counts every row once. Leave it out.")
    model = load_model(arguments.model, arguments, console)
    if len(arguments.data) > 1 and (TASKS[model.task].files != "+" or model.task == "vectors"):
        raise OptionError(f"A {model.title} is scored on one file.")
    if model.task == "vectors":
        if unused := reading_options(arguments, model).keys() - {"encoding"}:
            raise OptionError(f"Questions for word vectors aren't read with {flag(min(unused))}. Leave it out.")
        scores = model.evaluate(arguments.data[0], among=arguments.among, **reading_options(arguments, model))
    elif arguments.among is not None:
        raise OptionError("--among is for word vectors. Leave it out.")
    else:
        scores = model.evaluate(read_data(arguments.data, model, arguments, console, model))
    console.clear()
    if unseen := scores.get("unseen_labels"):
        shown = ", ".join(map(repr, unseen[:5])) + ", ..." * (len(unseen) > 5)
        console.notice(f"The model never learned {len(unseen):,} of these labels ({shown}). They count as errors.")
    if scores.get("perplexity") == float("inf"):
        console.notice("The model gives some of these words no chance, so the perplexity is infinite. Try kneser-ney.")
    if arguments.json:
        print_json(scores)
        return
    print_table(None, [(title(name), value) for name, value in scores.items() if isinstance(value, int | float)])
    for name, heading in (("labels", ""), ("sections", ""), ("confusions", "Commonest confusions\n")):
        if rows := scores.get(name):
            print("\n" + heading, end="")
            print_table(list(map(title, rows[0])), [list(row.values()) for row in rows])
