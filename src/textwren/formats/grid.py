"""From a grid of cells (CSV, TSV or a sheet) to a table: finding the header, and evening out the rows."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from statistics import median
from typing import Any

from textwren.errors import DataError
from textwren.formats.names import KNOWN_NAMES
from textwren.formats.table import Block, Request, Table, as_text, fold, sampled
from textwren.formats.totals import without_total

TITLE_ROWS = 12
LETTER = re.compile(r"[^\W\d_]")
NAME = re.compile(r"[^\W\d][\w./()#-]{0,30}( [\w./()#-]{1,30}){0,2}(?<!\.)")


def known_names(row: list[str], request: Request) -> int:
    """How many of a row's cells are names that columns often have, or that the user gave."""
    names = KNOWN_NAMES | request.familiar | request.expected_names()
    return sum(fold(cell) in names for cell in row if len(cell) < 200)


def names_the_text(cell: str, request: Request) -> bool:
    """Whether a word is enough to show the header of a single column."""
    return (
        len(cell) < 200 and fold(cell) in {"text"} | (request.familiar & {"source", "src"}) | request.expected_names()
    )


def cells_below(rows: list[list[str]], index: int, column: int) -> list[str]:
    return [row[column] for row in rows[index + 1 :] if column < len(row) and row[column] and row != rows[index]]


def recurs(rows: list[list[str]], index: int) -> bool:
    """Whether a cell comes again in its column, as a label does and a name doesn't."""
    return any(cell in cells_below(rows, index, column) for column, cell in enumerate(rows[index]))


def stands_apart(rows: list[list[str]], index: int) -> bool:
    """Whether a row of unfamiliar words is unlike the rows below it in the way that a header is."""
    columns = [(cell, cells_below(rows, index, column)) for column, cell in enumerate(rows[index]) if cell]
    if recurs(rows, index) or not all(LETTER.search(cell) for cell, _ in columns):
        return False
    columns = [(cell, below) for cell, below in columns if below]
    if any(len(below) > 1 and not any(map(LETTER.search, below)) for _, below in columns):
        return True
    if not all(NAME.fullmatch(cell) for cell, _ in columns):
        return False
    if len(columns) == 1:
        cell, below = columns[0]
        return " " not in cell and 2 * len(cell) < min(map(len, below))
    return any(2 * len(set(below)) <= len(below) or 2 * len(cell) < median(map(len, below)) for cell, below in columns)


def find_header(rows: list[list[str]], request: Request) -> int | None:
    """The header's index among the first rows that aren't empty. Rows above it are titles."""
    if request.options.header == "no":
        return None
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    top = range(min(len(rows), TITLE_ROWS))
    # A title has fewer cells than the header. The header of a numbered list may leave the numbers unnamed.
    widest = [
        index
        for index in top
        if filled[index] > max(filled[:index], default=0) and (filled[index] > 1 or usual == 1 or not rows[index][0])
    ]
    known = [known_names(rows[index], request) for index in top]
    named = [i for i in top if (known[i] > 1 and (i in widest or not recurs(rows, i))) or (known[i] and i in widest)]
    named = [index for index in named if known[index] > 1 or not recurs(rows, index)]
    if named:
        return max(named, key=known.__getitem__)
    if max(filled) == 1 and (alone := [i for i in top if names_the_text("".join(rows[i]), request)]):
        return alone[0]
    full = next((index for index in widest if filled[index] >= usual - (not rows[index][0])), 0)
    return full if request.options.header == "yes" or (not request.headless and stands_apart(rows, full)) else None


def column_names(header: list[str], width: int) -> list[str]:
    """A distinct name for each column, so that none hides another in a record."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header + [""] * (width - len(header)), 1):
        name = cell or str(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def is_blank(row: list[Any]) -> bool:
    return not any(as_text(cell).strip() for cell in row)


def without_blank_rows(block: Block) -> Block:
    with suppress(IndexError, TypeError):
        if all(map(str.strip, map(itemgetter(0), block.rows))):
            return block
    # A lone empty cell stays for now: in a table of one column, it is a missing text.
    doubtful = [i for i, row in enumerate(block.rows) if not row or not row[0] or str(row[0]).isspace()]
    blank = {i for i in doubtful if block.rows[i] != [""] and is_blank(block.rows[i])}
    return without(block, blank)


def without(block: Block, indices: set[int]) -> Block:
    if not indices:
        return block
    kept = [index for index in range(len(block.rows)) if index not in indices]
    return Block([block.rows[index] for index in kept], [block.lines[index] for index in kept])


def body(blocks: Iterator[Block], header: Block, width: int, request: Request, unit: str) -> Iterator[Block]:
    """The rows below the header, each with `width` cells."""
    for block in blocks:
        rows = block.rows
        if header.rows and block.lines[0] <= header.lines[0]:
            block = without(block, {i for i, line in enumerate(block.lines) if line <= header.lines[0]})
        if header.rows and width > 1 and header.rows[0] in block.rows:
            again = {index for index, row in enumerate(block.rows) if row == header.rows[0]}
            request.listener.notice(f"{request.name}: skipped the header again at {unit} {block.lines[min(again)]}.")
            block = without(block, again)
        if set(map(len, rows)) != {width}:
            block = without(block, {index for index, row in enumerate(block.rows) if row == [""] and width > 1})
            for row, line in zip(block.rows, block.lines, strict=True):
                if len(row) > width and not is_blank(row[width:]):
                    raise DataError(
                        f"{request.name}, {unit} {line}: {len(row)} cells, where the table has {width}. Put double "
                        "quotes around a text that holds the separator. For one text a line, use --format text."
                    )
                row[:] = row[:width] + [""] * (width - len(row))
        if block.rows:
            yield block


def grid_table(blocks: Iterator[Block], request: Request, unit: str = "line") -> Table:
    sample, blocks = sampled(map(without_blank_rows, blocks), request)
    sample = without(sample, {index for index, row in enumerate(sample.rows) if is_blank(row)})
    if not sample.rows:
        raise DataError(f"{request.name} is empty: it has no rows.")
    rows = [[as_text(cell).strip() for cell in row] for row in sample.rows]
    index = find_header(rows, request)
    if index is None:
        header, names = Block([], []), column_names([], Counter(map(len, rows)).most_common(1)[0][0])
    else:
        header, names = Block([list(sample.rows[index])], [sample.lines[index]]), column_names(rows[index], 0)
    if index:
        request.listener.notice(
            f"{request.name}: the header is at {unit} {header.lines[0]}, and what is above it is left out. "
            "If there is no header, use --header no."
        )
    blocks = without_total(body(blocks, header, len(names), request, unit), len(names), request, unit)
    first = next(blocks, None)
    if first is None:
        raise DataError(f"{request.name} has a header ({', '.join(names)}) and no rows below it.")
    sample, blocks = sampled(chain([first], blocks), request)
    return Table(request.name, names, sample, blocks, headed=index is not None, unit=unit)
