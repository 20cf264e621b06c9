"""Lists of names for a gazetteer: a name a line, or a table of names and their labels."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.delimited import SEPARATOR_LINE, Dialect, find_dialect, quoted_blocks, tab_blocks
from textwren.formats.detect import EXTENSIONS
from textwren.formats.folders import walk
from textwren.formats.grid import TITLE_ROWS, recurs
from textwren.formats.streams import StrPath, check_encoding, display_name, extensions, line_blocks, open_bytes
from textwren.formats.table import SAMPLE_ROWS, Request, fold
from textwren.options.reading import ReadOptions
from textwren.progress import Listener

Sources = Mapping[str, Iterable[str] | StrPath] | StrPath | Iterable[StrPath]

NAME_COLUMNS = ("name", "names", "text", "term", "phrase", "pattern", "alias", "word", "entity")
LABEL_COLUMNS = ("label", "labels", "type", "entity_type", "tag", "class", "category", "kind")
TAG = re.compile(r"[A-Z][A-Z\d_-]*|[a-z][a-z\d_-]*")
QUOTED = re.compile(r'"((?:[^"]|"")*)"[,;]*')


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def clean_label(label: Any) -> str:
    if not isinstance(label, str) or not label.strip():
        raise OptionError(f"A gazetteer's label can't be {label!r:.60}. Give a word such as PERSON.")
    return unicodedata.normalize("NFC", label.strip())


def labelled_sources(sources: Sources) -> Iterator[tuple[str | None, Any]]:
    """Each path or collection of names, after its label if it was given one."""
    if isinstance(sources, Mapping):
        yield from ((clean_label(label), source) for label, source in sources.items())
        return
    listed: Any = sources if isinstance(sources, Iterable) and not is_path(sources) else [sources]
    for source in listed:
        if not is_path(source):
            raise OptionError(f"A gazetteer can't be {source!r:.60}. Give files, or a dict from labels to names.")
        if isinstance(source, str) and "=" in source and not os.path.exists(source):
            label, path = source.split("=", 1)
            if not path:
                raise OptionError(f"The gazetteer {source} names no file. Write it as {label}=names.txt.")
            yield clean_label(label), os.path.expanduser(path)  # a shell may leave ~ alone after =
        else:
            yield None, source


def files_at(source: StrPath) -> list[str]:
    path = os.fspath(source)
    try:
        return [file for _, file in walk(path)] if path != "-" and os.path.isdir(path) else [path]
    except OSError as error:
        raise DataError(f"{error.filename} can't be read: {error.strerror}.") from None


def list_paths(sources: Sources) -> list[str]:
    """The files that `read_name_lists` reads."""
    return [path for _, source in labelled_sources(sources) if is_path(source) for path in files_at(source)]


def header_columns(rows: list[list[str]], index: int) -> tuple[int, int] | None:
    """The columns of the name and the label, if a row is a header."""
    cells = list(map(fold, rows[index]))
    name, label = ([cells.index(each) for each in known if each in cells] for known in (NAME_COLUMNS, LABEL_COLUMNS))
    if name and label:
        return name[0], label[0]
    return (0, 1) if not index and len(cells) == 2 and label == [1] and not recurs(rows, 0) else None


def are_tags(rows: list[list[str]], column: int) -> bool:
    return all(TAG.fullmatch(row[column].strip()) for row in rows)


def is_table(dialect: Dialect, kind: str | None) -> bool:
    """Names hold commas too, so those part columns only under a header, or on two more signs."""
    rows = dialect.rows
    if any(header_columns(rows, index) for index in range(min(len(rows), TITLE_ROWS))):
        return True
    wide = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1]
    if dialect.separator == "\t":
        return 2 * len(wide) > len(rows) or (bool(wide) and kind == "tsv")
    return 2 * len(wide) > len(rows) and (kind == "csv") + (not dialect.spaced) + are_tags(wide, 1) >= 2


def find_columns(top: list[tuple[int, list[str]]], request: Request) -> tuple[int, int, int | None]:
    """The columns of the name and the label, and the header's index among the first rows."""
    rows = [row for _, row in top]
    for index in range(min(len(rows), TITLE_ROWS)):
        if columns := header_columns(rows, index):
            if index:
                request.listener.notice(
                    f"{request.name}: the header is at line {top[index][0]}, and what is above it is left out."
                )
            return *columns, index
    pairs = [row for row in rows if len(row) > 1]
    firsts, seconds = {row[0] for row in pairs}, {row[1] for row in pairs}
    if len(firsts) < len(seconds) and are_tags(pairs, 0) and not are_tags(pairs, 1):
        request.listener.notice(
            f"{request.name}: the first column is taken as the labels, and the second as the names."
        )
        return 1, 0, None
    if 4 * len(seconds) < len(pairs) and not recurs(rows, 0):
        request.listener.notice(
            f"{request.name}, line {top[0][0]}: {' and '.join(rows[0])} are taken as a name and its label. If they "
            "are a header, call the columns name and label."
        )
    return 0, 1, None


