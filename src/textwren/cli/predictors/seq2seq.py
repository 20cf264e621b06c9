"""`textwren predict` for a sequence-to-sequence model: texts, graphs' sentences or images in; lines or fields out."""

import argparse
import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from textwren.cli.console import Console
from textwren.cli.reading import reading_options
from textwren.cli.records import Record, open_results
from textwren.errors import DataError, OptionError
from textwren.formats.captions import looks_like_coco, read_coco
from textwren.formats.corpus import is_plain
from textwren.formats.detect import EXTENSIONS
from textwren.formats.graphs import graph_block, looks_like_penman, read_graphs
from textwren.formats.parallel import PICTURE_ENDINGS, open_sources
from textwren.formats.streams import extensions, is_special, writing
from textwren.options.declare import checked
from textwren.options.reading import SourceReadOptions
from textwren.tasks.parallel import picture_paths
from textwren.tasks.seq2seq import overlong_notice, truncation_notice
from textwren.text.linear_graphs import restored


class _Batch(NamedTuple):
    sources: list[str]
    records: list[Record]


def _pictures(path: str) -> list[str] | None:
    """The images that a path stands for, unless it is a list or a table of them."""
    if os.path.isdir(path):
        found = sorted(os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        if not (found := [name for name in found if name.lower().endswith(PICTURE_ENDINGS)]):
            raise DataError(f"{path} has no images.")
        return found
    return [path] if path.lower().endswith(PICTURE_ENDINGS) else None


def _sentences(batches: Iterable[_Batch], name: str) -> Iterator[_Batch]:
    """Lines as they are or, if they turn out to be PENMAN, the sentences of its graphs."""
    batches = iter(batches)
    first = list(islice(batches, 1))
    if not first or not looks_like_penman(first[0].sources[:1000]):
        yield from chain(first, batches)
        return
    graphs = read_graphs(chain.from_iterable(batch.sources for batch in chain(first, batches)), name)
    while run := list(islice(graphs, 1000)):
        yield _Batch(
            [each.sentence for each in run], [{"text": each.sentence, "comments": each.comments} for each in run]
        )


def _batches(arguments: argparse.Namespace, model: Any, console: Console) -> Iterator[_Batch]:
    options, path = checked(SourceReadOptions, reading_options(arguments, model)), arguments.input or "-"
    if model.reads_ == "vectors":
        raise OptionError("This model reads matrices of vectors, which only Python can give it.")
    if options.images and model.reads_ != "images":
        raise OptionError("--images is for a model that writes captions. Leave it out.")
    field, is_pictures = ("image", True) if model.reads_ == "images" else ("text", False)
    if given := arguments.text or (is_pictures and _pictures(path)):
        sources = picture_paths(given, path, options.images) if options.images and arguments.text else given
        yield _Batch(sources, [{field: each} for each in given])
    elif is_pictures and os.path.isfile(path) and looks_like_coco(path):
        names = list(dict.fromkeys(name for name, _ in read_coco(path, options.encoding)))
        yield _Batch(picture_paths(names, path, options.images), [{field: name} for name in names])
    else:
        with open_sources(path, options, console, model.columns_) as reader:
            batches: Iterable[_Batch] = (
                _Batch(list(map(" ".join, zip(*each.fields, strict=True))), each.records) for each in reader
            )
            if is_pictures:
                batches = (each._replace(sources=picture_paths(each.sources, path, options.images)) for each in batches)
            yield from (
                _sentences(batches, reader.table.name)
                if model.writes_ == "graphs" and reader.table.layout and is_plain(path, options)
                else batches
            )


@contextlib.contextmanager
def _output(
    arguments: argparse.Namespace, model: Any, console: Console
) -> Iterator[Callable[[_Batch, list[Record]], object]]:
    """A name that asks for no table gets a line for each output, or PENMAN."""
    path = arguments.output
    if path in (None, "-") or is_special(path) or extensions(path)[0] in EXTENSIONS:
        with open_results(path, console) as write:
            yield lambda batch, results: write(batch.records, results)
        return
    if arguments.top:
        raise OptionError("A plain file holds one output for each source. Write .jsonl, or leave --top out.")

    def entry(source: str, record: Record, result: Record) -> str:
        if model.writes_ == "graphs":
            comments = record.get("comments") if isinstance(record.get("comments"), list) else []
            return graph_block(comments or [], source, result["output"] or restored(""))
        return (result["output"] or "") + "\n"

    with writing(path) as stream:
        yield lambda batch, results: stream.write(
            "".join(map(entry, *batch, results)).encode(errors="backslashreplace")
        )


def predict(arguments: argparse.Namespace, model: Any, options: dict[str, Any], console: Console) -> Generator[int]:
    marked: dict[str, list[str]] = {"truncated": [], "too_long": []}
    done = 0
    with _output(arguments, model, console) as write:
        for batch in _batches(arguments, model, console):
            write(batch, results := model.results(batch.sources, **options))
            for name, places in marked.items():
                places += [f"input {at}" for at, result in enumerate(results, done + 1) if result.get(name)]
            done += len(results)
            yield len(results)
    if marked["truncated"]:
        console.notice(truncation_notice(marked["truncated"]))
    if marked["too_long"]:
        console.notice(f"{overlong_notice(marked['too_long'])} They have no output: split them into sentences.")
