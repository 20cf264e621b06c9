"""Finding the names of lists in sentences, however those were cut into words.

A name is known by a rolling hash over its atoms, which are the default tokenizer's tokens. A word moves that hash on by
all of its atoms at once. One table holds every prefix of every name, so a search stops as soon as no name can follow.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, frozen
from textwren.errors import DataError, OptionError
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.characters import KIND_BITS, LOWER, UPPER
from textwren.text.tokenizer import Tokenizer, read_character
from textwren.text.vocabulary import KEY_MARK, Vocabulary, check_slots, find
from textwren.text.words import Sentences

MAX_LISTS = 64
"""A set of lists is one 64-bit mask."""
MAX_ATOMS = 256
"""Bounds the search from each word, which keeps the time linear."""
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)

# Words match a name whose level of capitals is no higher than theirs.
_NO_CAPITALS, _SOME_CAPITALS, _ALL_CAPITALS = range(3)
_HAS_LOWER, _HAS_UPPER = 1, 2
_LEVELS = np.array([_NO_CAPITALS, _NO_CAPITALS, _ALL_CAPITALS, _SOME_CAPITALS])  # by those two bits
_ZERO, _ONE = np.uint64(0), np.uint64(1)


class _Hashed(NamedTuple):
    """Texts as steps of the hash: one takes `hash` to `hash * multiplier + value`."""

    atoms: np.ndarray
    values: np.ndarray
    multipliers: np.ndarray
    cases: np.ndarray


@kernel
def _compose(buffer: np.ndarray, offsets: np.ndarray, table: np.ndarray, hashes: np.ndarray, hashed: Any) -> None:
    """Fill `hashed`, and replace each atom's hash by the key of its text up to there."""
    first = 0
    for text in range(len(offsets) - 1):
        value, multiplier = _ZERO, _ONE
        for atom in range(first, first + hashed.atoms[text]):
            value, multiplier = value * STEP + mix(hashes[atom]), multiplier * STEP
            hashes[atom] = mix(value) | KEY_MARK
        first += hashed.atoms[text]
        position, case = offsets[text], 0
        while position < offsets[text + 1]:
            point, position = read_character(buffer, position)
            kind = np.int64(table[point] & KIND_BITS)
            case |= _HAS_LOWER * (kind == LOWER) | _HAS_UPPER * (kind == UPPER)
        hashed.values[text], hashed.multipliers[text], hashed.cases[text] = value, multiplier, case


def _hash(texts: Texts, tokenizer: Tokenizer) -> tuple[_Hashed, np.ndarray]:
    """The texts' steps, and the keys of all their prefixes."""
    tokens = tokenizer.tokenize(texts)
    hashed = _Hashed(np.diff(tokens.offsets), *(np.empty(len(texts), kind) for kind in ("u8", "u8", "u1")))
    _compose(frozen(texts.buffer), frozen(texts.offsets), tokenizer.table, tokens.hashes, hashed)
    return hashed, tokens.hashes


@helper
def _names_at(search: Any, start: int, stop: int, ignore_case: bool, room: Any) -> int:
    """Put the end and the lists of each name that starts at a word in `room`, shortest first, and count them."""
    slots, masks, numbers, words = search
    ends, lists, key, row = room
    value, case, count = _ZERO, 0, 0
    for position in range(start, stop):
        word = numbers[position]
        if not words.atoms[word]:  # an invisible word may lie inside a name, but not at its edge
            if position == start:
                break
            continue
        value = value * words.multipliers[word] + words.values[word]
        case |= words.cases[word]
        key[0] = mix(value) | KEY_MARK
        find(slots, key, row, np.int64(0), np.int64(1))
        if not row[0] or count == MAX_ATOMS:
            break
        ends[count], lists[count] = position + 1, masks[row[0], _ALL_CAPITALS if ignore_case else _LEVELS[case]]
        count += lists[count] != _ZERO
    return count


def _room() -> tuple[np.ndarray, ...]:
    return np.empty(MAX_ATOMS, np.int64), np.empty(MAX_ATOMS, np.uint64), np.empty(1, np.uint64), np.empty(1, np.uint32)


@kernel
def _match(search: Any, offsets: np.ndarray, ignore_case: bool, room: Any, found: np.ndarray) -> int:
    """Write a row for each match: start, end, first list, number of lists."""
    total = 0
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        while start < stop:
            count = _names_at(search, start, stop, ignore_case, room)
            if not count:
                start += 1
                continue
            end, lists = room[0][count - 1], room[1][count - 1]
            label, holders = 0, 0
            while not lists >> np.uint64(label) & _ONE:
                label += 1
            while lists:
                lists, holders = lists & lists - _ONE, holders + 1
            found[total, 0], found[total, 1], found[total, 2], found[total, 3] = start, end, label, holders
            start, total = end, total + 1
    return total


@kernel
def _mark(search: Any, offsets: np.ndarray, ignore_case: bool, room: Any, marks: np.ndarray) -> None:
    for sentence in range(len(offsets) - 1):
        for start in range(offsets[sentence], offsets[sentence + 1]):
            seen = _ZERO
            for name in range(_names_at(search, start, offsets[sentence + 1], ignore_case, room) - 1, -1, -1):
                end, lists = room[0][name], room[1][name] & ~seen
                seen |= lists
                for label in range(marks.shape[1] if lists else 0):
                    if lists >> np.uint64(label) & _ONE and marks[start, label] == OUTSIDE:
                        for position in range(start + 1, end):
                            marks[position, label] = INSIDE
                        marks[end - 1, label] = END
                        marks[start, label] = BEGIN if end > start + 1 else SINGLE


