"""Sources with their targets: two aligned files, two columns of a table, PENMAN, or COCO's captions."""

import os
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.captions import looks_like_coco, read_coco
from textwren.formats.columns import Profile, find_column, given_column, listed
from textwren.formats.corpus import text_batches
from textwren.formats.detect import Lines, open_data, read_text
from textwren.formats.graphs import looks_like_penman, read_graphs
from textwren.formats.names import SOURCE_NAMES, TARGET_NAMES
from textwren.formats.streams import StrPath, display_name
from textwren.formats.table import Block, Columns, Request, Table, fold
from textwren.options.reading import LabelledReadOptions, ParallelReadOptions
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
    names, sides = (
        list(map(display_name, (source, target))),
        [_lines(each, options, listener) for each in (source, target)],
    )
    if options.source_column or options.text_column or options.target_column or options.format not in (None, "text"):
        raise OptionError("Two files are read as aligned lines. Leave out the options for tables, or give one table.")
    for lines in sides:  # blank lines after the last of both don't count
        while len(lines) > min(map(len, sides)) and not lines[-1]:
            lines.pop()
    if len(sides[0]) != len(sides[1]):
        raise DataError(
            f"{names[0]} has {len(sides[0]):,} lines and {names[1]} has {len(sides[1]):,}. Each line of one must "
            "belong to the same line of the other."
        )
    return Parallel(sides[0], sides[1], [f"line {at + 1}" for at in range(len(sides[0]))], " and ".join(names))


def _unnested(table: Table) -> Table:
    """Hugging Face's translation sets hold both sides in one field."""
    first = table.sample.rows[0]
    if not isinstance(first, dict) or not isinstance(first.get("translation"), dict):
        return table

    def opened(block: Block) -> Block:
        inner = [row.get("translation") for row in block.rows]
        return Block([each if isinstance(each, dict) else {} for each in inner], block.lines)

    return replace(
        table, names=list(first["translation"]), sample=opened(table.sample), blocks=map(opened, table.blocks)
    )


def _columns(table: Table, request: Request, target: str | None) -> Columns:
    """Options come first, then what the model remembers, then familiar names, and then the order of just two."""
    source = [given_column(table, name, "--source-column") for name in request.options.text_column or []]
    target = target and given_column(table, target, "--target-column")
    if known := request.remembered:
        found = [find_column(table, name, by_number=False) for name in (*known.text, known.label or "")]
        if not source and not target and all(found):
            *source, target = map(str, found)
    profiles = [Profile(name, table.column(table.sample, name)) for name in table.names]
    free = [
        each.name for each in profiles if len(profiles) == 2 or (each.filled and not each.is_id and not each.numeric)
    ]
    for names, is_source in ((SOURCE_NAMES, True), (TARGET_NAMES, False)):
        named = [name for name in free if fold(name) in names and name not in (*source, target)]
        if len(named) == 1:
            source, target = (source or named, target) if is_source else (source, target or named[0])
    free = [name for name in free if name not in (*source, target)]
    if len(free) == (not source) + (not target):
        source, target = source or free[:1], target or free[-1]
    if not source or not target or target in source:
        raise DataError(
            f"{table.name}: it isn't clear which columns to use. Choose two of {listed(table.names)} with "
            "--source-column and --target-column, or give two files of aligned lines."
        )
    return Columns(source, target)


def _from_table(table: Table, request: Request, target: str | None) -> Parallel:
    columns = _columns(table := _unnested(table), request, target)
    names = {fold(name) for name in (*columns.text, columns.label or "")}
    is_guess = table.headed and not table.typed and not request.options.header
    if is_guess and names.isdisjoint(SOURCE_NAMES | TARGET_NAMES | request.expected_names()):
        request.listener.notice(f"{table.name}: {listed(table.names)} is taken as the header. If not, use --header no.")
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
    request = Request(
        name, reading, listener, labelled=True, remembered=remembered, familiar=SOURCE_NAMES | TARGET_NAMES
    )
    with open_data(path, request) as data:
        if isinstance(data, Lines) and not data.kind and looks_like_penman(data.head):
            records = list(read_graphs(chain(data.head, chain.from_iterable(data.rest)), name))
            sentences, graphs = [each.sentence for each in records], [each.graph or "" for each in records]
            return Parallel(sentences, graphs, [f"line {each.line}" for each in records], name)
        if isinstance(data, Lines) and not data.kind and (filled := [line for line in data.head if line.strip()]):
            # A sentence may hold commas, so only a name or tabs make a text file a table.
            if 2 * sum("\t" in line for line in filled) > len(filled):
                data = replace(data, kind="tsv")
            elif not data.piped and not filled[0].lstrip().startswith(("{", "[")):
                raise DataError(
                    f"{name} has one text on each line. Give the file of targets after it; or, for a table, --format."
                )
        return _from_table(
            read_text(data, request) if isinstance(data, Lines) else data, request, options.target_column
        )
