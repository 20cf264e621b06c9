"""What every reader returns: named columns, and rows in blocks."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

from textwren.errors import DataError
from textwren.options.reading import ReadOptions
from textwren.progress import Listener

SAMPLE_ROWS = 1000


@dataclass
class Columns:
    """Which columns hold the text and the label. A table with no header has the columns "1", "2" and so on."""

    text: list[str]
    label: str | None = None
    label_separator: str | None = None


@dataclass
class Request:
    """What a reader is asked for."""

    name: str
    options: ReadOptions
    listener: Listener
    labelled: bool
    remembered: Columns | None = None
    prose: bool = False
    """Whether lines that look like a table's rows are texts all the same."""
    familiar: frozenset[str] = frozenset()
    """Names that show a header in this kind of data, besides those that always do."""
    headless: bool = False
    """Whether no header is expected, so that only a familiar name shows one."""

    def expected_names(self) -> set[str]:
        """The column names that the options or the model give, folded."""
        names = [*(self.options.text_column or []), getattr(self.options, "label_column", None)]
        if self.remembered:
            names += [*self.remembered.text, self.remembered.label]
        return {fold(name) for name in names if name and not name.isdigit()}


@dataclass
class Block:
    """Rows, as dicts or as sequences with a cell per column, and the line where each starts."""

    rows: list[Any]
    lines: Sequence[int]


@dataclass
class Table:
    name: str
    names: list[str]
    sample: Block
    """The first rows, for working out the columns. `blocks` gives them too."""
    blocks: Iterator[Block]
    headed: bool = True
    typed: bool = False
    """Whether a label keeps the type that the file gave it."""
    layout: str = ""
    """For formats whose columns are always "text" and "label": how the file is read, in words."""
    unit: str = "line"
    metadata: dict[bytes, bytes] | None = None
    """What a Parquet file says about itself."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    def column(self, block: Block, name: str) -> list[Any]:
        if block.rows and isinstance(block.rows[0], dict):
            return [row.get(name) for row in block.rows]
        return list(map(itemgetter(self.positions[name]), block.rows))

    def texts(self, block: Block, name: str) -> list[str]:
        return [value if type(value) is str else as_text(value) for value in self.column(block, name)]

    def records(self, block: Block) -> list[dict[str, Any]]:
        if block.rows and isinstance(block.rows[0], dict):
            return block.rows
        names = self.names
        return [dict(zip(names, row)) for row in block.rows]  # noqa: B905 (a keyword makes zip much slower)

    def place(self, block: Block, index: int) -> str:
        """What follows `unit` in a message: a number, or the path of a file in a folder."""
        return block.rows[index]["path"] if self.unit == "file" else str(block.lines[index])


def sampled(blocks: Iterable[Block], request: Request) -> tuple[Block, Iterator[Block]]:
    """The first rows, and all the blocks from the start. For predictions, no more than one block is waited for."""
    blocks = (block for block in blocks if block.rows)
    taken: list[Block] = []
    for block in blocks:
        taken.append(block)
        if not request.labelled or len(taken) == 16 or sum(len(each.rows) for each in taken) >= SAMPLE_ROWS:
            break
    if not taken:
        raise DataError(f"{request.name} is empty: it has no rows.")
    rows = [row for block in taken for row in block.rows[:SAMPLE_ROWS]]
    lines = [line for block in taken for line in block.lines[:SAMPLE_ROWS]]
    return Block(rows[:SAMPLE_ROWS], lines[:SAMPLE_ROWS]), chain(taken, blocks)


def fold(name: str) -> str:
    """A column name without the differences that people don't mean: `Review Text` is `review_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def as_text(value: Any) -> str:
    """A cell of any type, as a person would read it."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, list):
        return " ".join(map(as_text, value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise DataError(f"The bytes {value[:20]!r} aren't UTF-8. Store that column as text.") from None
    return str(value)
