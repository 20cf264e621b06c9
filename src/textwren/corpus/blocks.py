"""What every kind of shard offers: blocks that any worker can parse, and a writer for the rows chosen from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from textwren.corpus.scanner import take
from textwren.data import Texts
from textwren.tasks.inputs import joined

BLOCK_BYTES = 2 << 20
"""Each block is packed on its own, so this is part of what makes two runs' files the same."""


class Parsed(NamedTuple):
    lines: int
    """How many lines or rows the block has, with the blank and the malformed."""
    sound: np.ndarray
    fields: dict[str, Texts]
    """By column, the text of every line or row."""
    malformed: list[tuple[int, str, str]]
    """Each one's index, problem and content."""

    def texts(self, columns: list[str], rows: np.ndarray) -> Texts:
        parts = [take(self.fields[column], rows) for column in columns]
        return parts[0] if len(parts) == 1 else Texts.pack(joined(list(map(list, parts))))


class Block(ABC):
    kind: str
    share: float
    """How much of its shard it is."""

    @abstractmethod
    def first_records(self, count: int) -> list[dict[str, Any]]:
        """For working out the columns."""

    @abstractmethod
    def parse(self, columns: Collection[str]) -> Parsed: ...

    @abstractmethod
    def select(self, rows: np.ndarray) -> Any:
        """After `parse`, some rows as the writer takes them."""

    @abstractmethod
    def annotate(self, rows: np.ndarray, results: list[dict[str, Any]]) -> Any:
        """The same, with more fields."""


class Reader(ABC):
    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @abstractmethod
    def spread_blocks(self, size: int) -> Iterator[Block]:
        """About `size` stored bytes, from all through the shard if it can be read out of order."""

    @abstractmethod
    def writer(self, stream: BinaryIO, is_annotated: bool) -> AbstractContextManager[Callable[[Any], Any]]: ...
