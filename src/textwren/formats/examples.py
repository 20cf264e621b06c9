"""Labelled texts, for training and evaluation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.columns import choose_columns, describe, given_column
from textwren.formats.detect import open_table
from textwren.formats.labels import BadCell, LabelCleaner, each_cell, numbers, weight
from textwren.formats.streams import StrPath, display_name
from textwren.formats.table import Block, Columns, Request, Table
from textwren.options.reading import LabelledReadOptions
from textwren.progress import Listener


@dataclass
class ExampleBatch:
    fields: list[list[str]]
    """A list of texts for each text column."""
    labels: list[Any]
    weights: list[float] | None
    lines: list[int]


@dataclass
class Tally:
    """The rows that share a problem: how many, and where the first are."""

    problem: str
    count: int = 0
    places: list[str] = field(default_factory=list)

    def add(self, table: Table, block: Block, indices: list[int]) -> None:
        self.count += len(indices)
        self.places += [table.place(block, index) for index in indices[: 5 - len(self.places)]]

    def message(self, table: Table) -> str:
        plural = "s" * (self.count > 1)
        places = ", ".join(self.places) + (", ..." if self.count > len(self.places) else "")
        return f"{table.name}: {self.count:,} row{plural} with {self.problem} ({table.unit}{plural} {places})."


@dataclass
class ExampleReader:
    """Gives its batches once. The notices come after the last."""

    table: Table
    columns: Columns
    weight_column: str | None
    listener: Listener
    numeric: bool
    training: bool

    def __iter__(self) -> Iterator[ExampleBatch]:
        table, columns = self.table, self.columns
        cleaner = LabelCleaner(columns.label_separator, table.typed)
        no_label, no_text = Tally("no label, skipped"), Tally("no text, skipped")
        empty = Tally("an empty label cell, kept as having none of the labels")
        total = 0
        for block in table.blocks:
            fields = [table.texts(block, name) for name in columns.text]
            labels = self.converted(block, columns.label or "", numbers if self.numeric else cleaner.clean)
            unlabelled = [index for index, label in enumerate(labels) if label is None]
            textless = blank_rows(fields) if self.training else []
            no_label.add(table, block, unlabelled)
            no_text.add(table, block, sorted(set(textless) - set(unlabelled)))
            if skipped := {*unlabelled, *textless}:
                labels, rows, lines, *fields = (
                    [value for index, value in enumerate(values) if index not in skipped]
                    for values in (labels, block.rows, block.lines, *fields)
                )
                block = Block(rows, lines)
            if columns.label_separator:
                empty.add(table, block, [index for index, label in enumerate(labels) if label == []])
            weights = None
            if self.weight_column:
                weights = self.converted(block, self.weight_column, partial(each_cell, weight))
            total += len(labels)
            if labels:
                yield ExampleBatch(fields, labels, weights, list(block.lines))
        for tally in (no_label, no_text, empty):
            if tally.count:
                self.listener.notice(tally.message(table))
        if not total:
            raise DataError(f"{table.name} has no row with both a text and a label. Check the columns.")
        if likely := cleaner.likely_separator():
            self.listener.notice(
                f"{table.name} looks multi-label, but a cell such as {likely[1]!r} is read as one label. "
                f'To split such cells, use --label-separator "{likely[0]}".'
            )

    def converted(self, block: Block, name: str, convert: Callable[[list[Any]], list[Any]]) -> list[Any]:
        table = self.table
        try:
            return convert(table.column(block, name))
        except BadCell as error:
            place = table.place(block, error.index)
            raise DataError(f"{table.name}, {table.unit} {place}, column {name!r}: {error}.") from None


def blank_rows(fields: list[list[str]]) -> list[int]:
    if all(map(str.strip, fields[0])):
        return []
    blank = [index for index, text in enumerate(fields[0]) if not text or text.isspace()]
    return [index for index in blank if not any(texts[index].strip() for texts in fields)]


@contextmanager
def open_examples(
    path: StrPath,
    options: LabelledReadOptions,
    listener: Listener,
    *,
    numeric: bool = False,
    pair: bool = False,
    remembered: Columns | None = None,
    training: bool = True,
) -> Iterator[ExampleReader]:
    """Open labelled texts in any format. "-" is standard input."""
    if options.label_separator == "":
        raise OptionError('--label-separator is empty. Give the text between labels, such as ",".')
    if options.label_separator and numeric:
        raise OptionError("--label-separator doesn't go with labels that are numbers to predict. Leave it out.")
    request = Request(display_name(path), options, listener, labelled=True, remembered=remembered)
    with open_table(path, request) as table:
        weights = given_column(table, options.weight_column, "--weight-column") if options.weight_column else None
        columns = choose_columns(table, request, numeric, weights, pair)
        if pair and len(columns.text) != 2:
            raise OptionError(f"--pair needs two text columns in {table.name}. Name each with --text-column.")
        columns.label_separator = options.label_separator or (remembered.label_separator if remembered else None)
        listener.report(describe(table, columns))
        yield ExampleReader(table, columns, weights, listener, numeric, training)
