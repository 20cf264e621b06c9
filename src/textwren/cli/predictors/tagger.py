"""`textwren predict` for a tagger: its inputs, and highlighted text or columns as its output."""

import argparse
import contextlib
import sys
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

from textwren.cli.console import Console, printable
from textwren.cli.reading import reading_options
from textwren.cli.records import open_results
from textwren.errors import OptionError
from textwren.formats.tagged.inputs import fields_of, open_untagged
from textwren.formats.tagged.outputs import column_kind, open_columns_output
from textwren.formats.tagged.records import Record
from textwren.options.declare import checked
from textwren.options.reading import TaggedReadOptions

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


def highlighted(item: Any, spans: list[dict[str, Any]], labels: list[Any], is_plain: bool) -> Any:
    """A text or a list of words, with [entities TYPE] in brackets and colour, or with word/TAG."""
    from rich.text import Text

    pieces = item if isinstance(item, str) else [part for word in item for part in (word, " ")]
    scale = 1 if isinstance(item, str) else 2
    # Where edges meet, spans close before others open, and the inner ones close first.
    edges = [(scale * span["start"], 1, number, span) for number, span in enumerate(spans)]
    order = 1 if is_plain else -1  # the words of a multiword token share their edges
    edges += [(scale * span["end"] - scale + 1, 0, order * number, span) for number, span in enumerate(spans)]
    text, done, styles = Text(), 0, [""]
    for place, opens, _, span in sorted(edges, key=lambda edge: edge[:3]):
        text.append("\n".join(map(printable, "".join(pieces[done:place]).split("\n"))), styles[-1])
        colour, done = _COLOURS[labels.index(span["label"]) % len(_COLOURS)], place
        if is_plain:
            text.append("" if opens else f"/{printable(span['label'])}", colour)
        else:
            text.append("[" if opens else f" {printable(span['label'])}]", colour)
            styles = [*styles, f"bold {colour}"] if opens else styles[:-1]
    return text.append("\n".join(map(printable, "".join(pieces[done:]).rstrip().split("\n"))))


@contextlib.contextmanager
def open_sentences(arguments: argparse.Namespace, model: Any, console: Console) -> Iterator[Iterator[list[Record]]]:
    if arguments.text:
        yield iter([[Record("--text", text=text) for text in arguments.text]])
        return
    options = checked(TaggedReadOptions, reading_options(arguments, model))
    with open_untagged(arguments.input or "-", options, console, getattr(model, "layout_", None)) as batches:
        yield batches


def _write_columns(path: str, model: Any, kind: str, batches: Iterator[list[Record]]) -> Generator[int]:
    # Every line has a column for each layer, and the deepest entity may be the last.
    is_whole = kind == "conll" and model.kind_ == "nested entities"
    with open_columns_output(path, kind, model.layout_, model.kind_ != "tags") as writer:
        for records in [list(chain.from_iterable(batches))] if is_whole else batches:
            if kind == "conllu":
                raw = [record for record in records if record.words is None]
                for record, found in zip(raw, model.multiwords([each.text for each in raw]), strict=True):
                    record.multiwords = found
            writer.write(records, model.tagged_sentences([record.content for record in records]))
            yield len(records)


def _show(items: list[Any], results: list[dict[str, Any]], model: Any) -> None:
    from rich import get_console

    for item, result in zip(items, results, strict=True):
        get_console().print(highlighted(item, result["spans"], model.labels_, model.kind_ == "tags"), soft_wrap=True)


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    kind = arguments.output and column_kind(arguments.output)
    if kind and any(value is not None for value in options.values()):
        raise OptionError("Columns hold a tag for every word and nothing else. Write .jsonl, or leave the options out.")
    with open_sentences(arguments, model, console) as batches:
        if kind:
            yield from _write_columns(arguments.output, model, kind, batches)
            return
        with open_results(arguments.output, console) as write:
            for records in batches:
                results = model.results(items := [record.content for record in records], **options)
                if not arguments.output and sys.stdout.isatty():
                    _show(items, results, model)
                else:
                    write(list(map(fields_of, records)), results)
                yield len(records)
