"""What the tokenizer knows about each character: its kind, and what it does to a word's hash.

A word's hash is `hash * STEP**power + value` for each character in turn. A letter has power 1. An accent has power 0,
so accents add up in any order, and the value of a composed letter is the sum of its parts. Capitals, ligatures and
wide forms take the power and value of their plain spelling. So all spellings of a word hash alike, and no normalised
copy of the text is ever made.
"""

import functools
import io
from pathlib import Path

import numpy as np

from textwren.data import frozen, offsets_of
from textwren.kernel.hashing import STEP, mix

SPACE, IGNORED, MARK, SYMBOL, UNSPACED, LOWER, UPPER, DIGIT = range(8)
CODE_POINTS = 0x110000
SHIPPED = Path(__file__).with_name("characters.npz")

# An entry has the kind in 3 bits, the power in the next 5, and the value above them.
KIND_BITS, POWER_SHIFT, POWER_BITS, VALUE_BITS = map(np.uint64, (7, 3, 31, 2**64 - 256))
POWERS = np.array([pow(int(STEP), power, 2**64) for power in range(32)], np.uint64)
STAND_INS = {"<unk>": "\ufdd0", "<s>": "\ufdd1", "</s>": "\ufdd2"}
"""Unicode keeps these characters for a program's own use."""
_CAPITAL = np.uint64(0x6A09E667F3BCC900)
_KINDS_BY_RULE = {
    "words": [SPACE, IGNORED, MARK, SYMBOL, UNSPACED, LOWER, UPPER, DIGIT],
    "whitespace": [SPACE, IGNORED, MARK, LOWER, LOWER, LOWER, UPPER, DIGIT],
    "characters": [SPACE, IGNORED, MARK, SYMBOL, UNSPACED, UNSPACED, UNSPACED, UNSPACED],
}


def pack_table(kinds: list[int], spellings: dict[str, str]) -> bytes:
    """The table as it is shipped and saved: every character's kind, and the plain spelling of those that have one."""
    lengths = np.zeros(CODE_POINTS, np.uint8)
    lengths[list(map(ord, spellings))] = list(map(len, spellings.values()))
    letters = np.array(list(map(ord, "".join(spellings.values()))), np.int32)
    np.savez_compressed(file := io.BytesIO(), kinds=np.array(kinds, np.uint8), lengths=lengths, letters=letters)
    return file.getvalue()


def _values() -> np.ndarray:
    values = np.arange(1, CODE_POINTS + 1, dtype=np.uint64)
    for block in values.reshape(-1, 1 << 13):  # small enough to stay in the cache
        block[:] = mix.py_func(block) & VALUE_BITS
    return values


@functools.lru_cache(4)
def exact_table(packed: bytes, rule: str) -> np.ndarray:
    """A table under which only identical spellings hash alike, as language models need.

    Its rule `whitespace` splits at ASCII white space alone, as other n-gram toolkits do. Under the other rules, each of
    `STAND_INS` is a token with the hash of the word that it stands for.
    """
    entries, kinds = _values(), np.full(CODE_POINTS, SYMBOL if rule == "characters" else LOWER, np.uint8)
    if rule == "words":
        with np.load(io.BytesIO(packed)) as table:
            kinds = np.where(table["kinds"] == IGNORED, MARK, table["kinds"]).reshape(CODE_POINTS).astype(np.uint8)
    kinds[list(b" \t\n\v\f\r\0\x1f")] = SPACE
    for word, character in STAND_INS.items() if rule != "whitespace" else ():
        entries[ord(character)] = (entries[list(word.encode())] * POWERS[: len(word)][::-1]).sum()
        kinds[ord(character)] = SYMBOL
    entries |= kinds | np.uint8(1 << 3)
    return frozen(entries)


@functools.lru_cache(4)
def expand_table(packed: bytes, rule: str, keep_case: bool) -> np.ndarray:
    """One entry for each code point."""
    with np.load(io.BytesIO(packed)) as table:
        kinds, lengths, letters = table["kinds"].reshape(CODE_POINTS), table["lengths"], table["letters"]
    entries = _values()
    entries[kinds == IGNORED] = 0
    powers = (kinds > MARK).astype(np.uint8)

    respelled = np.flatnonzero(lengths)
    starts = offsets_of(lengths[respelled])[:-1]
    values, steps = np.zeros(len(respelled), np.uint64), np.zeros(len(respelled), np.uint8)
    for position in range(lengths.max()):
        going = np.flatnonzero(lengths[respelled] > position)
        letter = letters[starts[going] + position]
        values[going] = values[going] * POWERS[powers[letter]] + entries[letter]
        steps[going] += powers[letter]
    entries[respelled], powers[respelled] = values, steps

    if keep_case:
        entries[kinds == UPPER] += _CAPITAL
    entries |= powers << 3 | np.array(_KINDS_BY_RULE[rule], np.uint8)[kinds]
    return frozen(entries)
