"""What a network's embedder knows of a word: its row, its affixes and shape, and its characters."""

from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts
from textwren.kernel.compile import kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.characters import KIND_BITS, LOWER, MARK, POWERS, VALUE_BITS
from textwren.text.ngrams import spell
from textwren.text.tokenizer import Tokenizer, read_character
from textwren.text.vocabulary import KEY_MARK, Vocabulary

_PREFIXES, _SUFFIXES = 3, 4
TRAITS = _PREFIXES + _SUFFIXES + 1
_PARTS = ("words", "traits", "characters")


@kernel
def _describe(buffer: np.ndarray, offsets: np.ndarray, table: np.ndarray, out: Any) -> None:
    words, traits, firsts, characters, prefixes = out
    at = 0
    for word in range(len(words)):
        position, end = offsets[word], offsets[word + 1]
        length = spell(buffer, position, end, table, prefixes)
        words[word] = mix(prefixes[length]) | KEY_MARK
        for n in range(_PREFIXES):
            traits[word, n] = mix(prefixes[min(n + 2, length)] + np.uint64(n + 1)) | KEY_MARK
        for n in range(_SUFFIXES):
            span = min(n + 2, length)
            suffix = prefixes[length] - prefixes[length - span] * POWERS[span]
            traits[word, _PREFIXES + n] = mix(suffix + np.uint64(n + 11)) | KEY_MARK
        # The shape is the kinds of the characters, with runs cut to two and symbols as they are: Xxx-dd.
        shape, last, repeats = np.uint64(21), np.uint64(0), 0
        while position < end:
            point, position = read_character(buffer, position)
            kind, value = table[point] & KIND_BITS, table[point] & VALUE_BITS
            if np.int64(kind) <= MARK and at > firsts[word]:
                characters[at - 1] += value
                continue
            characters[at] = value + kind
            at += 1
            sign = kind if np.int64(kind) >= LOWER - 1 else value
            repeats, last = repeats + 1 if sign == last else 0, sign
            if repeats < 2:
                shape = shape * STEP + sign
        traits[word, TRAITS - 1] = mix(shape) | KEY_MARK
        firsts[word + 1] = at
    for i in range(at):
        characters[i] = mix(characters[i]) | KEY_MARK


class Entries(NamedTuple):
    """For each of some words. Word `i` has `characters[offsets[i]:offsets[i + 1]]`."""

    words: np.ndarray
    traits: np.ndarray
    characters: np.ndarray
    offsets: np.ndarray


def entry_keys(words: Texts, tokenizer: Tokenizer) -> Entries:
    count = len(words)
    keys, traits = np.empty(count, np.uint64), np.empty((count, TRAITS), np.uint64)
    offsets, characters = np.zeros(count + 1, np.int64), np.empty(words.size, np.uint64)
    scratch = np.empty(np.diff(words.offsets).max(initial=0) + 3, np.uint64)
    _describe(words.buffer, words.offsets, tokenizer.table, (keys, traits, offsets, characters, scratch))
    return Entries(keys, traits, characters[: offsets[-1]], offsets)


class Lexicon:
    """Three vocabularies. In each, row 0 is for what training never saw."""

    def __init__(self, tokenizer: Tokenizer, keys: dict[str, np.ndarray]) -> None:
        self.tokenizer = tokenizer
        self.vocabularies = {part: Vocabulary.of(keys[part].astype(np.uint64, copy=False)) for part in _PARTS}
        self.sizes = {part: vocabulary.size for part, vocabulary in self.vocabularies.items()}

    @classmethod
    def learn(
        cls, words: Texts, counts: np.ndarray, tokenizer: Tokenizer, min_count: int, kept: "Lexicon | None" = None
    ) -> "Lexicon":
        """From distinct words and how often each was seen. Rows that `kept` has stay as they are."""
        found, seen = entry_keys(words, tokenizer), counts > 0
        keys = {
            "words": _frequent(found.words, counts, min_count),
            # An affix of one word alone says nothing that the word doesn't.
            "traits": _frequent(found.traits.ravel(), np.repeat(seen, TRAITS), 2),
            "characters": _frequent(found.characters, np.repeat(counts, np.diff(found.offsets)), 2),
        }
        if kept:
            keys = {part: np.concatenate([kept.vocabularies[part].keys[1:], keys[part]]) for part in _PARTS}
        return cls(tokenizer, keys)

    def state(self) -> dict[str, Any]:
        return {
            "tokenizer": self.tokenizer.state(),
            **{part: each.keys[1:] for part, each in self.vocabularies.items()},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Lexicon":
        if any(state[part].ndim != 1 for part in _PARTS):
            raise ValueError("its vocabulary has the wrong shape")
        return cls(Tokenizer(**state["tokenizer"]), state)

    def look_up(self, words: Texts) -> Entries:
        *keys, offsets = entry_keys(words, self.tokenizer)
        rows = [self.vocabularies[part].find(each).astype(np.int64) for part, each in zip(_PARTS, keys, strict=True)]
        return Entries(rows[0], rows[1], rows[2], offsets)


def _frequent(keys: np.ndarray, counts: np.ndarray, least: int) -> np.ndarray:
    distinct, members = np.unique(keys, return_inverse=True)
    return distinct[np.bincount(members, counts, len(distinct)) >= least]
