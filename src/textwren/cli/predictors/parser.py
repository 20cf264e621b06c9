"""`textwren predict` for a parser: trees in their own formats, drawn, or as fields."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Generator, Iterator
from typing import Any

from textwren.cli.console import Console
from textwren.cli.predictors.tagger import open_sentences
from textwren.cli.records import open_results
from textwren.errors import OptionError
from textwren.formats.plurals import counted
from textwren.formats.streams import extensions
from textwren.formats.tagged.inputs import fields_of
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.trees import open_tree_output, tree_kind
from textwren.tasks import parser
from textwren.tasks.treebank import flattened
from textwren.training.parsing import MOST_WORDS

_MOST_DRAWN = 1000
Write = Callable[[list[Record], list[Any]], object]


@contextlib.contextmanager
def _picture(path: str) -> Iterator[Write]:
    from textwren.report.trees import draw_trees

    trees: list[Any] = []

    def add(records: list[Record], found: list[Any]) -> None:
        trees.extend(flattened(found))
        if len(trees) > _MOST_DRAWN:
            raise OptionError(f"A picture holds at most {_MOST_DRAWN:,} sentences. Give fewer, or change -o.")

    yield add
    draw_trees(path, trees)


def _show(records: list[Record], found: list[Any]) -> None:
    from textwren.report.trees import tree_text

    print("".join(tree_text(tree) + "\n\n" for tree in flattened(found)), end="", flush=True)


@contextlib.contextmanager
def _output(path: str | None, kind: str, console: Console) -> Iterator[Write]:
    if tree_kind(path):
        with open_tree_output(path, kind) as write:
            yield lambda _, found: write([tree for tree in flattened(found) if tree.words])
    elif path and extensions(path)[0] == ".svg":
        with _picture(path) as add:
            yield add
    elif not path and sys.stdout.isatty():
        yield _show
    else:
        with open_results(path, console) as add_fields:
            yield lambda records, found: add_fields(list(map(fields_of, records)), list(map(parser.fields_of, found)))


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    model.results([], **options)  # which refuses the options of other tasks
    long: list[str] = []
    with open_sentences(arguments, model, console) as batches, _output(arguments.output, model.kind_, console) as write:
        for records in batches:
            found = model.predict([record.content for record in records])
            for record, each in zip(records, found, strict=True):
                long += [record.place for tree in flattened(each) if tree.too_long]
                if record.words is not None:
                    each.source = record
            write(records, found)
            yield len(records)
    if long:
        console.notice(f"{counted(long, 'sentence', f'of over {MOST_WORDS:,} words, parsed in pieces')}.")
