"""Annotated text in any format, for training and evaluation."""

import os
from dataclasses import replace
from itertools import chain
from typing import Any

from textwren.collector import collector_paused
from textwren.errors import DataError
from textwren.formats.detect import Lines, is_folder, open_data, read_text
from textwren.formats.plurals import counted
from textwren.formats.streams import StrPath, extensions
from textwren.formats.tagged.brackets import bracket_words
from textwren.formats.tagged.brat import read_brat
from textwren.formats.tagged.conll import read_conll
from textwren.formats.tagged.conllu import read_conllu
from textwren.formats.tagged.detect import tagged_format
from textwren.formats.tagged.objects import read_objects
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TaggedRequest
from textwren.formats.tagged.token_table import read_token_table, single_words
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener


def read_any(path: str, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    brat = is_folder(path) or extensions(path)[0] == ".ann"
    if request.options.format == "brat" or (brat and not request.options.format):
        return read_brat(path, request)
    with open_data(path, request) as data:
        if isinstance(data, Lines):
            kind = tagged_format(path, data, request)
            if kind in ("conll", "conllu"):
                return (read_conll if kind == "conll" else read_conllu)(data, request)
            if kind == "brackets":
                return list(chain.from_iterable(bracket_words(data, request.name))), {}
            if kind not in ("json", "jsonl", "csv", "tsv"):
                raise DataError(
                    f"{request.name} doesn't seem to hold tagged words or spans. If it has a word and its tag on each "
                    "line, use --format conll. For brat, give the folder or the .ann file."
                )
            data = read_text(replace(data, kind=kind), request)
        word = single_words(data, request)
        return read_token_table(data, word, request) if word else read_objects(data, request)


def read_records(
    path: StrPath, options: TaggedReadOptions, listener: Listener, remembered: dict[str, Any] | None = None
) -> tuple[list[Record], dict[str, Any]]:
    """The records, and what a model should remember of the file's layout. "-" is standard input.

    Offsets are as the file gives them: `text.offsets.mend_offsets` checks them.
    """
    request = TaggedRequest.of(path, options, listener, remembered, labelled=True)
    with collector_paused():
        records, layout = read_any(os.fspath(path), request)
    if not records:
        raise DataError(f"{request.name} has no annotated sentences or texts.")
    if records[-1].document is not None:
        for record in records:  # the first document needs no mark
            record.document = record.document or 0
    missing = [record.place for record in records if record.tags for _ in range(record.tags[0].count(None))]
    if missing and len(missing) == sum(len(record.words or []) for record in records):
        raise DataError(f"{request.name} has words, but all their tags are missing. Check --tag-column.")
    if missing:
        listener.notice(f"{request.name}: {counted(missing, 'word', 'with no tag, kept as context')}.")
    return records, layout
