"""`textwren predict` for a tagger: its inputs, and highlighted text or columns as its output."""

import argparse
import contextlib
import sys
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

from textwren.cli.console import Console, printable
from textwren.cli.reading import reading_options
from textwren.cli.records import add_results, open_records
from textwren.errors import OptionError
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
    from textwren.formats.tagged.inputs import open_untagged

    options = checked(TaggedReadOptions, reading_options(arguments, model))
    with open_untagged(arguments.input or "-", options, console, getattr(model, "layout_", None)) as batches:
        yield batches


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    """Yields the size of each batch when it is written."""
    from textwren.formats.tagged.inputs import fields_of
    from textwren.formats.tagged.outputs import column_kind, open_columns_output

    kind, is_plain, names = arguments.output and column_kind(arguments.output), model.kind_ == "tags", dict[str, str]()
    if kind and any(value is not None for value in options.values()):
        raise OptionError("Columns hold a tag for every word and nothing else. Write .jsonl, or leave the options out.")
    output: Any = (
        open_columns_output(arguments.output, kind, model.layout_, not is_plain)
        if kind
        else open_records(arguments.output)
    )
    with open_sentences(arguments, model, console) as batches, output as writer:
        # Every line has a column for each layer, and the deepest entity may be the last.
        is_whole = kind == "conll" and model.kind_ == "nested entities"
        for records in [list(chain.from_iterable(batches))] if is_whole else batches:
            items = [record.content for record in records]
            if kind == "conllu":
                raw = [record for record in records if record.words is None]
                for record, found in zip(raw, model.multiwords([each.text for each in raw]), strict=True):
                    record.multiwords = found
            if kind:
                writer.write(records, model.tagged_sentences(items))
            elif not arguments.output and sys.stdout.isatty():
                from rich import get_console

                for item, result in zip(items, model.results(items, **options), strict=True):
                    get_console().print(highlighted(item, result["spans"], model.labels_, is_plain), soft_wrap=True)
            else:
                fields = list(map(fields_of, records))
                add_results(fields, model.results(items, **options), names, console)
                writer.write(fields)
            yield len(records)
