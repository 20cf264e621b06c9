"""Counts and lists in messages."""

from collections.abc import Sequence
from typing import Any

_SHOWN = 5


def several(count: int, things: str) -> str:
    """With "rows": 1 row, or 2,000 rows. With "lists of tags": 1 list of tags."""
    noun, of, rest = things.partition(" of ")
    return f"{count:,} {noun.removesuffix('s') if count == 1 else noun}{of}{rest}"


def first_few(items: Sequence[Any]) -> str:
    """For a message that gives their number itself: "a, b, c, d, e, ..."."""
    return ", ".join(map(str, items[:_SHOWN])) + ", ..." * (len(items) > _SHOWN)


def some(items: Sequence[Any]) -> str:
    """For a message that doesn't: "a, b, c, d, e and 3 more"."""
    return ", ".join(map(str, items[:_SHOWN])) + f" and {len(items) - _SHOWN:,} more" * (len(items) > _SHOWN)


def counted(places: Sequence[str], noun: str, problem: str) -> str:
    """How many things share a problem, and where the first are: "2 spans trimmed (line 4, line 9)"."""
    return f"{several(len(places), noun + 's')} {problem} ({first_few(list(dict.fromkeys(places)))})"
