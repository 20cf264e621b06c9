"""Results for people to read."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from textwren.cli.console import printable
from textwren.report.wording import number, title


def cell(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(map(cell, value.values()))
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, float):
        return number(value)
    return "-" if value is None else printable(value)


def shortened(value: Any, length: int) -> Any:
    return value[:length] + "…" if isinstance(value, str) and len(value) > length else value


def figures(scores: dict[str, Any]) -> str:
    return ", ".join(f"{title(name)} {cell(value)}" for name, value in scores.items() if isinstance(value, float))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=None, show_header=header is not None, pad_edge=False)
    for index, name in enumerate(header or [""] * len(rows[0])):
        is_number = all(type(row[index]) in (int, float) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: Any) -> None:
    """JSON has no infinity, so an infinite perplexity is null."""
    print(json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None)))
