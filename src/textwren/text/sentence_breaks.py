"""Where sentences end. In doubt they don't: a missed break costs far less than one inside a name."""

from typing import Any

import numpy as np

from textwren.data import Texts, frozen, offsets_of, ranges
from textwren.kernel.compile import helper, kernel
from textwren.text.atoms import chain, chained, checked, count_characters, first_point, occurrences, row_of
from textwren.text.characters import DIGIT, KIND_BITS, SYMBOL, UPPER
from textwren.text.tokenizer import Tokenizer, Tokens, read_character
from textwren.text.words import Sentences

MAX_WORDS = 1000
HELD, TIGHT, SPACED, PAUSE, LINE, BREAK = range(6)
"""The strengths of the gap before an atom, from one where no sentence may end to one where it does."""

_STOP, _WIDE_STOP, _CLOSER, _QUOTE, _COMMA, _SMALL = range(1, 7)
_ROLES = np.zeros(0x10000, np.uint8)
for _role, _characters in {
    _STOP: ".!?…‼⁇⁈⁉।॥؟۔։።\uff0e",
    _WIDE_STOP: "。｡\uff01\uff1f",  # these need no space after them
    _CLOSER: ")]}”\u2019」』》〉】\uff09",
    _QUOTE: "\"'“\u2018«»\u2039\u203a",  # these open in one language and close in another
    _COMMA: ",;:،؛、\uff0c\uff1b\uff1a",
    # The tokenizer's kind `LOWER` includes the scripts that have no capitals.
    _SMALL: filter(str.islower, map(chr, [*range(0x590), *range(0x1E00, 0x2000)])),
}.items():
    _ROLES[list(map(ord, _characters))] = _role
_ZERO, _SHORT_NUMBER = np.uint64(0), np.uint64(1)


@helper
def _role_at(buffer: np.ndarray, position: int) -> Any:
    return _ROLES[min(first_point(buffer, position), 0xFFFF)]


@helper
def _kind_at(buffer: np.ndarray, table: np.ndarray, position: int) -> Any:
    return np.int64(table[first_point(buffer, position)] & KIND_BITS)


@helper
def _count_lines(buffer: np.ndarray, position: int, end: int) -> int:
    lines = 0
    while position < end:
        point, position = read_character(buffer, position)
        if point == 13:
            lines += buffer[position] != 10
        else:
            lines += (point in (10, 0x85, 0x2028)) + 2 * (point in (0x1F, 0x2029))
    return lines


@helper
def _is_abbreviation(buffer: np.ndarray, table: np.ndarray, start: int, end: int) -> Any:
    """A letter, or a capital and a small letter."""
    after, capital = read_character(buffer, start)[1], _kind_at(buffer, table, start) == UPPER
    if after == end:
        return capital or _role_at(buffer, start) == _SMALL
    point, last = read_character(buffer, after)
    accent = np.int64(table[point] & KIND_BITS) < SYMBOL
    return capital and last == end and (accent or _role_at(buffer, after) == _SMALL)


@helper
def _stop_key(buffer: np.ndarray, table: np.ndarray, atoms: Tokens, atom: int) -> Any:
    """The key of a stop and the atom before it. All numbers of one or two digits count as the same."""
    start, end = atoms.starts[atom - 1], atoms.ends[atom - 1]
    number = _kind_at(buffer, table, start) == DIGIT and count_characters(buffer, start, end) <= 2
    return chain(_SHORT_NUMBER if number else atoms.hashes[atom - 1], atoms.hashes[atom])


