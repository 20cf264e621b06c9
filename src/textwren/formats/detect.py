"""Opening data in any format: --format decides, or else the file's name, or else its first bytes and lines."""

import io
import os
import re
import select
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.delimited import Dialect, find_dialect, read_delimited
from textwren.formats.folders import find_archive, read_folder
from textwren.formats.grid import known_names, names_the_text
from textwren.formats.json_records import is_json, read_json
from textwren.formats.lines import MARK, read_lines, start_with_codes, start_with_labels
from textwren.formats.parquet import read_parquet
from textwren.formats.streams import StrPath, check_encoding, extensions, line_blocks, open_bytes
from textwren.formats.table import SAMPLE_ROWS, Request, Table, fold
from textwren.formats.workbook import read_workbook
from textwren.options.declare import settle

EXTENSIONS = {
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")},
    **{".tab": "tsv", ".ndjson": "jsonl", ".pq": "parquet", ".xlsm": "xlsx"},
}
MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
JSON_START = re.compile(r'\s*(\{\s*"[^"]*"\s*:|\[\s*(\{\s*"|(\[\s*)?"([^"\\]|\\.)*"\s*[,\]]|\]\s*$))')
PAUSE_SECONDS = 0.2
SAMPLE_CHARACTERS = 1 << 22


@dataclass
class Lines:
    """A text file whose first lines have been read."""

    head: list[str]
    rest: Iterator[list[str]]
    kind: str | None
    """The format, if --format or the file's name gives it."""
    piped: bool


def input_has_paused() -> bool:
    try:
        return not select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]
    except (OSError, ValueError):  # Windows can't watch a pipe
        return False


def first_lines(blocks: Iterator[list[str]], live: bool) -> list[str]:
    """Enough lines to judge the file by; fewer if whoever sends them may be waiting for an answer."""
    head: list[str] = []
    for block in blocks:
        head += block
        enough = len(head) > SAMPLE_ROWS or sum(map(len, head)) > SAMPLE_CHARACTERS or (live and input_has_paused())
        if enough and not all(map(str.isspace, head)):
            break
    return head


def is_table(dialect: Dialect, request: Request) -> bool:
    """Whether rows that start with a familiar name are more than prose such as "Question, please"."""
    if dialect.separator != "," or not dialect.rows or known_names(dialect.rows[0], request) > 1:
        return True
    return dialect.share > 0.7 and (request.labelled or not dialect.spaced or len(dialect.rows) > 4)


def guess_format(head: list[str], request: Request, piped: bool) -> str:
    lines = [line for line in head if line.strip()][:SAMPLE_ROWS]
    if not lines:
        return "text"
    if JSON_START.match("".join(lines[:4])) or (lines[0].startswith("{") and is_json(lines[0])):
        return "json"
    if request.prose:
        return "text"
    if 2 * sum(bool(MARK.search(line)) for line in lines[:100]) >= len(lines[:100]):
        return "fasttext"
    dialect = find_dialect(head, request)
    table = "tsv" if dialect.separator == "\t" else "csv"
    even, remembered = dialect.share >= 0.9, request.remembered
    if request.options.header or (dialect.named and is_table(dialect, request)):
        return table
    if set(map(fold, request.options.text_column or [])) - {"text"}:
        return table
    if request.labelled:
        if dialect.share >= (0.7 if table == "tsv" else 0.9) and not dialect.spaced:
            return table
        if start_with_labels(lines) and not (even and lines[0].split()[0].endswith(dialect.separator)):
            return "labelled-lines"
        return table if even else "labelled-lines" if remembered else "text"
    # Prose holds commas, so only clear signs make a table of the texts to predict.
    if even and len(lines) > 1 and not dialect.spaced:
        bare_names = all(re.fullmatch(r"[^\W\d]\w*", cell) for cell in dialect.rows[0])
        if table == "tsv" or bare_names or (remembered and remembered.text[0].isdigit()):
            return table
    if piped and len(lines) > 1 and names_the_text(lines[0], request):
        return "csv"
    if len(lines) >= 10 and start_with_codes(lines):
        request.listener.notice(
            f"{request.name}: each whole line is taken as a text. If its first word is a label, "
            "use --format labelled-lines."
        )
    return "text"


def seekable(stream: io.BufferedReader, stack: ExitStack) -> Any:
    if stream.seekable():
        return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def read_file(path: str, request: Request, stack: ExitStack) -> Table | Lines:
    stream = stack.enter_context(open_bytes(path))
    start = stream.peek()
    by_magic = next((kind for magic, kind in MAGIC.items() if start.startswith(magic)), None)
    kind = request.options.format or by_magic or EXTENSIONS.get(extensions(path)[0])
    if start and kind == "xlsx":
        return read_workbook(seekable(stream, stack), request)
    if start and kind == "parquet":
        return read_parquet(seekable(stream, stack), request)
    rest = line_blocks(stream, request.name, request.options.encoding)
    return Lines(first_lines(rest, live=path == "-" and not request.labelled), rest, kind, piped=path == "-")


def read_text(lines: Lines, request: Request) -> Table:
    head, rest = lines.head, lines.rest
    kind = lines.kind or guess_format(head, request, lines.piped)
    if not head or (all(map(str.isspace, head)) and (request.labelled or kind != "text")):
        raise DataError(f"{request.name} is empty.")
    if kind in ("csv", "tsv"):
        return read_delimited(head, rest, request, tabs=kind == "tsv")
    if kind in ("json", "jsonl"):
        return read_json(head, rest, request)
    if kind == "text" and request.labelled:
        raise DataError(
            f"{request.name} seems to hold texts with no labels. If it has labels, say how with --format: "
            "csv, tsv, jsonl, fasttext, or labelled-lines for a label and a space before each text."
        )
    return read_lines(head, rest, request, kind)


def is_folder(path: str) -> bool:
    return path != "-" and (os.path.isdir(path) or find_archive(path) is not None)


@contextmanager
def open_data(path: StrPath, request: Request) -> Iterator[Table | Lines]:
    path = os.fspath(path)
    request.options = type(request.options)(**settle(request.options))
    check_encoding(request.options.encoding)
    with ExitStack() as stack:
        if is_folder(path) and request.options.format:
            raise DataError(f"{path} is a folder or archive, and --format is for a file. Leave it out.")
        data = read_folder(path, request, stack) if is_folder(path) else read_file(path, request, stack)
        if request.options.sheet is not None and (isinstance(data, Lines) or data.name == request.name):
            raise OptionError(f"--sheet is for workbooks, and {request.name} isn't one. Leave it out.")
        yield data


@contextmanager
def open_table(path: StrPath, request: Request) -> Iterator[Table]:
    with open_data(path, request) as data:
        yield read_text(data, request) if isinstance(data, Lines) else data