def _entries(label: str, names: Iterable[str], tokenizer: Tokenizer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys of a list's prefixes, and each name's key and level of capitals. A blank is no name."""
    if isinstance(names, str):
        raise DataError(f"The names for {label} are one string, {names!r:.60}. Give a list of names.")
    names = list(names)
    hashed, prefixes = _hash(Texts.pack(names), tokenizer)
    for index in np.flatnonzero(hashed.atoms > MAX_ATOMS)[:1]:
        raise DataError(
            f"Name {index + 1:,} of the list {label}, which starts {names[index][:40]!r}, has {hashed.atoms[index]:,} "
            f"words and symbols, and the limit is {MAX_ATOMS}. Remove it, or put each name on a line of its own."
        )
    filled = hashed.atoms > 0
    return prefixes, prefixes[np.cumsum(hashed.atoms[filled]) - 1], _LEVELS[hashed.cases[filled]]


class Gazetteer:
    """Lists of names, as hashes. A prefix's slot leads to a row of `masks`, which has for each level of capitals the
    lists where that prefix is a whole name.
    """

    def __init__(
        self, tokenizer: Tokenizer, labels: list[str], size: int, slots: np.ndarray, masks: np.ndarray
    ) -> None:
        self.tokenizer, self.labels, self._size = tokenizer, labels, size
        self._slots, self._masks = frozen(slots), frozen(masks)

    @classmethod
    def of(cls, lists: Mapping[str, Iterable[str]]) -> "Gazetteer":
        if len(lists) > MAX_LISTS:
            raise OptionError(
                f"The gazetteer has {len(lists):,} labels ({', '.join(list(lists)[:3])}, ...), and the limit is "
                f"{MAX_LISTS}. Give several lists the same label; in a table, check that the labels follow the names."
            )
        tokenizer = Tokenizer()
        entries = [_entries(label, names, tokenizer) for label, names in lists.items()]
        prefixes = np.concatenate([np.zeros(0, np.uint64), *(each for each, _, _ in entries)])
        vocabulary = Vocabulary.of(Vocabulary.of(prefixes).keys[1:])  # again, with no room kept for repeats
        masks = np.zeros((3, vocabulary.size), np.uint64)
        for label, (_, keys, levels) in enumerate(entries):
            rows = vocabulary.find(keys)
            for level, mask in enumerate(masks):
                mask[rows[levels <= level]] |= np.uint64(1 << label)
        # Few rows of masks differ, so each is stored once and the slots are pointed at it.
        shared, digests = Vocabulary(), np.zeros(vocabulary.size, np.uint64)
        for mask in masks:
            digests = mix.py_func(digests + mask + STEP)
        places = np.concatenate([shared.add(part | KEY_MARK) for part in np.array_split(digests, 64)])
        distinct = np.zeros((shared.size, 3), np.uint64)
        distinct[places] = masks.T
        places[0] = 0
        rows = vocabulary.slots.astype(np.uint32)
        slots = vocabulary.slots - rows + places[rows]
        return cls(tokenizer, list(lists), sum(len(keys) for _, keys, _ in entries), slots, distinct)

    def __len__(self) -> int:
        """The number of names that were given."""
        return self._size

    def state(self) -> dict[str, Any]:
        tables = {"slots": self._slots, "masks": self._masks}
        return {"tokenizer": self.tokenizer.state(), "labels": self.labels, "size": self._size, **tables}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Gazetteer":
        labels, size, slots, masks = list(state["labels"]), state["size"], state["slots"], state["masks"]
        if len(labels) > MAX_LISTS or not all(isinstance(label, str) for label in labels):
            raise ValueError("its gazetteer's labels are impossible")
        if masks.dtype != np.uint64 or masks.shape[1:] != (3,) or int(masks.max(initial=0)) >> len(labels):
            raise ValueError("its gazetteer points outside its labels")
        if not isinstance(size, int) or size < 0:
            raise ValueError("its gazetteer's size is impossible")
        check_slots(slots, len(masks))
        return cls(Tokenizer(**state["tokenizer"]), labels, size, slots, masks)

    def _search(self, sentences: Sentences) -> tuple[Any, np.ndarray]:
        numbers = frozen(np.ascontiguousarray(sentences.numbers, np.int32))
        words, _ = _hash(sentences.words, self.tokenizer)
        return (self._slots, self._masks, numbers, words), frozen(np.ascontiguousarray(sentences.offsets, np.int64))

    def matches(self, sentences: Sentences, ignore_case: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The leftmost-longest names: starts and ends in `sentences.numbers`, indexes into `labels`, and shares.

        A name that matches in k lists has the first one's label and the share 1/k. Unless case is ignored, a name with
        capitals needs a capital among its words, and a name all in capitals needs words all in capitals.
        """
        found = np.empty((len(sentences.numbers), 4), np.int64)
        count = _match(*self._search(sentences), bool(ignore_case), _room(), found)
        starts, ends, labels, holders = found[:count].T.copy()
        return starts, ends, labels, 1 / holders

    def marks(self, sentences: Sentences) -> np.ndarray:
        """Words x labels: where each word lies in the leftmost-longest names of each list alone, in any case."""
        marks = np.zeros((len(sentences.numbers), len(self.labels)), np.uint8)
        _mark(*self._search(sentences), True, _room(), marks)
        return marks
