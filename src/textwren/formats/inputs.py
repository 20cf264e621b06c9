"""Texts to predict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from textwren.formats.columns import choose_columns, describe
from textwren.formats.detect import open_table
from textwren.formats.streams import StrPath, display_name
from textwren.formats.table import Columns, Request, Table
from textwren.options.reading import ReadOptions
from textwren.progress import Listener


@dataclass
class InputBatch:
    fields: list[list[str]]
    """A list of texts for each text column."""
    records: list[dict[str, Any]]
    """Each input with all its fields."""


@dataclass
class InputReader:
    """Gives its batches once, each as soon as its lines have arrived."""

    table: Table
    columns: Columns

    def __iter__(self) -> Iterator[InputBatch]:
        for block in self.table.blocks:
            yield InputBatch([self.table.texts(block, name) for name in self.columns.text], self.table.records(block))


@contextmanager
def open_inputs(
    path: StrPath, options: ReadOptions, listener: Listener, *, pair: bool = False, remembered: Columns | None = None,
    prose: bool = False,
) -> Iterator[InputReader]:  # fmt: skip
    """Open texts in any format. "-" is standard input."""
    request = Request(display_name(path), options, listener, labelled=False, remembered=remembered, prose=prose)
    with open_table(path, request) as table:
        columns = choose_columns(table, request, pair=pair)
        if not table.layout:
            listener.report(describe(table, columns))
        yield InputReader(table, columns)
