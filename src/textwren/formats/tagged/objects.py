"""A sentence or a text in each row, as spaCy, Prodigy, doccano and Hugging Face data sets write them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.columns import choose_columns, listed
from textwren.formats.labels import BadCell
from textwren.formats.plurals import counted
from textwren.formats.table import SAMPLE_ROWS, Block, Table, as_text
from textwren.formats.tagged.fields import as_list, counts_tokens, is_span, layers_of, spans_of, words_of
from textwren.formats.tagged.label_studio import Rows, is_task, one_for_each_task
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TAG_NAMES, WORD_NAMES, TaggedRequest, first_named
from textwren.formats.tagged.tags import TagCleaner

DOCUMENT_NAMES = ("doc_id", "document_id", "docid", "doc_key", "doc", "article_id")
NOT_ENTITIES = ("sents", "sentences", "relations", "comments", "Comments")


def placed_rows(table: Table, block: Block) -> Rows:
    unit = "" if table.unit == "file" else f"{table.unit} "
    return [(unit + table.place(block, index), row) for index, row in enumerate(table.records(block))]


def first_values(rows: Rows) -> dict[str, Any]:
    """For each field, the first value that shows what it holds."""
    values: dict[str, Any] = {}
    for _, row in rows:
        for name, value in row.items():
            if not values.get(name) and (value or values.get(name) is None):
                values[name] = as_list(value)
    return values


def word_field(values: dict[str, Any], request: TaggedRequest) -> str | None:
    lists = [name for name, value in values.items() if isinstance(value, list) and not any(map(is_bare, value[:1]))]
    wanted = (request.known.get("word_column", ""), *WORD_NAMES, "text", "sentence")
    return request.word_column(list(values)) or (wanted[0] if wanted[0] in lists else first_named(lists, wanted))


def is_bare(token: Any) -> bool:
    """spaCy lists tokens by their offsets alone."""
    return isinstance(token, dict) and "text" not in token


def text_field(table: Table, rows: Rows, values: dict[str, Any], request: TaggedRequest) -> str:
    names = [
        name for name, value in values.items() if request.options.text_column or not isinstance(value, list | dict)
    ]
    if not names:
        raise DataError(
            f"{table.name} has no texts. Name the words, one of {listed(list(values))}, with --word-column."
        )
    sample = Block([row for _, row in rows[:SAMPLE_ROWS]], range(SAMPLE_ROWS))
    found = choose_columns(replace(table, names=names, sample=sample), replace(request, labelled=False)).text
    if len(found) > 1:
        raise OptionError("Offsets count in one text, so give --text-column only once.")
    return found[0]


def tag_fields(values: dict[str, Any], words: str | None, request: TaggedRequest) -> list[str]:
    if given := request.tag_columns(list(values), words):
        return given
    remembered = request.known.get("tag_column", []) if request.known.get("format") == "fields" else []
    if remembered and all(name in values for name in remembered):
        return remembered
    lists = {name: value for name, value in values.items() if isinstance(value, list) and name != words}
    filled = [name for name, value in lists.items() if value and (words or is_span(value[0]))]
    others = [name for name in filled if name not in (*WORD_NAMES, *NOT_ENTITIES)]
    empty = first_named([name for name, value in lists.items() if not value], TAG_NAMES)
    if found := first_named(filled, TAG_NAMES) or (others[0] if len(others) == 1 else None if others else empty):
        return [found]
    raise DataError(
        f"{request.name}: it isn't clear which field holds the tags or spans. Name one of "
        f"{listed(others or list(values))} with --tag-column. A tagger needs a list of words with a list of tags, "
        "or a text with a list of spans."
    )


def stored_names(table: Table, field: str) -> list[str] | None:
    """The names that a Hugging Face data set keeps for its numbered tags."""
    with suppress(KeyError, TypeError, ValueError, IndexError):
        feature = json.loads((table.metadata or {})[b"huggingface"])["info"]["features"][field]
        while "names" not in feature:
            feature = feature[0] if isinstance(feature, list) else feature.get("feature") or feature["label"]
        return list(feature["names"])
    return None


def count_characters(records: list[Record]) -> bool:
    """Whether spans count characters, in records that have both a text and words."""
    total = beyond = quotes = matches = 0
    for record in records:
        for (start, end, _), quote in zip(record.spans or [], record.quoted or [], strict=True):
            total, beyond = total + 1, beyond + (end > len(record.words or []))
            quotes, matches = quotes + bool(quote), matches + (quote == (record.text or "")[start:end])
    return 4 * beyond > total or 2 * matches > quotes


def read_objects(table: Table, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    rows = list(chain.from_iterable(placed_rows(table, block) for block in table.blocks))
    if not (rows := one_for_each_task(rows, request)):
        return [], {}
    values = first_values(rows)
    words = word_field(values, request)
    layers = tag_fields(values, words, request)
    first = next((values[name][0] for name in layers if values[name] and isinstance(values[name], list)), None)
    has_spans = is_span(first) or (first is None and not (words and isinstance(values[layers[0]], str)))
    if not has_spans and not words:
        raise DataError(f"{table.name} has tags, but no list of words. Name the words' field with --word-column.")
    if has_spans and words and isinstance(values[words], list) and any(isinstance(w, dict) for w in values[words]):
        words = words if counts_tokens(first) else None  # Prodigy's spans count characters, beside its tokens
    text = first_named([name for name, value in values.items() if isinstance(value, str)], ("text", "sentence"))
    if not words or request.options.text_column:
        text = text_field(table, rows, values, request)

    cleaner, document = TagCleaner(request, stored_names(table, layers[0])), first_named(list(values), DOCUMENT_NAMES)
    records, skipped = [], defaultdict(list)
    documents: dict[str, int] = {}
    for place, row in rows:
        cells = [as_list(row.get(name)) for name in layers]
        record = Record(place, text=as_text(row.get(text)) if text and text != words else None, source=row)
        try:
            record.words = words_of(row.get(words)) if words else None
            if problem := unusable(record, row, cells, has_spans):
                skipped[problem].append(place)
                continue
            if has_spans:
                found = [spans_of(cell or [], cleaner) for cell in cells]
                record.spans, record.quoted = (list(chain(*part)) for part in zip(*found, strict=True))
            else:
                record.tags = [tags for cell in cells for tags in layers_of(cell, len(record.words or []), cleaner)]
        except BadCell as error:
            raise DataError(f"{table.name}, {place}: {error}.") from None
        if document:
            key = place if row.get(document) is None else repr(row[document])
            record.document = documents.setdefault(key, len(documents))
        records.append(record)

    if has_spans and words and text and not counts_tokens(first) and count_characters(records):
        words = None
        for record in records:
            record.words = None
    for problem, places in skipped.items():
        request.listener.notice(f"{table.name}: {counted(places, 'record', problem + ', skipped')}.")
    what = "tags" if not has_spans else "spans that count words" if words else "spans"
    source = f"words from {words!r}" if words else f"text from {text!r}"
    request.listener.report(f"{table.name}: {source}, {what} from {listed(layers)}.")
    found_in = {"format": "fields", "tag_column": layers, "word_column" if words else "text_column": words or text}
    return records, found_in | cleaner.finish()


def unusable(record: Record, row: dict[str, Any], cells: list[Any], has_spans: bool) -> str | None:
    if row.get("answer") in ("reject", "ignore"):
        return "rejected or ignored in Prodigy"
    if not record.words and not (record.text or "").strip() and not any(cells):
        return "with no text"
    # Prodigy and Label Studio leave the field out where a person looked and found nothing.
    seen = has_spans and (row.get("answer") == "accept" or "annotation_id" in row)
    return "with no annotation" if not seen and all(cell in (None, "") for cell in cells) else None


def untagged_objects(table: Table, request: TaggedRequest) -> Iterator[list[Record]]:
    def inner(rows: Rows) -> Rows:
        return [(place, row["data"] if is_task(row) else row) for place, row in rows]

    sample = inner(placed_rows(table, table.sample))
    values = first_values(sample)
    words = None if table.layout else word_field(values, request)
    # A model that learned from texts gets the text, and one that learned from words gets the words.
    prefers_text = request.options.text_column or isinstance(values.get(request.known.get("text_column", "")), str)
    words = None if prefers_text and not request.options.word_column else words
    field = words or text_field(table, sample, values, request)
    if not table.layout:
        request.listener.report(f"{table.name}: {'words' if words else 'text'} from column {field!r}.")
    for block in table.blocks:
        rows, records = placed_rows(table, block), []
        for (place, row), (_, own), number in zip(rows, inner(rows), block.lines, strict=True):
            records.append(record := Record(place, number if table.unit == "file" else None, source=row))
            try:
                if words:
                    record.words = words_of(own.get(field))
                else:
                    record.text = as_text(own.get(field))
            except BadCell as error:
                raise DataError(f"{table.name}, {place}: {error}.") from None
        yield records
