"""ARPA files: the text form of back-off n-gram models that every toolkit reads."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from textwren.data import Texts, frozen
from textwren.errors import DataError
from textwren.formats.streams import StrPath, check_encoding, display_name, open_bytes, undecodable
from textwren.kernel.compile import helper, kernel

IMPOSSIBLE = -99.0
"""How ARPA files write the logarithm of zero."""
_BLOCK_BYTES = 1 << 21
_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(rb"ngram\s+(\d{1,18})\s*=\s*(\d{1,18})")
_HEADING = re.compile(rb"[ \t]*\\(?:(\d{1,18})-grams:|end\\)\s*", re.IGNORECASE)
_IN_FIELD = np.array([byte not in b" \t\n\v\f\r\0\x1f" for byte in range(256)], np.int64)
_TENS = 10.0 ** np.arange(-60, 61)


@helper
def _read_number(buffer: np.ndarray, at: int, end: int) -> float:
    """NaN if it isn't one."""
    sign = -1.0 if buffer[at] == 45 else 1.0
    at += buffer[at] == 45 or buffer[at] == 43
    if end - at >= 3 and buffer[at] | 32 == 105 and buffer[at + 1] | 32 == 110 and buffer[at + 2] | 32 == 102:  # inf
        return sign * np.inf
    value, power, digits, fraction = 0.0, 0, 0, 0
    while at < end and (48 <= buffer[at] <= 57 or (buffer[at] == 46 and not fraction)):
        if buffer[at] == 46:
            fraction = 1
        else:
            value, power, digits = value * 10 + (buffer[at] - 48), power - fraction, digits + 1
        at += 1
    if at + 1 < end and buffer[at] | 32 == 101:  # e
        exponent, direction = 0, -1 if buffer[at + 1] == 45 else 1
        at += 1 + (buffer[at + 1] == 45 or buffer[at + 1] == 43)
        while at < end and 48 <= buffer[at] <= 57:
            exponent, at = min(exponent * 10 + buffer[at] - 48, 1000), at + 1
        power += direction * exponent
    return sign * value * _TENS[min(max(power + 60, 0), 120)] if digits and at == end else np.nan


@helper
def _skip(buffer: np.ndarray, at: Any, step: int, inside: int) -> Any:
    """Move over a field, or over the space between two."""
    while _IN_FIELD[buffer[np.uint64(at)]] == inside:
        at += step
    return at


@kernel
def _parse(buffer: np.ndarray, order: int, values: np.ndarray, words: np.ndarray) -> tuple[int, int, int]:
    """Read each line's numbers into `values`, and copy its words and its line break into `words`.

    Returns the number of n-grams, the bytes copied, and where the first bad line starts or else -1. The buffer ends in
    a line break.
    """
    count = size = at = 0
    while at < len(buffer):
        line, fields, before = at, 0, 0
        while buffer[np.uint64(at)] != 10:
            inside = _IN_FIELD[buffer[np.uint64(at)]]
            fields, before, at = fields + (inside > before), inside, at + 1
        if fields:
            if fields - order not in (1, 2):
                return count, size, line
            start = _skip(buffer, line, 1, 0)
            first, stop = _skip(buffer, start, 1, 1), at
            values[count, 0], values[count, 1] = _read_number(buffer, start, first), 0
            if fields - order == 2:
                end = _skip(buffer, at, -1, 0)
                stop = _skip(buffer, end, -1, 1)
                values[count, 1] = _read_number(buffer, stop + 1, end + 1)
            if not (values[count, 0] < 1e-3 and values[count, 1] < np.inf):
                return count, size, line
            for i in range(first + 1, stop):
                words[np.uint64(size + i - first - 1)] = buffer[np.uint64(i)]
            count, size = count + 1, size + stop - first - 1
        words[size] = 10
        size, at = size + 1, at + 1
    return count, size, -1


class Block(NamedTuple):
    """Whole lines of one section."""

    order: int
    data: bytes
    line: int


