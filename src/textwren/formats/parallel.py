"""Sources with their targets: two aligned files, two columns of a table, PENMAN, or COCO's captions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.captions import looks_like_coco, read_coco
from textwren.formats.columns import Profile, choose_columns, describe, find_column, given_column, listed
from textwren.formats.corpus import is_plain, text_batches
from textwren.formats.detect import EXTENSIONS, Lines, open_data, read_text
from textwren.formats.graphs import looks_like_penman, read_graphs
from textwren.formats.inputs import InputReader
from textwren.formats.names import KNOWN_NAMES, SOURCE_NAMES, TARGET_NAMES
from textwren.formats.plurals import several
from textwren.formats.streams import StrPath, display_name, extensions
from textwren.formats.table import Block, Columns, Request, Table, fold
from textwren.options.reading import LabelledReadOptions, ParallelReadOptions, ReadOptions, SourceReadOptions
from textwren.progress import Listener

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".avif")


@dataclass
class Parallel:
    """Sources and their targets, which `Seq2Seq` takes in place of two lists."""

    sources: list[Any]
    """Texts, the paths of images, or matrices."""
    targets: list[str]
    places: list[str] = field(repr=False)
    name: str = "The data"
    columns: Columns | None = None

    def __len__(self) -> int:
        return len(self.targets)


def _lines(path: StrPath, options: ParallelReadOptions, listener: Listener) -> list[str]:
    batches = text_batches(path, replace(options, format="text"), listener)
    return [line.strip() for fields in batches for line in fields[0]]


def read_aligned(source: StrPath, target: StrPath, options: ParallelReadOptions, listener: Listener) -> Parallel:
    names = list(map(display_name, (source, target)))
    columns = options.source_column or options.text_column or options.target_column
    if columns or options.header or options.sheet or options.format not in (None, "text"):
        raise OptionError("Two files are read as aligned lines. Leave out the options for tables, or give one table.")
    if source == target == "-":
        raise OptionError("Standard input can give only one of the two files.")
    if tables := [name for name in names if not options.format and extensions(name)[0] in EXTENSIONS]:
        raise DataError(
            f"{tables[0]} is named like a table, and two files are read as aligned lines. Give one table with both "
            "sides; or, if each line is one text, add --format text."
        )
    sides = [_lines(each, options, listener) for each in (source, target)]
    for lines in sides:  # blank lines after the last of both don't count
        while len(lines) > min(map(len, sides)) and not lines[-1]:
            lines.pop()
    if len(sides[0]) != len(sides[1]):
        raise DataError(
            f"{names[0]} has {several(len(sides[0]), 'lines')} and {names[1]} has {len(sides[1]):,}. Each line of one "
            "must belong to the same line of the other."
        )
    return Parallel(sides[0], sides[1], [f"line {at + 1}" for at in range(len(sides[0]))], " and ".join(names))


def _unnested(table: Table) -> Table:
    """Hugging Face's translation sets hold both sides in one field."""
    first = table.sample.rows[0]
    if not isinstance(first, dict) or not isinstance(first.get("translation"), dict):
        return table

    def opened(block: Block) -> Block:
        inner = [each if isinstance(each := row.get("translation"), dict) else {} for row in block.rows]
        return Block([row | each for row, each in zip(block.rows, inner, strict=True)], block.lines)

    return replace(
        table, names=list(first["translation"]), sample=opened(table.sample), blocks=map(opened, table.blocks)
    )


def _request(
    name: str, options: ReadOptions, listener: Listener, remembered: Columns | None, labelled: bool
) -> Request:
    """A short pair looks much like a header. A model that learned from a table with none expects none."""
    headless = bool(remembered and remembered.text[0].isdigit())
    return Request(
        name, options, listener, labelled, remembered, familiar=SOURCE_NAMES | TARGET_NAMES, headless=headless
    )


def _has_tabs(lines: Lines) -> bool:
    """A sentence may hold commas, so only a name or tabs make a text file a table."""
    filled = [line for line in lines.head if line.strip()]
    return 2 * sum("\t" in line.strip() for line in filled) > len(filled)


def _doubt_header(table: Table, request: Request) -> None:
    is_guess = table.headed and not (table.typed or table.layout or request.options.header)
    if is_guess and (KNOWN_NAMES | request.familiar | request.expected_names()).isdisjoint(map(fold, table.names)):
        request.listener.notice(f"{table.name}: {listed(table.names)} is taken as the header. If not, use --header no.")


def _candidates(table: Table) -> list[str]:
    """The columns that could hold a side. What `predict` wrote is never taken for the truth."""
    predicted = {"output", "predicted_output", "truncated"} if {"score", "truncated"} <= set(table.names) else set()
    profiles = [Profile(name, table.column(table.sample, name)) for name in table.names if name not in predicted]
    is_pair = len(table.names) == 2 and not any(each.is_id for each in profiles)
    return [each.name for each in profiles if is_pair or (each.filled and not each.is_id and not each.numeric)]


