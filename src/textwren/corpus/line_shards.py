"""Shards of JSON Lines or plain text, perhaps compressed."""

import bz2
import contextlib
import io
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from textwren.corpus.blocks import BLOCK_BYTES, Block, Parsed, Reader
from textwren.corpus.scanner import ABSENT, BLANK, FOUND, scan, take
from textwren.corpus.shards import Shard
from textwren.data import MAX_TEXT_BYTES, Texts, frozen, offsets_of
from textwren.errors import DataError
from textwren.formats.json_records import dump, is_json, parse
from textwren.formats.names import free_name
from textwren.formats.streams import COMPRESSIONS, Unpacked, extensions

_WINDOW_BYTES = 1 << 16
_LINE_END = re.compile(rb"\r\n?|\n")


def _packed(data: Any, compression: str) -> Any:
    """A whole member or frame. These formats let one follow another, so blocks are packed side by side."""
    if compression == ".gz":
        return zlib.compress(data, 4, wbits=31)
    if compression == ".zst":
        import pyarrow as pa

        return pa.Codec("zstd", 3).compress(data, asbytes=True)
    return (bz2 if compression == ".bz2" else lzma).compress(data) if compression else data


def _is_cut_short(line: bytearray) -> bool:
    """Whether this is a file's last line, with no line end, and an object that isn't finished."""
    return line[-1] not in b"\r\n" and line.lstrip().startswith(b"{") and not is_json(line.decode(errors="replace"))


def _patched(texts: Texts, patches: dict[int, str]) -> Texts:
    """The texts with some of them replaced."""
    if not patches:
        return texts
    lengths, pieces, done = np.diff(texts.offsets), list[Any](), 0
    for row, text in patches.items():
        pieces += [texts.buffer[done : texts.offsets[row]], text.encode(errors="surrogatepass")]
        lengths[row], done = len(pieces[-1]), texts.offsets[row + 1]
    return Texts(np.frombuffer(b"".join([*pieces, texts.buffer[done:].data]), np.uint8), offsets_of(lengths))


@dataclass
class LineBlock(Block):
    data: bytearray
    kind: str
    share: float
    compression: str
    encoding: str
    shard_name: str
    _bounds: np.ndarray = field(init=False)

    def _scan(self, column: str) -> tuple[np.ndarray, Texts]:
        states, self._bounds, texts = scan(np.frombuffer(self.data, np.uint8), column if self.kind == "jsonl" else None)
        return states, texts

    def _line(self, row: int) -> bytearray:
        return self.data[self._bounds[row] : self._bounds[row + 1]]

    def _decoded(self, row: int) -> str:
        return self._line(row).decode(self.encoding).removeprefix("\ufeff").rstrip("\r\n")

    def _record(self, row: int) -> dict[str, Any] | str:
        """A line's fields, or what is wrong with it."""
        try:
            record = parse(self._decoded(row), "") if self.kind == "jsonl" else {"text": self._decoded(row)}
        except UnicodeError:
            return f"not valid {self.encoding}"
        except DataError:
            return "not valid JSON"
        return record if isinstance(record, dict) else "not a JSON object"

    def first_records(self, count: int) -> list[dict[str, Any]]:
        records = map(self._record, range(min(count, len(self._scan("")[0]))))
        return [record for record in records if isinstance(record, dict)]

    def parse(self, columns: Collection[str]) -> Parsed:
        scanned = {column: self._scan(column) for column in columns}
        states = np.max([states for states, _ in scanned.values()], axis=0)
        sound, malformed = (states == FOUND) & (self.encoding == "utf-8"), []
        patches: dict[str, dict[int, str]] = {column: {} for column in columns}
        for row in np.flatnonzero(~sound & (states != BLANK)).tolist():
            record, line = self._record(row), self._line(row)
            if isinstance(record, dict) and (wrong := [name for name in columns if type(record.get(name)) is not str]):
                record = f"the field {wrong[0]!r} is {'not a string' if wrong[0] in record else 'missing'}"
            if isinstance(record, dict):
                sound[row] = True
                for column in columns:
                    patches[column][row] = record[column]
            elif self.kind == "jsonl" and _is_cut_short(line):
                raise DataError(f"{self.shard_name} is cut short: it ends inside a row. Copy or download it again.")
            else:
                malformed.append((row, record, line.decode(self.encoding, "backslashreplace").rstrip("\r\n")))
        fields = {column: _patched(texts, patches[column]) for column, (_, texts) in scanned.items()}
        return Parsed(len(states), np.flatnonzero(sound), fields, malformed)

    def select(self, rows: np.ndarray) -> Any:
        lines = Texts(frozen(np.frombuffer(self.data, np.uint8)), self._bounds)
        return _packed(take(lines, rows).buffer, self.compression) if len(rows) else b""

    def annotate(self, rows: np.ndarray, results: list[dict[str, Any]]) -> Any:
        """The results go before a row's closing brace, so that its own fields stay exactly as they were written."""
        if not results:
            return b""
        if self.kind == "text":
            lines = [
                dump({"text": self._decoded(row), **result}) for row, result in zip(rows.tolist(), results, strict=True)
            ]
            return _packed(b"\n".join([*lines, b""]), self.compression)
        may_clash = np.any([self._scan(name)[0][rows] != ABSENT for name in results[0]], axis=0)
        for index in np.flatnonzero(may_clash).tolist():
            taken = self._record(rows[index])
            results[index] = {free_name(name, taken): value for name, value in results[index].items()}
        if self.encoding == "utf-8":
            starts, ends = self._bounds[rows].tolist(), self._bounds[rows + 1].tolist()
            heads: Any = (self.data[start : self.data.rindex(b"}", start, end)] for start, end in zip(starts, ends))  # noqa: B905
        else:
            heads = (self._decoded(row).rstrip()[:-1].encode() for row in rows.tolist())
        lines = [b"%b,%b\n" % (head, dump(result)[1:]) for head, result in zip(heads, results, strict=True)]
        return _packed(b"".join(lines), self.compression)


