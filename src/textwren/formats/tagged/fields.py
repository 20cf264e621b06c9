"""The values of JSON and Parquet fields: lists of words, of tags and of spans."""

import ast
import json
from contextlib import suppress
from typing import Any

from textwren.formats.labels import BadCell
from textwren.formats.plurals import several
from textwren.formats.table import as_text
from textwren.formats.tagged.records import Mark
from textwren.formats.tagged.tags import TagCleaner

STARTS = ("start", "start_offset", "startOffset", "start_char", "begin", "token_start")
ENDS = ("end", "end_offset", "endOffset", "end_char", "token_end")
LABELS = ("label", "labels", "entity_type", "entity_group", "type", "tag", "entity")


def as_list(value: Any) -> Any:
    """A list from the other shapes that it is stored in. Anything else is left as it is."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):  # in a cell of a table
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        # NumPy prints arrays with no commas, and Python would join such words into one.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = ast.literal_eval(value)
            if isinstance(items, list) and (len(items) != 1 or repr(items) == value):
                return [list(item) if isinstance(item, tuple) else item for item in items]
    if isinstance(value, dict) and value and all(isinstance(each, list) for each in value.values()):
        with suppress(ValueError):  # Hugging Face stores a list of objects as an object of lists
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return value


def is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return any(key in item for key in STARTS)
    return isinstance(item, list) and len(item) > 2 and not isinstance(item[0], str)


def words_of(value: Any) -> list[str]:
    value = as_list(value)
    if value is None or isinstance(value, str):
        return (value or "").split()
    if not isinstance(value, list):
        raise BadCell("the words must be a list. Choose their field with --word-column")
    if set(map(type, value)) <= {str}:
        return value
    if any(isinstance(word, list) or (isinstance(word, dict) and "text" not in word) for word in value):
        raise BadCell("each word must be a text. Give one sentence a record, or choose a field with --word-column")
    return [as_text(word["text"] if isinstance(word, dict) else word) for word in value]


def layers_of(value: Any, count: int, cleaner: TagCleaner) -> list[list[Any]]:
    """A field has a tag for each word, or a list of such lists."""
    value = value.split() if isinstance(value, str) else value
    if not isinstance(value, list):
        raise BadCell("the tags must be a list. Choose their field with --tag-column")
    layers = value if value and all(isinstance(item, list) for item in value) else [value]
    for tags in layers:
        if len(tags) != count:
            verb = "has" if count == 1 else "have"
            raise BadCell(f"{several(count, 'words')} {verb} {several(len(tags), 'tags')}. Give each word one tag")
    return list(map(cleaner.clean, layers))


def offset(value: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and int(value) == float(value):
            return int(value)
    raise BadCell(f"a span's start and end must be whole numbers, not {value!r:.40}. Mend the span")


def first_value(item: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def counts_tokens(item: Any) -> bool:
    """Whether a span has only Prodigy's token numbers, the second of which is that of its last token."""
    return isinstance(item, dict) and item.get("token_start") is not None and first_value(item, STARTS[:-1]) is None


def spans_of(value: Any, cleaner: TagCleaner) -> tuple[list[Mark], list[str | None]]:
    """The spans, and what each says its text is."""
    if not isinstance(value, list):
        raise BadCell("the spans must be a list. Choose their field with --tag-column")
    spans, quoted = [], []
    for item in value:
        start = end = label = quote = None
        if isinstance(item, dict):
            start, end, label, quote = (first_value(item, keys) for keys in (STARTS, ENDS, LABELS, ("text",)))
        elif isinstance(item, list) and len(item) > 2:
            start, end, label = item[:3]
        labels = cleaner.clean(label if isinstance(label, list) else [label])
        if start is None or end is None or not labels or None in labels:
            raise BadCell(
                f'{item!r:.80} lacks a start, an end or a label. Write a span like {{"start": 0, "end": 3, '
                '"label": "PER"} or [0, 3, "PER"]'
            )
        for label in labels:
            spans.append((offset(start), offset(end) + counts_tokens(item), str(label)))
            quoted.append(quote if isinstance(quote, str) else None)
    return spans, quoted