@kernel
def _measure(buffer: Any, atoms: Tokens, table: Any, keeps: Any, gaps: Any, stops: Any) -> None:
    """Find each gap's strength. Where one could end a sentence, `stops` gets the key of the stop before it."""
    starts, ends = atoms.starts, atoms.ends
    for text in range(len(atoms.offsets) - 1):
        first, last = atoms.offsets[text], atoms.offsets[text + 1] - 1
        stop, wide, short, role = (
            _ZERO,
            False,
            False,
            np.int64(0),
        )  # `stop` stays set over further stops and closing marks
        for atom in range(first, last + 1):
            start, end = starts[atom], ends[atom]
            before, role = role, np.int64(_role_at(buffer, start))
            spaced = atom > first and ends[atom - 1] < start
            lines = _count_lines(buffer, ends[atom - 1], start) if spaced else 0
            gap = PAUSE if before == _COMMA and spaced else TIGHT + spaced
            if lines > 1:
                gap, stop = BREAK, _ZERO
            elif role in (_STOP, _WIDE_STOP) and atom > first:
                wide, short = role == _WIDE_STOP or (wide and stop != _ZERO), False
                if not stop:
                    stop = _stop_key(buffer, table, atoms, atom)
                    dot = buffer[start] == ord(".") and not spaced
                    short = dot and _is_abbreviation(buffer, table, starts[atom - 1], start)
            elif stop:
                leads = atom < last and end == starts[atom + 1] and _kind_at(buffer, table, end) > SYMBOL
                closes = (role == _CLOSER and not (leads and spaced)) or (role == _QUOTE and not leads)
                if not closes and role != _COMMA and (wide or spaced):
                    gap, letter = PAUSE, end if leads and _kind_at(buffer, table, start) == SYMBOL else start
                    if wide or _role_at(buffer, letter) != _SMALL:
                        stops[atom] = stop
                        if not short and max(row_of(keeps, stop), row_of(keeps, chain(stop, atoms.hashes[atom]))) < 0:
                            gap = BREAK
                stop = stop if closes else _ZERO
            gaps[atom] = max(gap, LINE) if lines else gap


@kernel
def _group(texts: np.ndarray, gaps: np.ndarray, firsts: np.ndarray, offsets: np.ndarray) -> None:
    count = 0
    for text in range(len(texts) - 1):
        start, stop = texts[text], texts[text + 1]
        while start < stop:
            end = start + 1
            while end < stop and gaps[end] != BREAK and (end < start + MAX_WORDS or gaps[end] == HELD):
                end += 1
            if end > start + MAX_WORDS or (end < stop and gaps[end] != BREAK):
                strongest = HELD
                for word in range(start + MAX_WORDS, start + MAX_WORDS // 2, -1):
                    if gaps[word] > strongest:
                        end, strongest = word, gaps[word]
            count += 1
            start = offsets[count] = end
        firsts[text + 1] = count


def group(texts: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Given each text's first word and the gap before each word, each text's first sentence and each sentence's first
    word. A sentence that is too long ends at the strongest gap of its second half.
    """
    firsts, offsets = np.zeros(len(texts), np.int64), np.zeros(len(gaps) + 1, np.int64)
    _group(texts, gaps, firsts, offsets)
    return firsts, offsets[: firsts[-1] + 1]


def _spaced(sentences: Sentences) -> Texts:
    """The sentences as one text, with a space after every word."""
    words = sentences.words
    lengths = np.diff(words.offsets)[sentences.numbers] + 1
    buffer = np.append(words.buffer, np.uint8(0))[ranges(words.offsets[sentences.numbers], lengths)]
    ends = offsets_of(lengths)
    buffer[ends[1:] - 1] = ord(" ")
    return Texts(frozen(buffer), ends[sentences.offsets])


class SentenceBreaker:
    """Keeps the keys of stops that end no sentence: with the atom before, or with the atoms on both sides."""

    def __init__(self, tokenizer: Tokenizer, keeps: np.ndarray) -> None:
        self._table, self.keeps = tokenizer.table, frozen(checked(keeps, np.uint64))

    @classmethod
    def learn(cls, tokenizer: Tokenizer, sentences: Sentences, spanned: tuple[Texts, Tokens, Any]) -> "SentenceBreaker":
        """From sentences, and from texts with their atoms and whether each continues a span."""
        blank = cls(tokenizer, np.zeros(0, np.uint64))
        texts, atoms, held = spanned
        in_spans = blank._measured(texts, atoms)[1][held]

        lines = _spaced(sentences)
        atoms = tokenizer.tokenize(lines)
        inner = blank._measured(lines, atoms)[1]
        everywhere = blank._measured(lines, atoms._replace(offsets=atoms.offsets[[0, -1]]))[1]
        keys, inside = np.unique(inner, return_counts=True)
        often = keys[3 * inside >= occurrences(everywhere[everywhere > 0], keys)]
        keeps = np.concatenate([in_spans, often, chained(inner, atoms.hashes)[inner > 0]])
        return cls(tokenizer, np.unique(keeps[keeps > 0]))

    def gaps(self, texts: Texts, atoms: Tokens) -> np.ndarray:
        return self._measured(texts, atoms)[0]

    def _measured(self, texts: Texts, atoms: Tokens) -> tuple[np.ndarray, np.ndarray]:
        gaps, stops = np.empty(len(atoms.hashes), np.uint8), np.zeros(len(atoms.hashes), np.uint64)
        _measure(texts.buffer, atoms, self._table, self.keeps, gaps, stops)
        return gaps, stops