def _columns(table: Table, request: Request, target: str | None) -> Columns:
    """Options come first, then what the model remembers, then familiar names, and then the order of just two."""
    source = [given_column(table, name, "--source-column") for name in request.options.text_column or []]
    target = target and given_column(table, target, "--target-column")
    if known := request.remembered:
        found = [find_column(table, name, by_number=False) for name in (*known.text, known.label or "")]
        if not source and not target and all(found):
            *source, target = map(str, found)
    free = _candidates(table)
    for names, is_source in ((SOURCE_NAMES, True), (TARGET_NAMES, False)):
        named = [name for name in free if fold(name) in names and name not in (*source, target)]
        if len(named) == 1:
            source, target = (source or named, target) if is_source else (source, target or named[0])
    free = [name for name in free if name not in (*source, target)]
    if len(free) == (not source) + (not target):
        source, target = source or free[:1], target or free[-1]
    if len(table.names) == 1:
        raise DataError(f"{table.name} has one column. Give a table with both sides, or two files of aligned lines.")
    if not source or not target or target in source:
        raise DataError(
            f"{table.name}: it isn't clear which columns to use. Choose two of {listed(table.names)} with "
            "--source-column and --target-column, or give two files of aligned lines."
        )
    return Columns(source, target)


def _from_table(table: Table, request: Request, target: str | None) -> Parallel:
    columns = _columns(table := _unnested(table), request, target)
    _doubt_header(table, request)
    request.listener.report(f"{table.name}: sources from {listed(columns.text)}, targets from {columns.label!r}.")
    data = Parallel([], [], [], table.name, columns)
    for block in table.blocks:
        data.sources += map(" ".join, zip(*(table.texts(block, name) for name in columns.text), strict=True))
        data.targets += table.texts(block, columns.label or "")
        data.places += [f"{table.unit} {table.place(block, index)}" for index in range(len(block.rows))]
    return data


def read_one(path: StrPath, options: ParallelReadOptions, listener: Listener, remembered: Columns | None) -> Parallel:
    name = display_name(path)
    if os.path.isfile(path) and looks_like_coco(path):
        files, captions = map(list, zip(*read_coco(path, options.encoding), strict=True))
        return Parallel(files, captions, files.copy(), name)
    shared = {key: getattr(options, key) for key in ("format", "encoding", "header", "sheet")}
    source = options.source_column or options.text_column
    reading = LabelledReadOptions(text_column=source, label_column=options.target_column, **shared)
    request = _request(name, reading, listener, remembered, labelled=True)
    with open_data(path, request) as data:
        if isinstance(data, Lines) and not data.kind and looks_like_penman(data.head):
            records = list(read_graphs(chain(data.head, chain.from_iterable(data.rest)), name))
            sentences, graphs = [each.sentence for each in records], [each.graph or "" for each in records]
            return Parallel(sentences, graphs, [f"line {each.line}" for each in records], name)
        if isinstance(data, Lines) and not data.kind and (filled := [line for line in data.head if line.strip()]):
            if _has_tabs(data):
                data = replace(data, kind="tsv")
            elif not data.piped and not filled[0].lstrip().startswith(("{", "[")):
                raise DataError(
                    f"{name} has one text on each line. Give the file of targets after it; or, for a table, --format."
                )
        return _from_table(
            read_text(data, request) if isinstance(data, Lines) else data, request, options.target_column
        )


def _source_columns(table: Table, request: Request) -> Columns:
    """As in training, but the targets may be missing."""
    known = request.remembered.text if request.remembered else []
    is_known = bool(known) and all(find_column(table, name, by_number=False) for name in known)
    if not (request.options.text_column or table.layout or is_known):
        free = _candidates(table)
        named = [name for name in free if fold(name) in SOURCE_NAMES]
        others = [name for name in free if fold(name) not in TARGET_NAMES]
        if len(named) == 1 or len(others) == 1 or len(others) == len(table.names) == 2:
            return Columns((named or others)[:1])
    return choose_columns(table, request)


@contextmanager
def open_sources(
    path: StrPath, options: SourceReadOptions, listener: Listener, remembered: Columns | None
) -> Iterator[InputReader]:
    """Sources to predict. Only a model that learned from a table takes a text file with tabs for one."""
    options = replace(options, text_column=options.source_column or options.text_column)
    request = _request(display_name(path), options, listener, remembered, labelled=False)
    request.prose = is_plain(path, options)
    with open_data(path, request) as data:
        if isinstance(data, Lines) and not data.kind and request.prose:
            data.kind = "tsv" if remembered and _has_tabs(data) else None if data.piped else "text"
        table = _unnested(read_text(data, request) if isinstance(data, Lines) else data)
        columns = _source_columns(table, request)
        _doubt_header(table, request)
        if not table.layout:
            listener.report(describe(table, columns))
        yield InputReader(table, columns)