class ArpaReader:
    """Gives its blocks once, and they can be parsed on any thread."""

    def __init__(self, stream: Any, name: str, encoding: str) -> None:
        self.name, self._pieces = name, _whole_lines(stream, name, encoding)
        head, start, first = b"", None, None
        for piece in self._pieces:
            head += piece
            start = _DATA.search(head)
            first = re.compile(rb"^[ \t]*\\", re.MULTILINE).search(head, start.end()) if start else None
            if first or len(head) > 1 << 23:
                break
        counts = _COUNT.findall(head[start.end() : first.start()]) if start and first else []
        if not first or not counts or [int(order) for order, _ in counts] != list(range(1, len(counts) + 1)):
            raise DataError(
                f"{name} is cut short or isn't ARPA: it needs \\data\\, a count for each order, and n-grams."
            )
        self.counts = [int(count) for _, count in counts]
        self._rest, self._line = head[first.start() :], head.count(b"\n", 0, first.start()) + 1

    def __iter__(self) -> Iterator[Block]:
        order, piece, line = 0, self._rest, self._line
        while piece:
            start = 0
            # Only a heading has a backslash at the start of its line.
            for mark in [*_backslashes(piece), None]:
                end = len(piece) if mark is None else mark
                if order and start < end:
                    yield Block(order, piece[start:end], line)
                line += _line_count(memoryview(piece)[start:end])
                if mark is not None:
                    start = piece.index(b"\n", mark)
                    heading = _HEADING.fullmatch(piece, mark, start)
                    if heading and not heading[1]:
                        return
                    if not heading or not order < int(heading[1]) <= len(self.counts):
                        raise DataError(
                            f"{self.name}, line {line}: this isn't the heading of the next order. "
                            "The file may be cut short or damaged."
                        )
                    order = int(heading[1])
            piece = next(self._pieces, b"")
        raise DataError(f"{self.name} is cut short: its last line should be \\end\\.")

    def parse(self, block: Block) -> tuple[np.ndarray, Texts]:
        """Each n-gram's score and back-off, and one text that has all their words."""
        buffer, words = np.frombuffer(block.data, np.uint8), np.empty(len(block.data), np.uint8)
        values = np.empty((len(buffer) // (2 * block.order + 2) + 1, 2), np.float32)
        count, size, bad = _parse(buffer, block.order, values, words)
        if bad >= 0:
            line = block.line + block.data.count(b"\n", 0, bad)
            raise DataError(
                f"{self.name}, line {line}: expected a log probability of 0 or less, {block.order} words and perhaps "
                "a back-off. The file may be cut short or damaged."
            )
        return values[:count], Texts(frozen(words), np.array([0, size]))


def _line_count(data: Any) -> int:
    """Many times faster than `bytes.count`, which also holds the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


def _backslashes(piece: bytes) -> Iterator[int]:
    """The starts of the lines that begin with one."""
    at = piece.find(b"\\")
    while at >= 0:
        start = piece.rfind(b"\n", 0, at) + 1
        if not piece[start:at].strip():
            yield start
        at = piece.find(b"\\", piece.index(b"\n", at))


def _whole_lines(stream: Any, name: str, encoding: str) -> Iterator[bytes]:
    """Pieces of UTF-8 that each end in a line break."""
    decoder, rest, lines = codecs.getincrementaldecoder(encoding)(), b"", 0
    while data := stream.read(_BLOCK_BYTES):
        try:
            text = decoder.decode(data)
        except UnicodeError as error:
            raise undecodable(error, name, encoding, lines) from None
        data = rest + (data if encoding == "utf-8" else text.encode())
        data = data if b"\n" in data else data.replace(b"\r", b"\n")
        whole = data.rfind(b"\n") + 1
        rest = data[whole:]
        lines += _line_count(data)
        if whole:
            yield data[:whole]
    yield rest.decode("utf-8", "replace").encode() + b"\n"


def is_arpa(path: StrPath, encoding: str = "utf-8") -> bool:
    check_encoding(encoding)
    with open_bytes(path) as stream:
        return bool(_DATA.search(stream.read(1 << 16).decode(encoding, "replace").replace("\r", "\n").encode()))


@contextmanager
def open_arpa(path: StrPath, encoding: str = "utf-8") -> Iterator[ArpaReader]:
    check_encoding(encoding)
    with open_bytes(path) as stream:
        yield ArpaReader(stream, display_name(path), encoding)


@helper
def _write_number(value: float, out: np.ndarray, at: Any) -> int:
    """With up to seven decimals."""
    units = np.int64(min(abs(value), -IMPOSSIBLE) * 1e7 + 0.5)
    out[at] = 45
    at += (value < 0) & (units > 0)
    out[at] = 48 + units // 100_000_000
    at += units >= 100_000_000
    out[at], out[at + 1] = 48 + units // 10_000_000 % 10, 46
    end = at + 1
    for place in range(7):
        out[at + 8 - place], units = 48 + units % 10, units // 10
        end = max(end, (at + 9 - place) * (out[at + 8 - place] != 48))
    return end


@kernel
def _format(ids: np.ndarray, values: np.ndarray, letters: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> int:
    at = 0
    for row in range(len(ids)):
        at = _write_number(values[row, 0], out, at)
        for column in range(ids.shape[1]):
            out[at] = 32 if column else 9
            at += 1
            for i in range(offsets[ids[row, column]], offsets[ids[row, column] + 1]):
                out[np.uint64(at)] = letters[np.uint64(i)]
                at += 1
        if values.shape[1] > 1:
            out[at] = 9
            at = _write_number(values[row, 1], out, at + 1)
        out[at] = 10
        at += 1
    return at


def arpa_lines(ids: np.ndarray, values: np.ndarray, words: Texts) -> np.ndarray:
    """The lines for some n-grams: a row of `ids` and a row of `values` for each."""
    out = np.empty(int((words.offsets[ids + 1] - words.offsets[ids]).sum()) + ids.size + 30 * len(ids), np.uint8)
    return out[: _format(ids, frozen(np.nan_to_num(values)), words.buffer, words.offsets, out)]


def write_arpa(file: BinaryIO, counts: list[int], sections: Iterator[Any]) -> None:
    """`sections` gives each order's runs of lines."""
    file.write(("\\data\\\n" + "".join(f"ngram {n}={count}\n" for n, count in enumerate(counts, 1))).encode())
    for order, runs in enumerate(sections, 1):
        file.write(b"\n\\%d-grams:\n" % order)
        for run in runs:
            file.write(run.data)
    file.write(b"\n\\end\\\n")
