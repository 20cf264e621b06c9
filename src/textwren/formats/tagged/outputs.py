"""Predictions out, as CoNLL or CoNLL-U."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, BinaryIO

from textwren.formats.streams import StrPath, extensions, is_special, writing
from textwren.formats.tagged.conll import marks_extended, new_conll, with_columns
from textwren.formats.tagged.conllu import new_conllu, with_tags
from textwren.formats.tagged.records import Mark, Record
from textwren.formats.tagged.sentences import DOCUMENT_START, Sentence

Tagged = tuple[list[str], list[list[Any]]]
"""A sentence's words, and a list of tags for each layer."""
EXTENSIONS = {".conllu": "conllu", **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll")}
GAP = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*")


def column_kind(path: StrPath | None) -> str | None:
    """The format that a name asks for, if it is "conll" or "conllu"."""
    return None if path is None else EXTENSIONS.get(extensions(path)[0])


def joins(text: str, words: list[str], position: int) -> tuple[list[bool], int]:
    """Whether each word, looked for from a position on, has no space after it; and where the last ends."""
    joined = []
    for word in words:
        gap = GAP.match(text, position)
        start = position if text.startswith(word, position) or not gap else gap.end()
        found = text.startswith(word, start)
        position = start + len(word) if found else position
        joined.append(found and position < len(text) and not text[position].isspace())
    return joined, position


def multiwords_of(text: str, places: Iterable[tuple[int, int]]) -> list[Mark]:
    """The runs of words that share their start and end in a text, and so were written as one token."""
    found, at = [], 0
    for (start, end), run in groupby(places):
        if (count := len(list(run))) > 1:
            found.append((at, at + count, text[start:end]))
        at += count
    return found


def tokens_of(words: list[str], first: int, multiwords: dict[int, Mark]) -> Iterator[Mark]:
    """A sentence's words as they were written. `multiwords` count a whole text's words, and it starts at `first`."""
    at = 0
    while at < len(words):
        start, end, form = multiwords.get(first + at, (0, 1, words[at]))
        yield at, at + end - start, form
        at += end - start


@dataclass
class ColumnWriter:
    stream: BinaryIO
    kind: str
    column: str
    """Where CoNLL-U takes the tags."""
    flush: bool
    depth: int = 1
    count: int = 0
    document: int | None = None
    last: Sentence | None = None

    def write(self, records: Sequence[Record], sentences: Sequence[Sequence[Tagged]]) -> None:
        """`sentences` has, for each record, its one sentence or all those of its text."""
        self.depth = max([self.depth, *(len(layers) for each in sentences for _, layers in each)])
        parts: list[str] = []
        for record, each in zip(records, sentences, strict=True):
            even = [(words, layers + [["O"] * len(words)] * (self.depth - len(layers))) for words, layers in each]
            if isinstance(source := record.source, Sentence) and source.kind == self.kind:
                self.last, layers = source, even[0][1]
                conll = self.kind == "conll"
                parts.append(with_columns(source, layers) if conll else with_tags(source, self.column, layers))
            else:
                parts += self.afresh(record, [pair for pair in even if pair[0]])
        self.put("".join(parts))

    def afresh(self, record: Record, sentences: list[Tagged]) -> Iterator[str]:
        if sentences and record.document not in (None, self.document):
            self.document = record.document
            yield new_conll([DOCUMENT_START], [["O"]] * self.depth) if self.kind == "conll" else "# newdoc\n"
        position, first, multiwords = 0, 0, {mark[0]: mark for mark in record.multiwords}
        for words, layers in sentences:
            self.count += 1
            if self.kind == "conll":
                yield new_conll(words, layers)
            else:
                tokens, first = list(tokens_of(words, first, multiwords)), first + len(words)
                joined, position = joins(record.text or "", [form for _, _, form in tokens], position)
                yield new_conllu(self.count, words, tokens, joined, self.column, layers)

    def put(self, text: str) -> None:
        self.stream.write(text.encode(errors="backslashreplace"))
        if self.flush:
            self.stream.flush()

    def finish(self) -> None:
        if self.last:
            self.put(marks_extended(self.last.tail, self.last.separator, self.depth))


@contextmanager
def open_columns_output(
    path: StrPath | None, kind: str, remembered: dict[str, Any] | None, entities: bool = False
) -> Iterator[ColumnWriter]:
    """None or "-" is standard output. A file appears only if the block ends without an error."""
    known = remembered or {}
    column = known["tag_column"][0] if known.get("format") == "conllu" else "ner" if entities else "upos"
    with writing(path) as stream:
        yield (writer := ColumnWriter(stream, kind, column, flush=path is None or path == "-" or is_special(path)))
        writer.finish()
