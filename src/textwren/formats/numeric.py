"""A table of numbers as a matrix."""

import numpy as np

from textwren.errors import DataError, OptionError
from textwren.formats.columns import Profile, find_column, listed
from textwren.formats.labels import BadCell, numbers
from textwren.formats.table import Block, Request, Table


def number_columns(table: Table, request: Request, required: bool) -> list[str]:
    """The columns that a model of numbers remembers, or else all but the ids if they all hold numbers."""
    if request.options.text_column:
        if required:
            raise OptionError("This model takes numbers, and not texts. Leave --text-column out.")
        return []
    if required and request.remembered:
        found = {name: find_column(table, name, by_number=False) for name in request.remembered.text}
        if missing := [name for name, own in found.items() if own is None]:
            raise DataError(f"{table.name} lacks some of the model's columns of numbers: {listed(missing[:10])}.")
        return [name for name in found.values() if name]
    profiles = [Profile(name, table.column(table.sample, name)) for name in table.names]
    profiles = [each for each in profiles if each.filled or not each.name.isdigit()]  # a separator ends each line
    # A column with a few cells such as NA is one of numbers all the same, so that the message names those cells.
    if not table.layout and all(each.share_of_numbers > 0.5 or each.is_id or not each.name for each in profiles):
        if ids := [each.name for each in profiles if each.is_id or not each.name]:
            request.listener.notice(f"{table.name}: {listed(ids)} is taken for an id, and isn't an input.")
        if names := [each.name for each in profiles if each.name not in ids]:
            return names
    if required:
        raise DataError(f"This model takes numbers, and {table.name} isn't a table that holds only numbers.")
    return []


def number_rows(table: Table, block: Block, names: list[str]) -> np.ndarray:
    matrix = np.empty((len(block.rows), len(names)))
    for place, name in enumerate(names):
        try:
            matrix[:, place] = values = numbers(table.column(block, name))
            if None not in values:
                continue
            index, problem = values.index(None), "the cell is empty. Fill it in, or drop the row"
        except BadCell as error:
            index, problem = error.index, str(error)
        raise DataError(f"{table.name}, {table.unit} {table.place(block, index)}, column {name!r}: {problem}.")
    return matrix
