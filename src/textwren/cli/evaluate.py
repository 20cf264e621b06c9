"""`textwren evaluate`."""

import argparse

from textwren.cli.arguments import given
from textwren.cli.console import Console
from textwren.cli.tables import print_json, print_table, title
from textwren.errors import OptionError
from textwren.options.reading import LabelledReadOptions
from textwren.tasks.examples import read_examples
from textwren.tasks.loading import load


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.weight_column:
        raise OptionError("--weight-column is for training: evaluate counts every row once. Leave it out.")
    console.announce_compiling()
    model = load(arguments.model, threads=arguments.threads, device=arguments.device)
    examples = read_examples(
        arguments.data, numeric=model.task == "regressor", pair=model.takes_pairs_, remembered=model.columns_,
        training=False, listener=console,
        **given(arguments, LabelledReadOptions),
    )  # fmt: skip
    scores = model.evaluate(examples)
    console.clear()
    if unseen := scores.get("unseen_labels"):
        shown = ", ".join(map(repr, unseen[:5])) + ", ..." * (len(unseen) > 5)
        console.notice(
            f"The model never learned {len(unseen):,} of these labels ({shown}). Their rows count as errors."
        )
    if arguments.json:
        print_json(scores)
        return
    print_table(None, [(title(name), value) for name, value in scores.items() if isinstance(value, int | float)])
    for name, heading in (("labels", ""), ("confusions", "Commonest confusions\n")):
        if rows := scores.get(name):
            print("\n" + heading, end="")
            print_table(list(map(title, rows[0])), [list(row.values()) for row in rows])
