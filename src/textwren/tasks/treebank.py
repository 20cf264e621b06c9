"""A parser's trees, from files or from Python, and back into files."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from textwren.errors import DataError
from textwren.formats.streams import StrPath, display_name
from textwren.formats.tagged.records import Record
from textwren.options.declare import settle
from textwren.options.reading import TreebankReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_list, check_paired
from textwren.tasks.tagged import Tagged
from textwren.trees import ConstituencyTree, DependencyTree, Tree


@dataclass
class Treebank(Tagged):
    """Trees of one kind, all well formed. `Parser` takes one to learn from, to score, or to parse afresh."""

    trees: list[Any] = field(default_factory=list)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.trees)

    def __getitem__(self, which: Any) -> Any:
        return self.trees[which]


def _checked(trees: list[Any], name: str, places: list[str]) -> Treebank:
    if not trees:
        raise DataError(f"{name} has no trees.")
    for tree, place in zip(trees, places, strict=True):
        if tree.kind != trees[0].kind:
            raise DataError(f"{name}, {place}: a tree of {tree.kind} follows {trees[0].kind}. Give one kind.")
    if faults := [f"{place}: {fault}" for tree, place in zip(trees, places, strict=True) if (fault := tree.fault())]:
        more = f"; and {len(faults) - 5:,} more" if len(faults) > 5 else ""
        raise DataError(f"{name} has malformed trees. Mend or remove the sentence at {'; '.join(faults[:5])}{more}.")
    records = [
        Record(place, given.document, list(tree.words), multiwords=given.multiwords)
        for tree, place in zip(trees, places, strict=True)
        for given in [tree.source or Record(place)]
    ]
    return Treebank(records, name, trees=trees)


def read_treebank(*paths: StrPath, listener: Listener | None = None, **options: Any) -> Treebank:
    """Read CoNLL-U or Penn-style brackets. The options are `format` and `encoding`."""
    from textwren.formats.tagged.trees import read_trees

    reading, trees, places = settle(TreebankReadOptions(**options)), [], []
    for path in paths:
        found = read_trees(path, reading, listener or Listener())
        trees += found
        places += [tree.source.place + f" of {display_name(path)}" * (len(paths) > 1) for tree in found]
    return _checked(trees, display_name(paths[0]) if len(paths) == 1 else "The treebank", places)


def write_trees(path: StrPath, trees: Any) -> None:
    """Write CoNLL-U or brackets. Where a tree's words came from CoNLL-U, all that isn't predicted stays as it was."""
    from textwren.formats.tagged.trees import open_tree_output

    checked = as_treebank(flattened(trees), None, Listener()).trees
    with open_tree_output(path, checked[0].kind) as write:
        write(checked)


def flattened(trees: Any) -> list[Any]:
    """One tree, a list of them, or a list for each text, as one list."""
    if isinstance(trees, Tree):
        return [trees]
    return list(chain.from_iterable(each if isinstance(each, list) else [each] for each in as_list(trees, "trees")))


def _trees(item: Any, place: str) -> list[Any]:
    if isinstance(item, DependencyTree | ConstituencyTree):
        return [item]
    if not isinstance(item, str):
        raise DataError(f"{place} is neither a tree nor its brackets. Give words with their arcs: fit(words, arcs).")
    from textwren.formats.tagged.brackets import bracket_records

    lines = io.StringIO(item, newline="").readlines()
    return [record.source for record in chain.from_iterable(bracket_records([lines], place))]


def _with_arcs(words: Any, arcs: Any, place: str) -> DependencyTree:
    try:
        rows: Any = [(head, str(label), *tag, None)[:3] for head, label, *tag in as_list(arcs, f"arcs of {place}")]
    except (TypeError, ValueError):
        raise DataError(f"In {place}, give each word a (head, label) or a (head, label, tag).") from None
    heads, labels, tags = ([row[column] for row in rows] for column in range(3))
    return DependencyTree(
        as_list(words, f"words of {place}"), heads, labels, tags=tags if len(tags) == len(words) else None
    )


def as_treebank(items: Any, arcs: Any, listener: Listener, name: str = "The data") -> Treebank:
    """From a path, from trees or their brackets, or from lists of words and lists of arcs."""
    if isinstance(items, Treebank | os.PathLike) and arcs is None:
        return items if isinstance(items, Treebank) else read_treebank(items, listener=listener)
    if isinstance(items, str):
        raise DataError("Give a list of trees, and not one string. For a file, give a Path or read_treebank(name).")
    items = as_list(items, "trees")
    if arcs is None:
        numbered = [(tree, f"item {at}") for at, item in enumerate(items) for tree in _trees(item, f"Item {at}")]
        return _checked([tree for tree, _ in numbered], name, [place for _, place in numbered])
    arcs = as_list(arcs, "arcs")
    check_paired(len(items), "sentences", len(arcs), "lists of arcs")
    places = [f"item {at}" for at in range(len(items))]
    return _checked(list(map(_with_arcs, items, arcs, places)), name, places)
