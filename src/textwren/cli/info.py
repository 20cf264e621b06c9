"""`textwren info`."""

import argparse
import os
from typing import Any

from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.tables import cell, figures, print_json, print_table, title
from textwren.formats.plurals import several


def _described(name: str, value: Any, unit: str) -> Any:
    if name == "held_out":
        return f"{figures(value)} ({value['method']}, {several(value['rows'], unit)})"
    if isinstance(value, dict):
        return "; ".join(f"{title(key)}: {cell(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list) and len(value) > 100:
        return f"{cell(value[:100])} and {len(value) - 100:,} more"
    return ("no", "yes")[value] if isinstance(value, bool) else f"{value:,}" if isinstance(value, int) else value


def run(arguments: argparse.Namespace, console: Console) -> None:
    model = load_model(arguments.model, arguments, console)
    facts = model.info() | {"file_bytes": os.path.getsize(arguments.model)}
    if arguments.json:
        print_json(facts)
        return
    del facts["history"]
    units = facts.pop("units", None)
    print_table(
        None, [(title(name), _described(name, value, model.unit)) for name, value in facts.items() if value is not None]
    )
    if units:
        print()
        print_table(
            ["layer", "unit", "goes with"],
            [[depth, number, unit] for depth, layer in enumerate(units, 1) for number, unit in enumerate(layer, 1)],
        )
