"""The one tokenizer: from UTF-8 to each token's hash and its place in the text."""

from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.characters import (
    IGNORED,
    KIND_BITS,
    LOWER,
    POWER_BITS,
    POWER_SHIFT,
    POWERS,
    SHIPPED,
    SPACE,
    SYMBOL,
    UNSPACED,
    VALUE_BITS,
    exact_table,
    expand_table,
)

_ZERO = np.uint64(0)
# A bit for each pair of neighbouring kinds.
_JOINS = np.uint64(sum(1 << 8 * before + kind for before in range(LOWER, 8) for kind in range(LOWER, 8)))
_ENDS_TOKEN = ~_JOINS & ~np.uint64(0xFF << 8 * SPACE)


@helper
def read_character(buffer: np.ndarray, position: int) -> tuple[Any, Any]:
    """The code point that starts at a position, and the position after it."""
    lead = np.int64(buffer[position])
    if lead < 0x80:
        return lead, position + 1
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> length)
    for i in range(1, length):
        point = point << 6 | np.int64(buffer[position + i]) & 0x3F
    return point, position + length


@helper
def multiplier(entry: np.uint64) -> np.uint64:
    return POWERS[entry >> POWER_SHIFT & POWER_BITS]


@helper
def _take(entry: Any, factor: Any, position: int, after: int, state: Any, found: Any) -> Any:
    """Move past one character.

    A branch at the end of each word would be mispredicted each time. So every character writes the token in
    progress, and the end of a token only moves on to the next place.
    """
    count, value, start, before = state
    hashes, starts, ends = found
    kind = entry & KIND_BITS
    pair = before << np.uint64(3) | kind
    count += _ENDS_TOKEN >> pair & np.uint64(1)
    keep = -np.int64(_JOINS >> pair & np.uint64(1))
    value = value * (factor & np.uint64(keep)) + (entry & VALUE_BITS)
    start = position + ((start - position) & keep)
    hashes[count], starts[count], ends[count] = value, start, after
    return count, value, start, kind


@helper
def split(buffer: np.ndarray, position: int, end: int, table: np.ndarray, hashes: Any, starts: Any, ends: Any) -> Any:
    """Find one text's tokens and return their number. The arrays need a place for every byte, and one more."""
    keep_apart()
    state, found = (_ZERO, _ZERO, position, np.uint64(SPACE)), (hashes, starts, ends)
    while position < end:
        # Four characters are loaded before any is stored: a load that follows those stores has to wait for them.
        while position + 4 <= end:
            at = np.uint64(position)
            four = buffer[at], buffer[at + np.uint64(1)], buffer[at + np.uint64(2)], buffer[at + np.uint64(3)]
            if four[0] | four[1] | four[2] | four[3] >= 0x80:
                break
            for entry in (table[four[0]], table[four[1]], table[four[2]], table[four[3]]):
                state = _take(entry, STEP, position, position + 1, state, found)
                position += 1
        while position < end and buffer[np.uint64(position)] < 0x80:
            state = _take(table[buffer[np.uint64(position)]], STEP, position, position + 1, state, found)
            position += 1
        if position < end:
            point, after = read_character(buffer, position)
            entry = table[np.uint64(point)]
            count, value, start, before = state
            kind = np.int64(entry & KIND_BITS)
            if SPACE < kind < SYMBOL and before != SPACE:  # accents and invisible characters stay with their token
                hashes[count], ends[count] = value * multiplier(entry) + (entry & VALUE_BITS), after
                state = count, hashes[count], start, before
            elif kind != IGNORED:
                state = _take(entry, multiplier(entry), position, after, state, found)
            position = after
    return np.int64(state[0]) + (state[3] != SPACE)


@kernel
def _split_all(buffer: np.ndarray, offsets: np.ndarray, table: np.ndarray, found: Any) -> None:
    firsts, hashes, starts, ends = found
    for text in range(len(offsets) - 1):
        at = firsts[text]
        firsts[text + 1] = at + split(
            buffer, offsets[text], offsets[text + 1], table, hashes[at:], starts[at:], ends[at:]
        )


class Tokens(NamedTuple):
    """Text `i` has tokens `offsets[i]:offsets[i + 1]`. Starts and ends are places in the texts' buffer."""

    offsets: np.ndarray
    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class Tokenizer:
    """Under the rule `words`, a token is a run of letters and digits, one symbol, or one character of a script that
    is written without spaces. Under `whitespace` it is all that lies between spaces; under `characters`, one character.
    """

    def __init__(self, rule: str = "words", keep_case: bool = False, characters: np.ndarray | None = None) -> None:
        self.rule = rule
        self.keep_case = keep_case
        self.characters = np.fromfile(SHIPPED, np.uint8) if characters is None else characters
        self.table = self._table()

    def _table(self) -> np.ndarray:
        return expand_table(self.characters.tobytes(), self.rule, self.keep_case)

    @classmethod
    def chosen(cls, settings: dict[str, Any]) -> "Tokenizer":
        return cls(settings["tokenizer"] or "words", bool(settings["keep_case"]))

    def state(self) -> dict[str, Any]:
        return {"rule": self.rule, "keep_case": self.keep_case, "characters": self.characters}

    def tokenize(self, texts: Texts) -> Tokens:
        room = texts.size + 1
        offsets = np.zeros(len(texts) + 1, np.int64)
        found = np.empty(room, np.uint64), np.empty(room, np.int64), np.empty(room, np.int64)
        _split_all(texts.buffer, texts.offsets, self.table, (offsets, *found))
        return Tokens(offsets, *(array[: offsets[-1]] for array in found))

    def fingerprints(self, texts: Texts) -> np.ndarray:
        """A number for each text, the same for texts that have the same tokens in the same order."""
        tokens = self.tokenize(texts)
        positions = np.arange(len(tokens.hashes)) - np.repeat(tokens.offsets[:-1], np.diff(tokens.offsets))
        mixed = mix.py_func(tokens.hashes + positions.view(np.uint64))
        return np.diff(np.append(_ZERO, np.cumsum(mixed))[tokens.offsets])

    def unspaced_share(self, texts: Texts) -> float:
        """The share of characters that are tokens by themselves because their script has no spaces."""
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        return float((self.table[points] & KIND_BITS == UNSPACED).sum() / max(len(points), 1))


class ExactTokenizer(Tokenizer):
    """Tells apart all words that are spelled differently."""

    def __init__(self, rule: str = "whitespace", keep_case: bool = True, characters: np.ndarray | None = None) -> None:
        super().__init__(rule, keep_case, characters if rule == "words" else np.zeros(0, np.uint8))

    def _table(self) -> np.ndarray:
        return exact_table(self.characters.tobytes(), self.rule)
