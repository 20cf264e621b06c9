"""Treebanks in and out: CoNLL-U for dependencies, and brackets for constituents."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from textwren.collector import collector_paused
from textwren.errors import DataError, OptionError
from textwren.formats.detect import Lines, is_folder, open_data
from textwren.formats.streams import StrPath, extensions, writing
from textwren.formats.tagged import brackets, conllu
from textwren.formats.tagged.outputs import multiwords_of, open_columns_output
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TaggedRequest
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener
from textwren.trees import ConstituencyTree, DependencyTree

EXTENSIONS = {DependencyTree.kind: (".conllu", ".conll", ".conllx"), ConstituencyTree.kind: brackets.EXTENSIONS}


def _name(cell: str) -> str:
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell.strip())


def _dependencies(record: Record, rows: list[list[str]]) -> DependencyTree:
    tags, cells, labels = ([_name(cell) for cell in conllu.cells(rows, column)] for column in conllu.TREE_COLUMNS)
    heads: list[Any] = [int(cell) if cell.isdecimal() and len(cell) < 10 else cell for cell in cells]
    known = [None if tag in ("", "_") else tag for tag in tags]
    return DependencyTree(record.words or [], heads, [label or "_" for label in labels], tags=known, source=record)


def read_trees(path: StrPath, options: dict[str, Any], listener: Listener) -> list[Any]:
    """The trees as the file has them, unchecked, each with its record."""
    path = os.fspath(path)
    if is_folder(path):
        raise DataError(f"{path} is a folder or an archive. Name the files of trees in it, as in FOLDER/*.conllu.")
    request = TaggedRequest.of(path, TaggedReadOptions(**options), listener, None, labelled=True)
    with open_data(path, request) as data, collector_paused():
        if not isinstance(data, Lines):
            raise DataError(f"{request.name} is a table, and a parser learns from CoNLL-U or from brackets.")
        first = next((line.strip() for line in data.head if line.strip() and line[0] not in "#*;%"), "")
        if (options["format"] or ("brackets" if first.startswith("(") else "conllu")) == "brackets":
            trees = []
            for record in chain.from_iterable(brackets.bracket_words(data, request.name)):
                tree, record.source = record.source, None
                tree.source = record
                trees.append(tree)
        elif first and "\t" not in first and not options["format"]:
            raise DataError(
                f"{request.name} starts with {first!r:.40}, which is neither CoNLL-U, with tabs between its columns, "
                "nor a tree in brackets."
            )
        else:
            trees = [_dependencies(*each) for each in chain.from_iterable(conllu.parsed(data, request.name))]
    if not trees:
        raise DataError(f"{request.name} is empty: it has no trees.")
    return trees


def _record(tree: DependencyTree) -> Record:
    if tree.source is not None:
        return tree.source
    offsets = tree.offsets or []
    places = [(start - offsets[0][0], end - offsets[0][0]) for start, end in offsets]
    return Record("", text=tree.text, multiwords=multiwords_of(tree.text or "", places))


def tree_kind(path: StrPath | None) -> str | None:
    """The kind of tree that a file's name asks for, if any."""
    return next((kind for kind, endings in EXTENSIONS.items() if path and extensions(path)[0] in endings), None)


@contextmanager
def open_tree_output(path: StrPath | None, kind: str) -> Iterator[Callable[[Sequence[Any]], object]]:
    """Gives a function that writes trees. A file appears only if the block ends without an error."""
    if tree_kind(path) not in (None, kind):
        raise OptionError(f"{path} can't hold {kind}. End the name in {EXTENSIONS[kind][0]}.")
    if kind == ConstituencyTree.kind:
        with writing(path) as stream:
            yield lambda trees: stream.write("".join(f"{tree}\n" for tree in trees).encode(errors="backslashreplace"))
        return
    with open_columns_output(path, "conllu", {"format": "conllu", "tag_column": [conllu.TREE]}) as writer:
        yield lambda trees: writer.write(
            list(map(_record, trees)),
            [[(tree.words, [tree.tags or [None] * len(tree.words), tree.heads, tree.labels])] for tree in trees],
        )
