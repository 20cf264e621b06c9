"""Checking the offsets of annotated spans, and moving them to the edges of words."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textwren.data import Texts, offsets_of
from textwren.errors import DataError
from textwren.formats.plurals import counted
from textwren.formats.tagged.records import Record
from textwren.progress import Listener
from textwren.text.tokenizer import Tokenizer

CAUSES = {
    "characters": "count characters",
    "utf16": "count an emoji as two, as JavaScript and Java do",
    "crlf-as-one": "count a CRLF line end as one character",
    "utf16-crlf-as-one": "count an emoji as two and a CRLF line end as one",
    "utf8": "count UTF-8 bytes",
    "lf-as-two": "count each line end as two characters, as if it were CRLF",
    "inclusive": "give a span's last place as its end, and not the one after it",
}
_FAR = 1 << 40


def same_text(found: str, quote: str | None) -> bool:
    """Tools differ in how they quote spaces and line breaks."""
    if quote is None or found == quote:
        return True
    found, quote = ("".join(unicodedata.normalize("NFC", each).replace("\\n", " ").split()) for each in (found, quote))
    return found == quote


class Reading(NamedTuple):
    """All spans under one way of counting. Places count from the start of the first text."""

    given: np.ndarray
    """A row of starts and a row of ends."""
    edges: np.ndarray
    """The same, moved to the edges of tokens."""
    outside: np.ndarray
    misquoted: np.ndarray

    @property
    def blank(self) -> np.ndarray:
        return self.edges[0] >= self.edges[1]

    @property
    def widened(self) -> np.ndarray:
        return ((self.edges[0] < self.given[0]) | (self.edges[1] > self.given[1])) & ~self.blank

    @property
    def wrong(self) -> np.ndarray:
        return self.outside | self.misquoted

    @property
    def exact(self) -> np.ndarray:
        return (self.edges == self.given).all(0) & ~self.wrong


class Spans:
    """The spans of many texts, with the texts laid end to end."""

    def __init__(self, records: Sequence[Record]) -> None:
        texts = [record.text or "" for record in records]
        self.records, self.text = records, "".join(texts)
        self.owners = np.repeat(np.arange(len(records)), [len(record.spans or []) for record in records])
        self.marks = [mark for record in records for mark in record.spans or []]
        self.quotes = [quote for record in records for quote in quotes_of(record)]
        self.offsets = np.array([[min(max(at, -1), _FAR) for at in mark[:2]] for mark in self.marks], np.int64).T
        bounds = offsets_of(list(map(len, texts)))
        self.firsts, self.lasts = bounds[self.owners], bounds[self.owners + 1]
        packed = Texts.pack(texts)
        tokens, continuing = Tokenizer().tokenize(packed), np.flatnonzero(packed.buffer & 0xC0 == 0x80)
        self.starts, self.ends = (places - np.searchsorted(continuing, places) for places in tokens[2:])

    def widths(self, unit: str) -> np.ndarray:
        """What each character counts for."""
        points = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        widths, crlf = np.ones(len(points), np.int8), np.flatnonzero((points[:-1] == 13) & (points[1:] == 10))
        for limit in (0x7F, 0x7FF, 0xFFFF) if unit == "utf8" else (0xFFFF,) if unit.startswith("utf16") else ():
            widths += points > limit
        if unit.endswith("crlf-as-one"):
            widths[crlf] = 0
        elif unit == "lf-as-two":
            widths[points == 10] = 2
            widths[crlf + 1] = 1
        return widths

    def read(self, unit: str) -> Reading:
        totals = offsets_of(self.widths(unit))
        wanted = totals[self.firsts] + self.offsets + [[0], [unit == "inclusive"]]
        given = np.clip(np.searchsorted(totals, wanted), self.firsts, self.lasts)
        outside = (totals[given] != wanted).any(0) | (wanted[0] >= wanted[1])
        starts = np.append(self.starts, _FAR)[np.searchsorted(self.ends, given[0], "right")]
        ends = np.append(0, self.ends)[np.searchsorted(self.starts, given[1])]
        pieces = zip(*given.tolist(), self.quotes, strict=True)
        quoted = [quote is None or same_text(self.text[start:end], quote) for start, end, quote in pieces]
        return Reading(given, np.stack([starts, ends]), outside, ~np.array(quoted) & ~outside)

    def likely_unit(self, reading: Reading) -> str | None:
        """Another way of counting, under which nearly all the spans that it moves fit their words."""
        best, most = None, 0
        for unit in CAUSES:
            other = self.read(unit)
            moved = (other.given != reading.given).any(0) | (other.outside != reading.outside)
            gain = int(other.exact.sum() - reading.exact.sum())
            # A span or two may end a letter early by a slip of the hand.
            enough = 3 if unit == "inclusive" and not reading.wrong.any() else 1
            fits = other.exact[moved].sum() >= 0.75 * moved.sum() and other.wrong.sum() <= reading.wrong.sum()
            if fits and gain > most and gain >= max(enough, moved.sum() / 4):
                best, most = unit, gain
        return best

    def counted(self, which: np.ndarray, problem: str) -> str:
        return counted([self.records[owner].place for owner in self.owners[which]], "span", problem)

    def example(self, reading: Reading, which: np.ndarray) -> str:
        at = int(which.argmax())
        start, end, _ = self.marks[at]
        if reading.outside[at]:
            return f"{start} to {end} is no part of a text of {self.lasts[at] - self.firsts[at]:,} characters"
        found = self.text[slice(*reading.given[:, at])]
        meant = self.quotes[at] if reading.misquoted[at] else self.text[slice(*reading.edges[:, at])]
        return f"{start} to {end} is {found!r:.60}, not {meant!r:.60}"


def quotes_of(record: Record) -> list[str | None]:
    return record.quoted or [None] * len(record.spans or [])


def check(spans: Spans, reading: Reading, unit: str | None, name: str) -> None:
    """Refuse offsets that are wrong, and those that miss words too regularly for slips of the hand."""
    wrong = reading.outside if unit == "characters" else reading.wrong
    if not wrong.any() and (unit or reading.exact.all()):
        return
    likely, missed = spans.likely_unit(reading), reading.widened
    if wrong.any():
        which, problem = wrong, "whose offsets don't match the text"
    elif likely or missed.sum() >= max(5, 0.3 * len(missed)):
        which, problem = missed if missed.any() else ~reading.exact, "whose offsets miss the edges of words"
    else:
        return
    advice = "The text may have changed since it was annotated: mend the offsets."
    if likely:
        advice = f"The offsets seem to {CAUSES[likely]}: read them so with --offsets {likely}."
    if not reading.outside.any():
        advice += " If they are right as they are, --offsets characters takes them and widens spans to whole words."
    raise DataError(f"{name}: {spans.counted(which, problem)}; {spans.example(reading, which)}. {advice}")


def mend_characters(records: Sequence[Record], unit: str | None, name: str, listener: Listener) -> None:
    spans = Spans(records)
    reading = spans.read(unit or "characters")
    check(spans, reading, unit, name)
    blank, widened = reading.blank, reading.widened
    changes = {
        "kept although the file quotes another text": reading.misquoted,
        "trimmed of spaces": (reading.edges != reading.given).any(0) & ~widened & ~blank,
        "widened to whole words": widened,
        "of spaces alone, left out": blank,
    }
    for change, which in changes.items():
        if which.any():
            listener.notice(f"{name}: {spans.counted(which, change)}.")
    mended: list[list[tuple[int, int, str]]] = [[] for _ in records]
    for owner, start, end, mark in zip(
        spans.owners, *(reading.edges - spans.firsts).tolist(), spans.marks, strict=True
    ):
        if start < end:
            mended[owner].append((start, end, mark[2]))
    for record, marks in zip(records, mended, strict=True):
        record.spans, record.quoted = marks, None


def misfits(records: Sequence[Record], more: int, trusted: bool) -> list[str]:
    """The places of the spans over words that are wrong, when `more` is added to each end."""
    return [
        record.place
        for record in records
        for (start, end, _), quote in zip(record.spans or [], quotes_of(record), strict=True)
        if not 0 <= start < end + more <= len(words := record.words or [])
        or not (trusted or same_text("".join(words[start : end + more]), quote))
    ]


def mend_words(records: Sequence[Record], unit: str | None, name: str) -> None:
    more = int(unit == "inclusive")
    if places := misfits(records, more, unit == "characters"):
        advice = "A span over words has the number of its first word, from 0, and that of the word after its last."
        if not misfits(records, 1, False):
            advice = f"The offsets seem to {CAUSES['inclusive']}: read them so with --offsets inclusive."
        raise DataError(f"{name}: {counted(places, 'span', 'whose offsets miss the words')}. {advice}")
    for record in records:
        record.spans, record.quoted = [(start, end + more, label) for start, end, label in record.spans or []], None


def mend_offsets(records: Sequence[Record], unit: str | None, name: str, listener: Listener) -> None:
    """Change the records so that each span of a text counts characters, and starts and ends at a token's edge.

    `unit` is the `offsets` option. Spans that count words are only checked.
    """
    mend_words([record for record in records if record.spans and record.words is not None], unit, name)
    if texts := [record for record in records if record.spans and record.words is None]:
        mend_characters(texts, unit, name, listener)
