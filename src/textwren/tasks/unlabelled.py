"""An autoencoder's data, from a file or from Python: texts, or rows of numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError
from textwren.formats.plurals import several
from textwren.formats.streams import StrPath, display_name
from textwren.formats.table import Columns, Request
from textwren.options.declare import checked
from textwren.options.reading import ReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_inputs, chunks, count, joined


@dataclass
class Unlabelled:
    texts: Any
    """Texts, or a matrix."""
    columns: Columns | None = None

    def __len__(self) -> int:
        return count(self.texts)

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.texts, Texts)


@contextmanager
def open_unlabelled(
    path: StrPath, listener: Listener, options: dict[str, Any], remembered: Columns | None, numeric: bool | None
) -> Iterator[tuple[Columns, bool, Iterator[tuple[Any, list[dict[str, Any]]]]]]:
    """The columns, whether they are numbers, and batches of inputs with their records."""
    from textwren.formats.columns import choose_columns, describe
    from textwren.formats.detect import open_table
    from textwren.formats.numeric import number_columns, number_rows

    request = Request(display_name(path), checked(ReadOptions, options), listener, False, remembered)
    with open_table(path, request) as table:
        names = [] if numeric is False else number_columns(table, request, required=bool(numeric))
        columns = Columns(names) if names else choose_columns(table, request)
        found = f"{table.name}: {several(len(names), 'columns')} of numbers."
        listener.report(found if names else describe(table, columns))

        def batches() -> Iterator[tuple[Any, list[dict[str, Any]]]]:
            for block in table.blocks:
                if names:
                    yield as_inputs(number_rows(table, block, names)), table.records(block)
                else:
                    yield joined([table.texts(block, name) for name in columns.text]), table.records(block)

        yield columns, bool(names), batches()


def read_unlabelled(
    path: StrPath, *, remembered: Columns | None = None, numeric: bool | None = None,
    listener: Listener | None = None, **options: Any,
) -> Unlabelled:  # fmt: skip
    """Read texts in any format or, from a table that holds only numbers, a matrix."""
    with open_unlabelled(path, listener or Listener(), options, remembered, numeric) as (columns, numeric, batches):
        parts = (inputs for inputs, _ in batches)
        return Unlabelled(np.concatenate(list(parts)) if numeric else Texts.join(map(Texts.pack, parts)), columns)


def as_unlabelled(values: Any) -> Unlabelled:
    """From a `Path`, from what a reader such as `read_lines` returns, or from texts or a matrix."""
    if hasattr(values, "__fspath__"):
        return read_unlabelled(values)
    if isinstance(values, Unlabelled):
        return values
    if isinstance(getattr(values, "texts", None), Texts):
        return Unlabelled(values.texts, values.columns and Columns(values.columns.text))
    inputs = as_inputs(values)
    if not count(inputs):
        raise DataError("There are no rows. Give texts, or a matrix of numbers.")
    return Unlabelled(Texts.join(map(Texts.pack, chunks(inputs))) if isinstance(inputs, list) else inputs)
