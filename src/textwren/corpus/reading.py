"""Opening a shard, and working out which columns of a corpus hold the text."""

import codecs
import contextlib
from collections.abc import Iterator
from itertools import chain
from typing import Any

from textwren.corpus import storage
from textwren.corpus.blocks import Block, Reader
from textwren.corpus.line_shards import LineReader
from textwren.corpus.shards import Shard
from textwren.errors import DataError, OptionError
from textwren.formats import table
from textwren.formats.columns import choose_columns, describe
from textwren.formats.streams import check_encoding
from textwren.options.reading import ReadOptions
from textwren.progress import Listener


def line_encoding(encoding: str) -> str:
    """The encoding's standard name, if lines can be found in it without decoding."""
    check_encoding(encoding)
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if "{a\n".encode(name) != b"{a\n":
        raise OptionError(f"A corpus can't be in {encoding}. Convert its files to UTF-8.")
    return name


@contextlib.contextmanager
def open_shard(shard: Shard, encoding: str) -> Iterator[Reader]:
    if not storage.is_file(shard.path):
        raise DataError(f"{shard.name} is gone, is a broken link, or isn't a regular file.")
    with storage.open_file(shard.path) as file:
        if shard.kind == "parquet":
            from textwren.corpus.parquet_shards import ParquetReader

            yield ParquetReader(file, shard)
        else:
            yield LineReader(file, shard, encoding)


def first_rows(shards: list[Shard], encoding: str) -> dict[str, tuple[Shard, Block, list[dict[str, Any]]]]:
    """For each kind of shard, the first block that has sound rows, and some of those."""
    found: dict[str, Any] = {}
    for shard in shards:
        if shard.kind not in found:
            # Damage is reported by the shard's own job.
            with contextlib.suppress(DataError, OSError, StopIteration), open_shard(shard, encoding) as reader:
                block = next(reader.blocks())
                if records := block.first_records(table.SAMPLE_ROWS // 4):
                    found[shard.kind] = shard, block, records
    return found


def text_columns(
    shard: Shard, records: list[dict[str, Any]], given: list[str] | None, model: Any, listener: Listener
) -> tuple[list[str], str]:
    """The columns that a model reads, chosen as for a single file, and a sentence that says so."""
    if shard.kind == "text":
        if model.takes_pairs_:
            raise DataError(f"This model takes sentence pairs, and {shard.name} has one text a line. Leave it out.")
        return ["text"], f"{shard.name}: one text a line."
    names, sample = list(dict.fromkeys(chain.from_iterable(records))), table.Block(records, range(len(records)))
    rows = table.Table(shard.name, names, sample, iter(()), typed=True)
    request = table.Request(shard.name, ReadOptions(text_column=given), listener, False, model.columns_)
    columns = choose_columns(rows, request, pair=model.takes_pairs_)
    return columns.text, describe(rows, columns)
