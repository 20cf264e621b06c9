"""`textwren predict` for an autoencoder of numbers."""

import argparse
from collections.abc import Generator
from typing import Any

from textwren.cli.console import Console
from textwren.cli.reading import reading_options
from textwren.cli.records import add_results, open_records
from textwren.tasks.unlabelled import open_unlabelled


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    """Yields the size of each batch when it is written."""
    names: dict[str, str] = {}
    table = open_unlabelled(arguments.input or "-", console, reading_options(arguments, model), model.columns_, True)
    with open_records(arguments.output) as writer, table as (_, _, batches):
        for matrix, records in batches:
            add_results(records, model.results(matrix, **options), names, console)
            writer.write(records)
            yield len(records)
