"""JSON Lines and JSON arrays.

orjson is the fast way. It refuses NaN and broken surrogates, rounds integers beyond 64 bits and writes NaN as null,
so the standard library takes the records that hold those.
"""

import base64
import datetime
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

import orjson

from textwren.errors import DataError
from textwren.formats.names import TEXT_NAMES
from textwren.formats.streams import BLOCK_ROWS
from textwren.formats.table import Block, Request, Table, fold, sampled

DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
PAIR_START = re.compile(r'\[\s*"(?:[^"\\]|\\.)*"\s*,\s*\{')


def has_long_number(text: str) -> bool:
    return b"0" * 19 in text.encode(errors="replace").translate(DIGITS_TO_ZEROS)


def parse(text: str, name: str, first_line: int = 1) -> Any:
    if not has_long_number(text):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}: column {error.colno}). "
            "Mend the line, or give --format if the file isn't JSON."
        ) from None
    except (ValueError, RecursionError):
        raise DataError(f"{name}, line {first_line}: a number is too long or the nesting too deep.") from None


def is_json(line: str) -> bool:
    try:
        parse(line, "")
    except DataError:
        return False
    return True


def is_pair(value: Any) -> bool:
    """Whether a record is written as spaCy's examples are: ["the text", {"entities": [...]}]."""
    return isinstance(value, list) and list(map(type, value)) == [str, dict]


def as_block(values: list[Any], lines: Any, name: str, unit: str) -> Block:
    if set(map(type, values)) != {dict}:
        for index, value in enumerate(values):
            if value is None or isinstance(value, str):
                values[index] = {"text": value}
            elif is_pair(value):
                values[index] = {**value[1], "text": value[0]}
            elif not isinstance(value, dict):
                raise DataError(f'{name}, {unit} {lines[index]}: expected an object such as {{"text": "..."}}.')
    return Block(values, lines)


def quick_records(lines: list[str]) -> list[Any] | None:
    """The records, if each line is an object that orjson reads exactly."""
    try:
        records = list(map(orjson.loads, lines))
        kinds = set(map(type, chain.from_iterable(map(dict.values, records))))
    except (orjson.JSONDecodeError, TypeError):
        return None
    return None if kinds & {float, list, dict} and has_long_number("".join(lines)) else records


def line_records(line_blocks: Iterable[list[str]], name: str) -> Iterator[Block]:
    first = 1
    for lines in line_blocks:
        numbers: Any = range(first, first + len(lines))
        values = quick_records(lines)
        if values is None:
            numbers = [number for number, line in enumerate(lines, first) if line.strip()]
            values = [parse(lines[number - first].removeprefix("\ufeff"), name, number) for number in numbers]
        yield as_block(values, numbers, name, "line")
        first += len(lines)


def unwrapped(value: Any, request: Request) -> list[Any]:
    """The records of a document: an array, an array inside an object such as {"data": [...]}, or one record."""
    if isinstance(value, dict) and isinstance(value.get("data"), dict) and "annotations" in value:
        return [value]  # a task from Label Studio
    if isinstance(value, dict) and not set(map(fold, value)) & (TEXT_NAMES | request.expected_names()):
        arrays = [item for item in value.values() if item and isinstance(item, list)]
        arrays = [item for item in arrays if isinstance(item[0], dict) or is_pair(item[0])]
        if len(arrays) == 1:
            return arrays[0]
    return value if isinstance(value, list) else [value]


def read_json(head: list[str], rest: Iterator[list[str]], request: Request) -> Table:
    """Either layout, whatever the file's name says: people use .json for both."""
    name = request.name
    top = [line.strip() for line in head if line.strip()][:2]
    spread = top[0].startswith("{") and not any(map(is_json, top))
    wrapped = len(top) == 1 and not spread and top[0].startswith("{") and is_wrapper(parse(top[0], name), request)
    pairs = bool(PAIR_START.match(top[0])) and is_json(top[0]) and is_pair(parse(top[0], name))
    if (top[0].startswith("[") and not pairs) or spread or wrapped:
        values = unwrapped(parse("".join(chain(head, chain.from_iterable(rest))), name), request)
        unit, numbers, size = "record", range(1, len(values) + 1), BLOCK_ROWS // 8
        blocks: Iterator[Block] = (
            as_block(values[start : start + size], numbers[start : start + size], name, unit)
            for start in range(0, len(values), size)
        )
    else:
        unit, blocks = "line", line_records(chain([head], rest), name)
    sample, blocks = sampled(blocks, request)
    return Table(name, list(dict.fromkeys(chain.from_iterable(sample.rows))), sample, blocks, typed=True, unit=unit)


def is_wrapper(value: Any, request: Request) -> bool:
    return unwrapped(value, request)[0] is not value


def plain(value: Any) -> Any:
    """The JSON form of a value that has none of its own."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def is_finite(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def dump(value: Any) -> bytes:
    try:
        data = orjson.dumps(value, default=plain)
        if b"null" not in data or is_finite(value):
            return data
    except orjson.JSONEncodeError:
        pass
    text = json.dumps(value, default=plain, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def cell_text(value: Any) -> str:
    """A value for a cell that holds only text."""
    if value is None or isinstance(value, str):
        return value or ""
    if type(value) in (int, float):
        return str(value)
    return dump(value).decode() if isinstance(value, bool | list | tuple | dict) else str(plain(value))


class LinesWriter:
    def __init__(self, stream: BinaryIO, flush: bool = False) -> None:
        self.stream, self.flush = stream, flush

    def write(self, records: list[dict[str, Any]]) -> None:
        try:  # most batches hold nothing that needs `dump`'s care
            data = b"\n".join([*map(orjson.dumps, records), b""])
        except orjson.JSONEncodeError:
            data = b"null"
        self.stream.write(b"\n".join([*map(dump, records), b""]) if b"null" in data else data)
        if self.flush:
            self.stream.flush()


class ArrayWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.started = stream, False

    def write(self, records: list[dict[str, Any]]) -> None:
        if records:
            self.stream.write((b",\n" if self.started else b"[\n") + b",\n".join(map(dump, records)))
            self.started = True

    def finish(self) -> None:
        self.stream.write(b"\n]\n" if self.started else b"[]\n")