def read_table(lines: list[str], dialect: Dialect, request: Request) -> dict[str, list[str]]:
    if SEPARATOR_LINE.fullmatch(lines[0]):
        lines[0] = "\n"
    tabs = dialect.separator == "\t"
    blocks = tab_blocks([lines], dialect) if tabs else quoted_blocks([lines], dialect, request.name)
    numbered = chain.from_iterable(zip(block.lines, block.rows, strict=True) for block in blocks)
    rows = ((line, cells) for line, row in numbered if any(cells := list(map(str.strip, row))))
    top = list(islice(rows, SAMPLE_ROWS))
    name, label, index = find_columns(top, request)
    header, top = ([], top) if index is None else (top[index][1], top[index + 1 :])
    if not top:
        raise DataError(f"{request.name} has a header ({', '.join(header)}) and no rows below it.")
    lists: dict[str, list[str]] = {}
    width, last = len(header) or 2, max(name, label)
    for line, row in chain(top, rows):
        if any(row[width:]):
            raise DataError(
                f"{request.name}, line {line}: {len(row)} cells, where {width} are expected. Put double quotes around "
                "a name that holds the separator. A table with more columns needs a header with name and label."
            )
        if len(row) <= last or not row[name] or not row[label]:
            raise DataError(f"{request.name}, line {line}: a name or its label is missing. Add it, or remove the line.")
        if row != header:
            lists.setdefault(row[label], []).append(row[name])
    return lists


def read_column(lines: list[str], request: Request) -> list[str]:
    """The names in a CSV or TSV file of one column, which may have quotes and a header."""
    cells = filter(None, (line.strip().rstrip(",;") for line in lines))
    names = [quoted[1].replace('""', '"') if (quoted := QUOTED.fullmatch(cell)) else cell for cell in cells]
    headed = bool(names) and fold(names[0]) in NAME_COLUMNS
    if headed:
        request.listener.report(f"{request.name}: {names[0]} is taken as a header.")
    if len(names) == headed:
        raise DataError(f"{request.name} has {'a header and ' * headed}no names.")
    return names[headed:]


def read_file(path: str, label: str | None, encoding: str, listener: Listener) -> dict[str, list[str]]:
    name, (extension, compression) = display_name(path), extensions(path)
    kind = EXTENSIONS.get(extension)
    with open_bytes(path) as stream:
        if kind not in (None, "csv", "tsv"):
            raise DataError(f"{name} is {kind}, but names are read from text, CSV or TSV. Save it as one of those.")
        lines = list(chain.from_iterable(line_blocks(stream, name, encoding)))
    head = list(islice((line for line in lines if line.strip()), SAMPLE_ROWS))
    if not head:
        raise DataError(f"{name} is empty.")
    request = Request(name, ReadOptions(text_column=[*NAME_COLUMNS, *LABEL_COLUMNS]), listener, labelled=True)
    dialect = find_dialect(head, request, tabs=kind == "tsv")
    if is_table(dialect, kind):
        if label is None:
            return read_table(lines, dialect, request)
        if kind or dialect.separator == "\t":
            raise DataError(
                f"{name} has several columns, where a name a line is expected for {label}. Keep only the names, or "
                "give a table of names and labels with no label of its own."
            )
    if label is None and path == "-":
        raise OptionError("The names on standard input have no label. Give one, as in PERSON=-.")
    label = label or os.path.basename(path)[: -len(extension + compression) or None]
    return {label: read_column(lines, request) if kind else list(filter(None, map(str.strip, lines)))}


def given_names(label: str, source: Any) -> list[str]:
    if not isinstance(source, Iterable):
        raise OptionError(f"The names for {label} can't be {source!r:.60}. Give a list of names, or a file.")
    names = list(source)
    for number, name in enumerate(names, 1):
        if not isinstance(name, str):
            raise DataError(f"Name {number:,} of the list {label} is {name!r:.60}. Give only strings.")
    names = list(filter(None, map(str.strip, names)))
    if not names:
        raise DataError(f"The list {label} has no names. Add some, or leave it out.")
    return names


def read_name_lists(sources: Sources, encoding: str, listener: Listener) -> dict[str, list[str]]:
    """Each label's names, with the labels in the order given. Sources with the same label add up.

    A source is a list whose label is the file's stem, `LABEL=path`, a table of names and labels, or a folder of files.
    A dict gives each label its names or a path.
    """
    check_encoding(encoding)
    lists: dict[str, list[str]] = {}
    for label, source in labelled_sources(sources):
        if label and not is_path(source):
            lists.setdefault(label, []).extend(given_names(label, source))
            continue
        if isinstance(sources, Mapping) and source != "-" and not os.path.exists(source):
            raise DataError(f"The file {source!s:.200} for {label} doesn't exist. If it is a name, put it in a list.")
        paths = files_at(source)
        if not paths:
            raise DataError(f"{source} is an empty folder: there are no lists of names to read.")
        for path in paths:
            for found, names in read_file(path, label, encoding, listener).items():
                lists.setdefault(clean_label(found), []).extend(names)
    return lists
