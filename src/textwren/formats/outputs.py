"""Records out, in the format that the file's extension names."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import IO, Any, Protocol

from textwren.errors import OptionError
from textwren.formats.delimited import write_delimited
from textwren.formats.detect import EXTENSIONS
from textwren.formats.json_records import ArrayWriter, LinesWriter
from textwren.formats.parquet import write_parquet
from textwren.formats.streams import StrPath, extensions, is_special, writing
from textwren.formats.workbook import write_workbook


class Writer(Protocol):
    def write(self, records: list[dict[str, Any]]) -> None: ...


class Spool:
    """Keeps batches in a private file: a table's columns are known only after its last record."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.names: dict[str, None] = {}
        self.count = 0

    def write(self, records: list[dict[str, Any]]) -> None:
        if records:
            self.names.update(dict.fromkeys(chain.from_iterable(records)))
            pickle.dump(records, self.file, pickle.HIGHEST_PROTOCOL)
            self.count += 1

    def __iter__(self) -> Iterator[list[dict[str, Any]]]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))


def output_format(path: StrPath) -> tuple[str, str]:
    """The format and the compression that a name asks for."""
    extension, compression = extensions(path)
    kind = EXTENSIONS.get(extension, "jsonl" if is_special(path) else None)
    if kind is None or extension == ".xlsm" or (compression and kind in ("parquet", "xlsx")):
        raise OptionError(
            f"The name {os.fspath(path)} doesn't say which format to write. End it in .parquet or .xlsx, or in "
            ".jsonl, .json, .csv or .tsv, which .gz, .zst, .bz2 or .xz may follow."
        )
    return kind, compression


@contextmanager
def open_output(path: StrPath | None) -> Iterator[Writer]:
    """None or "-" is JSON Lines on standard output. A file appears only if the block ends without an error."""
    if path is None or path == "-":
        with writing(path) as stream:
            yield LinesWriter(stream, flush=True)
        return
    kind, _ = output_format(path)
    with ExitStack() as stack:
        stream = stack.enter_context(writing(path))
        if kind == "jsonl":
            yield LinesWriter(stream, flush=is_special(path))
        elif kind == "json":
            yield (array := ArrayWriter(stream))
            array.finish()
        else:
            # Beside the output, because the system's temporary folder may be in memory.
            folder = None if is_special(path) else os.path.dirname(os.path.realpath(path))
            yield (spool := Spool(stack.enter_context(tempfile.TemporaryFile(dir=folder))))
            if kind == "parquet":
                write_parquet(stream, list(spool.names), spool)
            elif kind == "xlsx":
                write_workbook(stream, list(spool.names), spool, folder)
            else:
                write_delimited(stream, list(spool.names), spool, "," if kind == "csv" else "\t")
