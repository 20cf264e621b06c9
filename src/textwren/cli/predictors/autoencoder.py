"""`textwren predict` for an autoencoder, whose inputs may be rows of numbers."""

import argparse
from collections.abc import Generator
from typing import Any

from textwren.cli.console import Console
from textwren.cli.predictors import rows
from textwren.cli.reading import reading_options
from textwren.cli.records import open_results
from textwren.tasks.unlabelled import open_unlabelled


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    if model.words_ is not None or arguments.text:
        yield from rows.predict(arguments, model, options, console)
        return
    table = open_unlabelled(arguments.input or "-", console, reading_options(arguments, model), model.columns_, True)
    with open_results(arguments.output, console) as write, table as (_, _, batches):
        for matrix, records in batches:
            write(records, model.results(matrix, **options))
            yield len(records)
