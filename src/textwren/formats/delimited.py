"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, BinaryIO

from textwren.errors import DataError
from textwren.formats.grid import TITLE_ROWS, grid_table, known_names, names_the_text
from textwren.formats.json_records import cell_text
from textwren.formats.table import Block, Request, Table

NO_SEPARATOR = "\x1f"
SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?%?")


@dataclass
class Dialect:
    """How well a separator fits the first lines."""

    separator: str
    rows: list[list[str]]
    width: int = 1
    share: float = 0.0
    """The share of rows that have the usual width, if that is two cells or more."""
    named: bool = False
    """Whether a row near the top has that width, and a familiar column name."""
    spaced: bool = False


def try_separator(separator: str, head: list[str], request: Request) -> Dialect:
    csv.field_size_limit(2**31 - 1)
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(head, delimiter=separator, quoting=quoting, skipinitialspace=True)
    rows = list(islice((row for row in reader if "".join(row).strip()), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return Dialect(separator, rows)
    header = next((i for i, row in enumerate(rows[:TITLE_ROWS]) if is_header(row, request)), None)
    width = widths.most_common(1)[0][0] if header is None else len(rows[header])
    plain = [row for row in islice(csv.reader(head, delimiter=separator, quoting=quoting), 200) if len(row) > 1]
    spaced = 2 * sum(row[1].startswith(" ") for row in plain) > len(plain)
    rows = rows[header or 0 :]
    share = sum(len(row) == width for row in rows) / len(rows)
    return Dialect(separator, rows, width, share, header is not None and share > 0.3, spaced)


def is_header(row: list[str], request: Request) -> bool:
    return len(row) > 1 and known_names([cell.strip('"') for cell in row], request) > 0


def find_dialect(head: list[str], request: Request, tabs: bool = False) -> Dialect:
    if stated := SEPARATOR_LINE.fullmatch(head[0]):
        dialect = try_separator(stated[1], head[1:], request)
        return Dialect(stated[1], dialect.rows, dialect.width, 1.0, True, dialect.spaced)
    # Of equals the first wins, so the comma, which prose holds too, comes last.
    dialects = [try_separator(separator, head, request) for separator in "\t;|,"]
    best = max(dialects, key=lambda dialect: (dialect.named, dialect.share))
    if best.named:
        return best
    if tabs and (dialects[0].share or best.share < 0.9 or not request.labelled):
        return dialects[0]
    alone = [line.strip().strip('"') for line in head[:TITLE_ROWS] if line.strip()]
    if not request.labelled and (known_names(alone[:1], request) or any(names_the_text(x, request) for x in alone)):
        return Dialect(NO_SEPARATOR, [])
    return best if best.share >= 0.5 else dialects[-1]


def quoted_blocks(line_blocks: Iterable[list[str]], dialect: Dialect, name: str) -> Iterator[Block]:
    lines: list[str] = []
    first = 1
    for block in line_blocks:
        still_open = bool(lines) and not any('"' in line for line in block)
        lines += block
        if still_open:
            continue
        # One line more tells a row that the next block will finish from a wrong one.
        source = chain(lines, [""])
        reader = csv.reader(source, delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True)
        rows, starts = [], [first]
        try:
            for row in reader:
                rows.append(row)
                starts.append(first + reader.line_num)
            del rows[-1], starts[-1]
        except csv.Error:
            if reader.line_num <= len(lines):
                raise quote_error(name, starts[-1], "doesn't close at the end of the cell") from None
        lines, first = lines[starts[-1] - first :], starts.pop()
        yield Block(rows, starts)
    if lines:
        raise quote_error(name, first, "never closes")


def quote_error(name: str, line: int, problem: str) -> DataError:
    return DataError(
        f"{name}, line {line}: a cell opens with a double quote that {problem}. Put quotes around the whole cell and "
        'write each quote inside it as "".'
    )


def tab_rows(lines: list[str], dialect: Dialect, last: bool) -> list[list[str]]:
    """A row per line, as far as the lines settle it. Lines that continue a quoted cell give empty rows.

    Some programs quote TSV cells and others don't, so quotes count only where they are well formed and
    don't join lines that are whole rows by themselves.
    """
    rows = [line.rstrip("\r\n").split("\t") for line in lines]
    if dialect.spaced:
        rows = [[row[0], *(cell.lstrip(" ") for cell in row[1:])] for row in rows]
    searched = 0
    for start in [index for index, line in enumerate(lines) if '"' in line]:
        if not any(cell.startswith('"') for cell in rows[start]):
            continue
        # Lines that an earlier quote ran through in vain aren't searched again, which would take quadratic time.
        source = chain(map(lines.__getitem__, range(start, start + 1 if start < searched else len(lines))), [""])
        reader = csv.reader(source, delimiter="\t", skipinitialspace=dialect.spaced, strict=True)
        with suppress(csv.Error):
            row, end = next(reader), start + reader.line_num
            if end == start + 1 or not len(rows[start]) == len(rows[end - 1]) == dialect.width > 1:
                rows[start:end] = [row] + [[]] * (end - start - 1)
        searched = max(searched, min(start + reader.line_num, len(lines)) - 1)
        still_open = start + reader.line_num > len(lines)
        if still_open and not last and [len(row) for row in rows[start : start + 3]] != [dialect.width] * 3:
            return rows[:start]
    return rows


def tab_blocks(line_blocks: Iterable[list[str]], dialect: Dialect) -> Iterator[Block]:
    lines: list[str] = []
    first = 1
    for block in chain(line_blocks, [[]]):
        lines += block
        rows = tab_rows(lines, dialect, last=not block)
        yield Block(rows, range(first, first + len(rows)))
        lines, first = lines[len(rows) :], first + len(rows)


def read_delimited(head: list[str], rest: Iterator[list[str]], request: Request, tabs: bool) -> Table:
    dialect = find_dialect(head, request, tabs)
    if SEPARATOR_LINE.fullmatch(head[0]):
        head = ["\n", *head[1:]]
    lines = chain([head], rest)
    blocks = tab_blocks(lines, dialect) if dialect.separator == "\t" else quoted_blocks(lines, dialect, request.name)
    return grid_table(blocks, request)


def safe_cell(value: Any) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if type(value) is not str:
        return cell_text(value)
    return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) and not NUMBER.fullmatch(value) else value


def write_delimited(
    stream: BinaryIO, names: list[str], batches: Iterable[list[dict[str, Any]]], separator: str
) -> None:
    for records in chain([[{name: name for name in names}]] if names else [], batches):
        text = io.StringIO()
        rows = [[safe_cell(record.get(name)) for name in names] for record in records]
        csv.writer(text, delimiter=separator).writerows(rows)
        stream.write(text.getvalue().encode(errors="backslashreplace"))
