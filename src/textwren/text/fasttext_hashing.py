"""How fastText splits a text, and hashes its words and character n-grams. It works on bytes."""

import functools
from typing import Any

import numpy as np

from textwren.data import Texts, frozen, offsets_of
from textwren.formats.fasttext_binary import LONGEST_NGRAM
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.hashing import mix
from textwren.text.vocabulary import KEY_MARK

# The low 32 bits of a hash are fastText's, which is FNV-1a on signed bytes. The others tell words apart.
_START, _PRIME = np.uint64(0x6A09E667_811C9DC5), np.uint64(0x9E3779B9_01000193)
END_HASH = np.uint64(functools.reduce(lambda value, byte: (value ^ byte) * int(_PRIME) % 2**64, b"</s>", int(_START)))
_IS_LETTER = np.array([byte not in b" \t\n\v\f\r\0" for byte in range(256)], np.uint64)


@helper
def hashed(value: np.uint64, byte: Any) -> np.uint64:
    return (value ^ np.uint64(np.int64(np.int8(byte)))) * _PRIME


@helper
def word_key(value: np.uint64) -> np.uint64:
    return mix(value) | KEY_MARK


@helper
def split_words(buffer: np.ndarray, start: int, end: int, hashes: np.ndarray, ends: np.ndarray) -> int:
    """Each word's hash and end. As in our own tokenizer, every byte writes the word in progress, and none branches."""
    keep_apart()
    count, before, value = np.uint64(0), np.uint64(0), _START
    for position in range(np.uint64(start), np.uint64(end)):
        hashes[count], ends[count] = value, position
        is_letter = _IS_LETTER[buffer[position]]
        value = _START ^ (hashed(value, buffer[position]) ^ _START) & np.uint64(-np.int64(is_letter))
        count, before = count + (before & ~is_letter), is_letter
    hashes[count], ends[count] = value, end
    return np.int64(count + before)  # type: ignore[return-value]


@helper
def word_start(buffer: np.ndarray, floor: int, end: int) -> int:
    while end > floor and _IS_LETTER[buffer[end - 1]]:
        end -= 1
    return end


@helper
def subword_buckets(buffer: np.ndarray, start: int, end: int, recipe: Any, out: np.ndarray, at: int) -> int:
    """Write from `out[at]` the buckets of the character n-grams of "<word>", and return where they stop."""
    keep_apart()
    shortest, longest, buckets = recipe
    for first in range(start - 1, end + 1):
        if start <= first < end and buffer[first] & 0xC0 == 0x80:  # inside a UTF-8 character
            continue
        value, length = _START, 0
        for place in range(first, end + 1):
            value = hashed(value, 60 if place < start else 62 if place == end else buffer[place])
            if place + 1 < end and buffer[place + 1] & 0xC0 == 0x80:
                continue
            length += 1
            if length >= shortest and not (length == 1 and (first < start or place == end)):
                out[at] = np.uint32(np.uint32(value) % np.uint32(buckets))
                at += 1
            if length >= longest:
                break
    return at


@kernel
def _all_buckets(buffer: np.ndarray, offsets: np.ndarray, recipe: Any) -> tuple[np.ndarray, np.ndarray]:
    firsts = np.zeros(len(offsets), np.int64)
    out = np.empty((offsets[-1] - offsets[0] + 2 * len(offsets)) * recipe[1], np.uint32)
    for word in range(len(offsets) - 1):
        firsts[word + 1] = subword_buckets(buffer, offsets[word], offsets[word + 1], recipe, out, firsts[word])
    return firsts, out[: firsts[-1]]


@kernel
def word_keys(buffer: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    keys = np.empty(len(offsets) - 1, np.uint64)
    for word in range(len(keys)):
        value = _START
        for place in range(offsets[word], offsets[word + 1]):
            value = hashed(value, buffer[place])
        keys[word] = word_key(value)
    return keys


class FastTextSpeller:
    """A word's rows among a model's `size` rows of n-grams. A pruned model has `rows` for its buckets, or -1."""

    def __init__(self, shortest: int, longest: int, size: int, rows: np.ndarray | None = None) -> None:
        self.size, self.bucket_rows = size, frozen(np.zeros(0, np.int32) if rows is None else rows)
        buckets = len(self.bucket_rows) or size
        self.recipe = int(shortest), max(int(longest), 0) * (buckets > 0), int(buckets)
        fits = self.bucket_rows.dtype == np.int32 and self.bucket_rows.ndim == 1 and 0 <= size < 2**31
        if not fits or self.bucket_rows.max(initial=-1) >= size or max(longest, abs(shortest)) > LONGEST_NGRAM:
            raise ValueError("its character n-grams are impossible")

    def rows(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        if not self.recipe[1]:
            return np.zeros(len(words) + 1, np.int64), np.zeros(0, np.int64)
        offsets, buckets = _all_buckets(words.buffer, words.offsets, self.recipe)
        if not len(self.bucket_rows):
            return offsets, buckets.astype(np.int64)
        rows = self.bucket_rows[buckets].astype(np.int64)
        return offsets_of(rows >= 0)[offsets], rows[rows >= 0]

    def state(self) -> dict[str, Any]:
        return {"shortest": self.recipe[0], "longest": self.recipe[1], "size": self.size, "rows": self.bucket_rows}
