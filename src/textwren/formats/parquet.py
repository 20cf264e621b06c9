"""Parquet."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from textwren.errors import DataError
from textwren.formats.grid import column_names
from textwren.formats.json_records import cell_text
from textwren.formats.streams import BLOCK_BYTES, BLOCK_ROWS
from textwren.formats.table import Block, Request, Table, sampled


def python_values(column: Any) -> list[Any]:
    import pyarrow as pa

    try:
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("us", column.type.tz)).to_pylist()
        return column.to_pylist()
    except (ValueError, OverflowError):
        # Python's dates hold neither nanoseconds nor years beyond 9999, and text holds both.
        return column.cast("string").to_pylist()


def read_parquet(stream: BinaryIO, request: Request) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names: list[str] = []
    metadata: dict[bytes, bytes] = {}

    def blocks() -> Iterator[Block]:
        first = 1
        try:
            file = pq.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            names.extend(column_names(file.schema_arrow.names, 0))
            metadata.update(file.schema_arrow.metadata or {})
            size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
            count = min(BLOCK_ROWS, 1 + BLOCK_BYTES * file.metadata.num_rows // max(size, 1))
            for batch in file.iter_batches(count, use_threads=False):
                rows = list(zip(*map(python_values, batch.columns), strict=True))
                yield Block(rows, range(first, first + len(rows)))
                first += len(rows)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{request.name} isn't Parquet, or is cut short or damaged ({error})") from None

    sample, rest = sampled(blocks(), request)
    return Table(request.name, names, sample, rest, typed=True, unit="row", metadata=metadata)


def find_schema(names: list[str], batches: Iterable[list[dict[str, Any]]]) -> tuple[Any, set[str]]:
    """A type that holds every value of each column, and the columns that have none and are written as text."""
    import pyarrow as pa

    failures = (pa.ArrowException, OverflowError, TypeError, ValueError)
    types = dict.fromkeys(names, pa.null())
    kinds: dict[str, set[type]] = {name: set() for name in names}
    for records in batches:
        for name in list(types):
            values = [record.get(name) for record in records]
            kinds[name] |= set(map(type, values)) - {type(None)}
            try:
                both = [pa.schema({name: types[name]}), pa.schema({name: pa.array(values).type})]
                types[name] = pa.unify_schemas(both, promote_options="permissive").field(0).type
            except failures:
                del types[name]
    # Arrow would turn True into 1.0 and text into bytes, and Parquet has no empty object.
    types = {
        name: kind
        for name, kind in types.items()
        if (len(kinds[name]) < 2 or kinds[name] == {int, float}) and "struct<>" not in str(kind)
    }
    for records in batches:
        for name in [name for name in types if "double" in str(types[name])]:
            try:
                pa.array([record.get(name) for record in records], types[name])
            except failures:  # an integer too large for a float to hold exactly
                del types[name]
    return pa.schema({name: types.get(name, pa.string()) for name in names}), set(names) - set(types)


def write_parquet(stream: BinaryIO, names: list[str], batches: Iterable[list[dict[str, Any]]]) -> None:
    """`batches` is read several times."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, mixed = find_schema(names, batches)
    with pq.ParquetWriter(stream, schema) as writer:
        for records in batches:
            columns = {name: [record.get(name) for record in records] for name in names}
            for name in mixed:
                columns[name] = [
                    None if value is None else cell_text(value).encode(errors="backslashreplace")
                    for value in columns[name]
                ]
            writer.write_table(pa.table(columns, schema))
