"""Texts as runs of numbers into a list of their distinct words, so that work on a word is done once."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from textwren.data import Texts, frozen, offsets_of, ranges
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.tokenizer import Tokens
from textwren.text.vocabulary import KEY_MARK, Vocabulary


@helper
def exact_key(buffer: np.ndarray, start: int, end: int) -> np.uint64:
    """The key of a word's very bytes."""
    value = np.uint64(end - start)
    for position in range(start, end):
        value = (value ^ value >> np.uint64(29)) * STEP + buffer[np.uint64(position)]
    return mix(value) | KEY_MARK


@kernel
def _exact_keys(buffer: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = exact_key(buffer, starts[i], ends[i])


def exact_keys(buffer: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts), np.uint64)
    _exact_keys(buffer, frozen(starts), frozen(ends), keys)
    return keys


class Sentences(NamedTuple):
    """Sentence `i` is the words numbered `numbers[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    numbers: np.ndarray
    words: Texts

    @classmethod
    def of(cls, texts: Texts, tokenized: Iterable[Tokens]) -> "Sentences":
        """From the tokens of successive runs of the texts."""
        vocabulary, lengths, numbers, places = Vocabulary(), [], [], []
        for tokens in tokenized:
            known = vocabulary.size
            rows = vocabulary.add(exact_keys(texts.buffer, tokens.starts, tokens.ends)).astype(np.int32)
            new = np.flatnonzero(rows >= known)
            found = np.empty((2, vocabulary.size - known), np.int64)
            found[:, rows[new] - known] = tokens.starts[new], tokens.ends[new]
            lengths.append(np.diff(tokens.offsets))
            numbers.append(rows - 1)
            places.append(found)
        words = texts.cut(*np.concatenate(places, axis=1))
        return cls(offsets_of(np.concatenate(lengths)), np.concatenate(numbers), words)

    @classmethod
    def given(cls, sentences: Sequence[Sequence[str]]) -> "Sentences":
        """From lists of words. An empty word is read as a space. Raises TypeError if a word isn't a string."""
        offsets = offsets_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        letters = "\n".join(chain.from_iterable(sentences)) + "\n"
        texts = Texts(np.frombuffer(letters.encode("utf-8", "surrogatepass"), np.uint8), offsets)
        ends = np.flatnonzero(texts.buffer == ord("\n"))
        if len(ends) != offsets[-1]:  # some words hold line breaks
            ends = Texts.pack([word + " " for word in chain.from_iterable(sentences)]).offsets[1:] - 1
        starts = np.append(0, ends + 1)[:-1]
        return cls.of(texts, [Tokens(offsets, ends, starts, np.maximum(ends, starts + 1))])

    def part(self, start: int, stop: int) -> "Sentences":
        """A run of the sentences, with only the words that it has."""
        distinct, numbers = np.unique(self.numbers[self.offsets[start] : self.offsets[stop]], return_inverse=True)
        return Sentences(
            self.offsets[start : stop + 1] - self.offsets[start], numbers.astype(np.int32), self.words[distinct]
        )

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.offsets[rows + 1] - self.offsets[rows]

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Where the tokens of some sentences are."""
        return ranges(self.offsets[rows], self.lengths(rows))
