"""The row of totals that a spreadsheet puts under a table."""

import math
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from textwren.formats.labels import BadCell, number, numbers
from textwren.formats.table import Block, Request, as_text

_WORD = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt|totale|totaal)\s*:?\s*", re.IGNORECASE)
_MOST_COLUMNS = 8
"""Adding up more would only slow down a wide table."""


class _Sums:
    """For the first columns that hold only numbers: their sums, and how many of the numbers aren't zero."""

    def __init__(self, width: int) -> None:
        self.columns = dict.fromkeys(range(width), (0.0, 0))

    def add(self, rows: list[Any]) -> None:
        before, self.columns = self.columns, {}
        for column, (total, count) in before.items():
            try:
                values = list(filter(None, numbers(list(map(itemgetter(column), rows)))))
            except BadCell:
                continue
            self.columns[column] = total + sum(values), count + len(values)
            if len(self.columns) == _MOST_COLUMNS:
                break

    def match(self, cells: dict[int, float]) -> bool:
        checked = [(cells[column], *own) for column, own in self.columns.items() if column in cells]
        is_equal = all(math.isclose(cell, total, rel_tol=1e-6) for cell, total, _ in checked)
        return is_equal and any(count > 1 for _, _, count in checked)


def _claimed(row: list[Any]) -> dict[int, float]:
    """The numbers of a row that says "Total" and has no other text."""
    word = next((at for at, cell in enumerate(row) if as_text(cell).strip()), None)
    if word is None or not _WORD.fullmatch(as_text(row[word])):
        return {}
    try:
        return {at: value for at, cell in enumerate(row) if at != word and (value := number(cell)) is not None}
    except BadCell:
        return {}


def without_total(blocks: Iterator[Block], width: int, request: Request, unit: str) -> Iterator[Block]:
    """A text may be the word "total", so only a last row whose numbers are their columns' sums is left out."""
    sums, held = _Sums(width), Block([], [])
    for block in blocks:
        if held.rows:
            block = Block(held.rows + block.rows, [*held.lines, *block.lines])
        end = len(block.rows) - bool(_claimed(block.rows[-1]))
        block, held = Block(block.rows[:end], block.lines[:end]), Block(block.rows[end:], block.lines[end:])
        if block.rows:
            sums.add(block.rows)
            yield block
    if held.rows and sums.match(_claimed(held.rows[0])):
        request.listener.notice(f"{request.name}: {unit} {held.lines[0]} adds up the rows above it, and is left out.")
    elif held.rows:
        yield held
