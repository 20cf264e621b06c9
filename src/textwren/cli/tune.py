"""`textwren tune`."""

import argparse
import time
from typing import Any

from textwren.cli.console import Console
from textwren.cli.tables import print_table, shortened
from textwren.cli.train import input_paths, new_model, output_path, save, training_data
from textwren.errors import OptionError
from textwren.formats.outputs import open_output, output_format
from textwren.formats.streams import check_output
from textwren.options.declare import Option, declared
from textwren.tasks.tuning import tune

_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def _value(spec: Option, text: str) -> Any:
    if spec.type is bool:
        return _TRUTH[text.lower()]
    return [spec.type(part) for part in text.split("+")] if spec.many else spec.type(text)


def _grid(entries: list[str], specs: dict[str, Option]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for entry in entries:
        name, _, values = entry.partition("=")
        name = name.strip("- ").replace("-", "_")
        try:
            grid.setdefault(name, []).extend(_value(specs[name], text.strip()) for text in values.split(","))
        except (KeyError, ValueError):
            raise OptionError(f"--grid can't read {entry!r}. Give an option and its values: dropout=0.2,0.5.") from None
    return grid


def run(arguments: argparse.Namespace, console: Console) -> None:
    started, output = time.monotonic(), output_path(arguments)
    model = new_model(arguments)
    grid = _grid(arguments.grid, declared(model))
    check_output(output, input_paths(arguments))
    if arguments.suspects:
        output_format(arguments.suspects)
        check_output(arguments.suspects, [*input_paths(arguments), output], "--suspects")
    console.announce_compiling()
    result = tune(model, training_data(arguments, model, console), grid=grid, folds=arguments.folds, listener=console)
    console.clear()

    figures = ["mean", "spread"] + ["epochs"] * any(row["epochs"] for row in result.table)
    rows = [[*map(row["settings"].get, grid), *map(row.get, figures)] for row in result.table]
    print_table([*grid, f"mean {result.model.headline}", *figures[1:]], rows)
    if worst := result.suspects[:10]:
        print("\nLabels that may be wrong")
        print_table(list(worst[0]), [[shortened(value, 70) for value in row.values()] for row in worst])
    print()
    save(result.model, output, started, console)
    if arguments.suspects:
        with open_output(arguments.suspects) as writer:
            writer.write(result.suspects)
        console.report(f"Wrote {arguments.suspects}.")