class LineReader(Reader):
    def __init__(self, file: Any, shard: Shard, encoding: str) -> None:
        self.file, self.shard, self.encoding = file, shard, encoding
        head = file.read(16)
        file.seek(0)
        self.compression = next((name for name, magic in COMPRESSIONS.items() if magic.match(head)), "")
        if extensions(shard.name)[1] and len(head) < 6:
            raise DataError(f"{shard.name} is cut short: it has {len(head)} bytes. Copy or download it again.")

    def _block(self, data: bytearray, stored: int) -> LineBlock:
        share = stored / max(self.shard.size, 1)
        return LineBlock(data, self.shard.kind, share, self.compression, self.encoding, self.shard.name)

    def blocks(self) -> Iterator[Block]:
        stream = self.file
        if self.compression:
            stream = io.BufferedReader(Unpacked(self.file, self.compression, self.shard.name))
        rest, told = bytearray(), 0
        while True:
            # A line that outgrows its block doubles it, which keeps the time linear.
            data = bytearray(len(rest) + max(BLOCK_BYTES, len(rest)))
            data[: len(rest)] = rest
            size = len(rest) + stream.readinto(memoryview(data)[len(rest) :])
            is_last = size < len(data)
            cut = size if is_last else (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1)
            if not cut and size > MAX_TEXT_BYTES:
                raise DataError(f"{self.shard.name} has a line of over {MAX_TEXT_BYTES:,} bytes. Split it into parts.")
            rest = data[cut:size]
            if cut:
                del data[cut:]
                before, told = told, self.file.tell()
                yield self._block(data, told - before)
            if is_last:
                return

    def _line_start(self, place: int) -> int:
        """The first start of a line from a place on."""
        self.file.seek(place - 1)
        while data := self.file.read(1 << 12):
            if found := _LINE_END.search(data):
                return self.file.tell() - len(data) + found.end()
        return self.shard.size

    def spread_blocks(self, size: int) -> Iterator[Block]:
        if self.compression or 2 * size >= self.shard.size:
            done = 0.0
            for block in self.blocks():
                yield block
                if (done := done + block.share) * self.shard.size > 2 * size:
                    return
            return
        # A window takes the lines that start in it, so that long and short ones are equally likely.
        count = 1 + size // _WINDOW_BYTES
        for window in range(count):
            place = 1 + (self.shard.size - _WINDOW_BYTES) * (2 * window + 1) // (2 * count)
            start, end = self._line_start(place), self._line_start(place + _WINDOW_BYTES)
            self.file.seek(start)
            yield self._block(bytearray(self.file.read(end - start)), _WINDOW_BYTES)

    @contextlib.contextmanager
    def writer(self, stream: BinaryIO, is_annotated: bool) -> Iterator[Callable[[Any], Any]]:
        yield stream.write
        if not stream.tell():
            stream.write(_packed(b"", self.compression))
