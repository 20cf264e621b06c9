"""A tagger's annotated data, from a file or from Python."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from textwren.data import is_missing
from textwren.errors import DataError
from textwren.formats.plurals import several, some
from textwren.formats.streams import StrPath, display_name
from textwren.formats.tagged.records import Mark, Record
from textwren.options.declare import checked
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_list, check_paired
from textwren.text.offsets import mend_offsets

_IGNORED = -100
"""Hugging Face's mark for a word with no tag."""


@dataclass
class Tagged:
    """Annotated sentences or texts, which `Tagger` takes in place of two lists."""

    records: list[Record]
    name: str = "The data"
    layout: dict[str, Any] = field(default_factory=dict)
    """Where the file has its tags."""
    columns: None = None

    def __len__(self) -> int:
        return len(self.records)

    @property
    def unit(self) -> str:
        return "sentences" if all(record.words is not None for record in self.records) else "texts"

    def refusal(self, records: Any, message: str) -> DataError:
        """An error that names the first of some records, given by number."""
        places = list(dict.fromkeys(self.records[number].place for number in records))
        return DataError(f"{self.name}, {some(places)}: {message}")


def read_tagged(path: StrPath, *, listener: Listener | None = None, remembered: Any = None, **options: Any) -> Tagged:
    """Read CoNLL, CoNLL-U, spans in JSON, or brat. The options are those of the command line, such as `tag_column`."""
    from textwren.formats.tagged.reading import read_records

    listener, reading = listener or Listener(), checked(TaggedReadOptions, options)
    records, layout = read_records(path, reading, listener, remembered)
    mend_offsets(records, reading.offsets, display_name(path), listener)
    return Tagged(records, display_name(path), layout)


def _mark(span: Any, place: str) -> Mark:
    try:
        if isinstance(span, Mapping):
            span = span["start"], span["end"], span["label"]
        start, end, label = (span.start, span.end, span.label) if hasattr(span, "label") else span
        start, end = start.__index__(), end.__index__()
    except (TypeError, ValueError, KeyError, AttributeError):
        raise DataError(
            f"In {place}, {span!r:.60} isn't a span. A string takes a list of (start, end, label); "
            "to give a tag for each word, give the sentence as a list of words."
        ) from None
    if is_missing(label) or not str(label).strip():
        raise DataError(f"In {place}, the span from {start} to {end} has no label. Give it one.")
    return start, end, str(label).strip()


@functools.lru_cache(4096, typed=True)
def _tag(tag: Any) -> Any:
    tag = tag.item() if hasattr(tag, "item") else tag
    if isinstance(tag, str):
        return tag.strip() or None
    if is_missing(tag) or tag == _IGNORED:
        return None
    if not isinstance(tag, int | float):
        raise TypeError
    return tag


def _record(number: int, item: Any, marks: Any) -> Record:
    place = f"item {number}"
    marks = as_list(
        marks["entities"] if isinstance(marks, Mapping) and "entities" in marks else marks, f"tags of {place}"
    )
    if isinstance(item, str):
        return Record(place, text=item, spans=[_mark(each, place) for each in marks])
    words = as_list(item, f"words of {place}")
    if not all(isinstance(word, str) for word in words):
        raise DataError(f"In {place}, a word isn't a string.")
    if not marks or isinstance(marks[0], tuple | list | Mapping):
        return Record(place, words=words, spans=[_mark(each, place) for each in marks])
    if len(marks) != len(words):
        found = f"{several(len(words), 'words')} and {several(len(marks), 'tags')}"
        raise DataError(f"In {place}, the sentence has {found}. Give a tag for each word.")
    try:
        return Record(place, words=words, tags=[list(map(_tag, marks))])
    except (TypeError, ValueError):
        raise DataError(f"In {place}, a tag is neither a string nor a number. Give one tag for each word.") from None


def as_tagged(items: Any, marks: Any, listener: Listener, remembered: Any = None, name: str = "The data") -> Tagged:
    """From lists of words with their tags or spans, from texts with their spans, or from a path."""
    if isinstance(items, Tagged | os.PathLike) and marks is None:
        return items if isinstance(items, Tagged) else read_tagged(items, listener=listener, remembered=remembered)
    if marks is None:
        raise DataError("Give sentences and their tags, texts and their spans, or a file's Path.")
    items, marks = as_list(items, "sentences"), as_list(marks, "tags")
    check_paired(len(items), "sentences", len(marks), "lists of tags")
    records = list(map(_record, range(len(items)), items, marks))
    mend_offsets(records, None, name, listener)
    return Tagged(records, name)
