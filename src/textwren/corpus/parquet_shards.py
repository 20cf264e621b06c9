"""Parquet shards. Rows stay in Arrow's arrays from reading to writing."""

import contextlib
import itertools
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textwren.corpus.blocks import BLOCK_BYTES, Block, Parsed, Reader
from textwren.corpus.shards import Shard
from textwren.data import Texts, frozen
from textwren.errors import DataError
from textwren.formats.json_records import cell_text
from textwren.formats.names import free_name
from textwren.formats.streams import BLOCK_ROWS

_GROUP_BYTES = 32 << 20
_TEXT_TYPES = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view", "null")
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}


def _cells(batch: Any) -> list[dict[str, Any]]:
    """The rows, with a stand-in for any cell that Python can't hold."""

    def value(cell: Any) -> Any:
        try:
            return cell.as_py()
        except (ValueError, OverflowError):
            return None

    columns = [map(value, column) for column in batch.columns]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


@dataclass
class ParquetBlock(Block):
    batch: Any
    share: float
    shard_name: str
    kind = "parquet"

    def first_records(self, count: int) -> list[dict[str, Any]]:
        return _cells(self.batch.slice(0, count))

    def _bytes(self, name: str) -> Any:
        if self.batch.schema.names.count(name) != 1:
            raise DataError(f"{self.shard_name} must have one column named {name!r}. Check --text-column.")
        column = self.batch[name]
        column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        if str(column.type) not in _TEXT_TYPES:
            raise DataError(
                f"{self.shard_name}: the column {name!r} holds {column.type}, not text. Check --text-column."
            )
        return column.cast(pa.large_binary())

    def parse(self, columns: Collection[str]) -> Parsed:
        fields, problems = {}, dict[int, str]()
        for name in columns:
            column = self._bytes(name)
            _, ends, letters = column.buffers()
            offsets = np.frombuffer(ends, np.int64)[column.offset : column.offset + len(column) + 1].copy()
            fields[name] = Texts(frozen(np.frombuffer(letters or b"", np.uint8)), offsets)
            if column.null_count:
                missing = np.flatnonzero(column.is_null().to_numpy(zero_copy_only=False)).tolist()
                problems |= dict.fromkeys(missing, f"the field {name!r} is missing")
            try:
                column.cast(pa.large_string())
            except pa.ArrowInvalid:
                for row, data in enumerate(column.to_pylist()):
                    if data and data.decode(errors="replace").encode() != data:
                        problems[row] = "not valid utf-8"
        malformed = [(row, problems[row], cell_text(_cells(self.batch.slice(row, 1))[0])) for row in sorted(problems)]
        return Parsed(len(self.batch), np.delete(np.arange(len(self.batch)), list(problems)), fields, malformed)

    def select(self, rows: np.ndarray) -> Any:
        try:
            return self.batch.take(rows)
        except pa.ArrowNotImplementedError:  # for some types, such as string views, Arrow can only slice
            return pa.concat_batches([self.batch.slice(0, 0), *(self.batch.slice(row, 1) for row in rows.tolist())])

    def annotate(self, rows: np.ndarray, results: list[dict[str, Any]]) -> Any:
        batch = self.select(rows)
        for name in results[0] if results else ():
            values = pa.array([result.get(name) for result in results])
            batch = batch.append_column(free_name(name, batch.schema.names), values)
        return batch


class ParquetReader(Reader):
    def __init__(self, file: Any, shard: Shard) -> None:
        self.shard = shard
        with self._naming_damage():
            self.file = pq.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
        self.groups = [self.file.metadata.row_group(group) for group in range(self.file.num_row_groups)]

    @contextlib.contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise DataError(
                f"{self.shard.name} isn't Parquet, or is cut short or damaged ({error}). Copy or download it again."
            ) from None

    def _group_blocks(self, group: int) -> Iterator[Block]:
        count = 1 + BLOCK_BYTES * self.groups[group].num_rows // max(self.groups[group].total_byte_size, 1)
        with self._naming_damage():
            for batch in self.file.iter_batches(min(count, BLOCK_ROWS), [group], use_threads=False):
                yield ParquetBlock(batch, len(batch) / self.file.metadata.num_rows, self.shard.name)

    def blocks(self) -> Iterator[Block]:
        return (block for group in range(len(self.groups)) for block in self._group_blocks(group))

    def spread_blocks(self, size: int) -> Iterator[Block]:
        if 2 * size >= self.shard.size or not self.groups:
            yield from self.blocks()
            return
        parts = 1 + 2 * size // BLOCK_BYTES
        for group, count in Counter((2 * part + 1) * len(self.groups) // (2 * parts) for part in range(parts)).items():
            yield from itertools.islice(self._group_blocks(group), count)

    @contextlib.contextmanager
    def _grouping(self, stream: BinaryIO, schema: Any) -> Iterator[Callable[[Any], None]]:
        codec = self.groups[0].column(0).compression if self.groups else "SNAPPY"
        held: list[Any] = []

        def flush() -> None:
            if held:
                writer.write_table(pa.Table.from_batches(held, schema))
                held.clear()

        def write(batch: Any) -> None:
            held.extend([batch] if len(batch) else [])
            if sum(each.nbytes for each in held) > _GROUP_BYTES or len(held) == 256:
                flush()

        with pq.ParquetWriter(stream, schema, compression=_CODECS.get(codec, codec)) as writer:
            yield write
            flush()

    @contextlib.contextmanager
    def writer(self, stream: BinaryIO, is_annotated: bool) -> Iterator[Callable[[Any], Any]]:
        schema = self.file.schema_arrow
        if not is_annotated:
            with self._grouping(stream, schema) as write:
                yield write
            return
        # A result's type may show only in the last block: until then its lists can all be empty.
        with tempfile.TemporaryFile() as spool:
            schemas: list[Any] = []

            def hold(batch: Any) -> None:
                if len(batch):
                    schemas.append(batch.schema)
                    pickle.dump(batch, spool, pickle.HIGHEST_PROTOCOL)

            yield hold
            spool.seek(0)
            batches: Iterable[Any] = (pickle.load(spool) for _ in schemas)
            schema = pa.unify_schemas([schema, *schemas], promote_options="permissive")
            with self._grouping(stream, schema) as write:
                for batch in batches:
                    write(batch.cast(schema))
