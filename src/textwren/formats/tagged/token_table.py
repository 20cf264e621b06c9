"""A table with a word in each row. A column of sentence ids, or else an empty row, shows where sentences end."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from textwren.errors import DataError
from textwren.formats.columns import listed
from textwren.formats.labels import BadCell
from textwren.formats.table import Table, as_text
from textwren.formats.tagged.fields import as_list
from textwren.formats.tagged.objects import DOCUMENT_NAMES
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TAG_NAMES, WORD_NAMES, TaggedRequest, first_named
from textwren.formats.tagged.tags import TagCleaner

SENTENCE_NAMES = (
    *("sentence_id", "sent_id", "sentence_#", "sentence#", "sentence_idx", "sentence_no", "sentence_number"),
    *("sentence", "sent"),
)


def single_words(table: Table, request: TaggedRequest) -> str | None:
    """The column with a word in each row, if the table is of that kind."""
    if table.layout or request.options.text_column or ("text" in table.names and not request.options.word_column):
        return None
    name = request.word_column(table.names) or first_named(table.names, WORD_NAMES)
    if not name and not table.headed and request.labelled:
        name = table.names[0]
    if not name:
        return None
    cells = list(map(as_list, table.column(table.sample, name)))
    several = sum(isinstance(cell, list) or " " in str(cell).strip() for cell in cells)
    return name if 2 * several < len(cells) else None


def table_sentences(table: Table, word: str, layers: list[str]) -> Iterator[list[Record]]:
    keys = [first_named(table.names, names) for names in (DOCUMENT_NAMES, SENTENCE_NAMES)]
    documents: dict[str, int] = {}
    held: list[Record] = []
    words: list[str] = []
    tags: list[list[Any]] = []
    ids, last_line = ["", ""], 0
    for block in table.blocks:
        for row, line in zip(table.records(block), block.lines, strict=True):
            # An id may be written only in a sentence's first row.
            own = [as_text(row.get(key or "")).strip() or before for key, before in zip(keys, ids, strict=True)]
            if not held or own != ids or (not keys[1] and line > last_line + 1):
                words, tags = [], [[] for _ in layers]
                document = documents.setdefault(own[0], len(documents)) if keys[0] else None
                held.append(Record(f"{table.unit} {line}", document, words, tags or None))
            ids, last_line = own, line
            words.append(as_text(row.get(word)).strip(" "))
            for layer, name in zip(tags, layers, strict=True):
                layer.append(row.get(name))
        if held[:-1]:
            yield held[:-1]
        held = held[-1:]
    yield held


def read_token_table(table: Table, word: str, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    others = [name for name in table.names if name != word and not first_named([name], SENTENCE_NAMES + DOCUMENT_NAMES)]
    if not others:
        raise DataError(f"{table.name} has words and no tags. Add a column of tags.")
    remembered = [name for name in request.known.get("tag_column", []) if name in others and table.headed]
    layers = request.tag_columns(table.names, word) or remembered or [first_named(others, TAG_NAMES) or others[-1]]
    records, cleaner = list(chain.from_iterable(table_sentences(table, word, layers))), TagCleaner(request)
    for record in records:
        try:
            record.tags = list(map(cleaner.clean, record.tags or []))
        except BadCell as error:
            raise DataError(f"{table.name}, the sentence at {record.place}: {error}.") from None
    if len(records) == 1 and len(records[0].words or []) > 200:
        request.listener.notice(f"{table.name} is read as one sentence. Add a column named sentence_id, or empty rows.")
    request.listener.report(f"{table.name}: a word a row; words from {word!r}, tags from {listed(layers)}.")
    return records, {"format": "table", "word_column": word, "tag_column": layers} | cleaner.finish()
