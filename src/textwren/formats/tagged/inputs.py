"""Texts and sentences to tag."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

from textwren.data import cuts, offsets_of
from textwren.errors import DataError
from textwren.formats.detect import Lines, is_folder, open_data, read_text
from textwren.formats.streams import StrPath, extensions
from textwren.formats.table import Table
from textwren.formats.tagged.brackets import bracket_words
from textwren.formats.tagged.brat import partner
from textwren.formats.tagged.conll import conll_words
from textwren.formats.tagged.conllu import conllu_words
from textwren.formats.tagged.detect import tagged_format
from textwren.formats.tagged.objects import untagged_objects
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TaggedRequest
from textwren.formats.tagged.token_table import single_words, table_sentences
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener

BATCH_WORDS = 100_000
WORD_CHARACTERS = 6


def batches_of(path: str, data: Table | Lines, request: TaggedRequest) -> Iterable[list[Record]]:
    if isinstance(data, Lines):
        kind = tagged_format(path, data, request)
        if kind in ("conll", "conllu"):
            return (conll_words if kind == "conll" else conllu_words)(data, request)
        if kind == "brackets":
            return bracket_words(data, request.name)
        if kind == "document":
            text = "".join(chain(data.head, chain.from_iterable(data.rest)))
            return [[Record(request.name, text=text, source={"text": text})]]
        data = read_text(replace(data, kind=kind), request)
    word = single_words(data, request)
    return table_sentences(data, word, []) if word else untagged_objects(data, request)


def bounded(batches: Iterable[list[Record]], name: str) -> Iterator[list[Record]]:
    empty = True
    for batch in batches:
        sizes = [len(record.words or ()) or len(record.text or "") // WORD_CHARACTERS for record in batch]
        yield from (batch[start:end] for start, end in cuts(offsets_of(sizes), BATCH_WORDS))
        empty = False
    if empty:
        raise DataError(f"{name} has no words.")


@contextmanager
def open_untagged(
    path: StrPath, options: TaggedReadOptions, listener: Listener, remembered: dict[str, Any] | None = None
) -> Iterator[Iterator[list[Record]]]:
    """Batches of records that have `words` or else a `text`, each as soon as its lines have arrived."""
    path = os.fspath(path)
    if is_folder(path):
        options = replace(options, format=None) if options.format in ("brat", "document") else options
    elif options.format == "brat" or (extensions(path)[0] == ".ann" and not options.format):
        path, options = partner(path, ".txt"), replace(options, format="document")
    request = TaggedRequest.of(path, options, listener, remembered, labelled=False)
    with open_data(path, request) as data:
        yield bounded(batches_of(path, data, request), request.name)


def fields_of(record: Record) -> dict[str, Any]:
    """The input's own fields, to which a prediction is added in JSON."""
    if isinstance(record.source, dict):
        return record.source
    return {"text": record.text} if record.words is None else {"words": record.words}
