"""From the cells of a label or weight column to labels and numbers. None stands for an empty cell."""

import ast
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from textwren.formats.table import as_text

MAX_REMEMBERED = 100_000
# 1,234 is left out: its comma may mark thousands.
DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
GROUPED = re.compile(r"[+-]?\d{1,3}(?P<mark>[,. \xa0\u202f])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
"""Thousands and decimals with different marks, as in 1,200.25 and 1.200,25."""


class BadCell(Exception):
    """What is wrong with one cell of a block. The caller knows the file and the line."""

    index = 0


def each_cell(convert: Any, cells: list[Any]) -> list[Any]:
    results = []
    try:
        for cell in cells:
            results.append(convert(cell))
    except BadCell as error:
        error.index = len(results)
        raise
    return results


def number(cell: Any) -> float | None:
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return None
    value = cell
    if isinstance(cell, str):
        value = cell.strip().replace("−", "-")
        if grouped := GROUPED.fullmatch(value):
            value = value.replace(grouped["mark"], "").replace(",", ".")
        elif DECIMAL_COMMA.fullmatch(value):
            value = value.replace(",", ".")
        elif re.fullmatch(r"[+-]?\d[\d.]*,[\d.,]+", value):
            raise BadCell(f"in {cell!r}, a comma may mark thousands or decimals. Write it like 1234 or 1.234")
    with suppress(ValueError, TypeError, OverflowError):
        if not isinstance(value, bool) and "_" not in str(value) and math.isfinite(float(value)):
            return float(value)
    raise BadCell(f"{str(cell)[:60]!r} isn't a finite number. Write one such as 3.5, or choose another column")


def numbers(cells: list[Any]) -> list[Any]:
    kinds = set(map(type, cells))
    if kinds <= {int, float} or (kinds == {str} and "_" not in "".join(cells)):
        with suppress(ValueError, OverflowError):
            values = list(map(float, cells))
            if math.isfinite(sum(values)):
                return values
    return each_cell(number, cells)


def weight(cell: Any) -> float:
    value = number(cell)
    if value is None or value < 0:
        raise BadCell(f"a weight must be a number of 0 or more, not {as_text(cell)!r}")
    return value


def single_label(cell: Any) -> Any:
    if isinstance(cell, list | tuple | dict):
        raise BadCell("a label in a list must be a text or a number. Use a flat list, or choose another column")
    if isinstance(cell, int) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    return unicodedata.normalize("NFC", as_text(cell).strip()) or None


def several_labels(cells: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(label for label in map(single_label, cells) if label is not None))


def soft_label(cell: dict[str, Any]) -> dict[str, float] | None:
    shares: dict[str, float] = {}
    for key, share in cell.items():
        if share is None:  # Parquet gives every row all the keys
            continue
        name = single_label(key)
        if name is None or not isinstance(share, int | float | Decimal) or not 0 <= share < 1e300:
            raise BadCell(f'{key!r}: {share!r} isn\'t a label and its share. Write them like {{"yes": 0.8, "no": 0.2}}')
        shares[name] = shares.get(name, 0.0) + float(share)
    return shares if any(shares.values()) else None


class LabelCleaner(dict[str, Any]):
    """Cleans each distinct text once, and remembers the result."""

    def __init__(self, separator: str | None, typed: bool) -> None:
        self.separator, self.typed = separator, typed

    def __missing__(self, cell: str) -> Any:
        label = several_labels(self.split(cell)) if self.separator else single_label(cell)
        if len(self) < MAX_REMEMBERED:
            self[cell] = label
        return label

    def split(self, cell: str) -> list[str]:
        if cell.startswith("[") and cell.endswith("]"):  # a list, as pandas and textwren write one in a cell
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [str(item) for item in ast.literal_eval(cell)]
        return cell.split(self.separator)

    def one(self, cell: Any) -> Any:
        if isinstance(cell, str):
            return self[cell]
        if isinstance(cell, dict):
            return soft_label(cell)
        if isinstance(cell, list):
            return several_labels(cell)
        return single_label(cell) if self.typed else self[as_text(cell)]

    def clean(self, cells: list[Any]) -> list[Any]:
        kinds = set(map(type, cells))
        if self.typed and kinds <= {int, bool}:
            return cells
        labels = list(map(self.__getitem__, cells)) if kinds == {str} else each_cell(self.one, cells)
        # Rows must not share a remembered list.
        return [label[:] if type(label) is list else label for label in labels] if self.separator else labels

    def likely_separator(self) -> tuple[str, str] | None:
        """A mark that seems to join labels, with an example: what it joins must be met in other cells too."""
        labels = dict.fromkeys(label for label in self.values() if isinstance(label, str))
        for mark in ",;|":
            parts = {label: {part.strip(" []'\"") for part in label.split(mark)} for label in labels}
            counts = Counter(part for each in parts.values() for part in each)
            joined = [label for label, each in parts.items() if len(each) > 1]
            shared = [label for label in joined if all(counts[part] > 1 for part in parts[label])]
            if shared and 3 * len(shared) >= len(joined):
                return mark, shared[0]
        return None
