"""The vocabulary of a KenLM binary, which knows a word by its MurmurHash64A and need not hold its spelling."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from textwren.data import Texts, frozen
from textwren.errors import OptionError
from textwren.kernel.compile import helper, kernel
from textwren.text.tokenizer import split
from textwren.text.vocabulary import KEY_MARK, Vocabulary, find
from textwren.text.word_list import MARKS, Encoded, Splitter, WordList, frame_lines

_FACTOR, _SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)
_MARK_HASHES = np.array([0xEA91E7561F5B392B, 0x00758639BD217E70, 0x6BE0737DF1F76C0A], np.uint64)


@helper
def _eight_bytes(buffer: np.ndarray, at: int) -> Any:
    """Zeros stand in for bytes beyond the buffer. The compiler makes one load of the first loop."""
    value = np.uint64(0)
    if at + 8 <= len(buffer):
        for i in range(8):
            value |= np.uint64(buffer[np.uint64(at) + np.uint64(i)]) << np.uint64(8 * i)
        return value
    for i in range(len(buffer) - at):
        value |= np.uint64(buffer[at + i]) << np.uint64(8 * i)
    return value


@helper
def _murmur(buffer: np.ndarray, start: int, end: int) -> Any:
    value = np.uint64(end - start) * _FACTOR
    while start + 8 <= end:
        block = _eight_bytes(buffer, start) * _FACTOR
        value, start = (value ^ (block ^ block >> _SHIFT) * _FACTOR) * _FACTOR, start + 8
    if start < end:
        value = (value ^ _eight_bytes(buffer, start) & ~np.uint64(0) >> np.uint64(64 - 8 * (end - start))) * _FACTOR
    value = (value ^ value >> _SHIFT) * _FACTOR
    return value ^ value >> _SHIFT


@kernel
def encode_hashed(buffer: np.ndarray, offsets: np.ndarray, characters: np.ndarray, slots: np.ndarray) -> Any:
    count, size = len(offsets) - 1, offsets[-1] - offsets[0]
    keys, starts, ends = np.empty(size + 1, np.uint64), np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    firsts = np.empty(count + 1, np.int64)
    firsts[0] = total = 0
    for line in range(count):
        for i in range(split(buffer, offsets[line], offsets[line + 1], characters, keys[total:], starts, ends)):
            keys[total] = _murmur(buffer, starts[i], ends[i]) | KEY_MARK
            total += 1
        firsts[line + 1] = total
    rows = np.empty(total, np.uint32)
    find(slots, keys, rows, np.int64(0), total)
    return frame_lines(rows, firsts)


def _spelled(spellings: bytes) -> Texts:
    """Bytes that aren't UTF-8, or that our tokenizer would split at, are shown as escapes."""
    spellings = spellings.decode(errors="backslashreplace").encode()
    spellings = re.sub(rb"[\s\x1f]", lambda match: b"\\x%02x" % ord(match[0]), spellings)
    ends = np.flatnonzero(np.frombuffer(spellings, np.uint8) == 0)
    return Texts(np.frombuffer(spellings.replace(b"\0", b""), np.uint8), np.append(0, ends - np.arange(len(ends))))


class KenlmWords(WordList):
    """If the file had no spellings, all but those of the marks are empty."""

    @classmethod
    def of(cls, hashes: np.ndarray, spellings: bytes | None) -> tuple["KenlmWords", np.ndarray]:
        """The words, with the marks moved to the front, and each one's number in the file."""
        marks = [int((hashes == mark).argmax()) for mark in _MARK_HASHES]  # a missing mark is the unknown word
        vocabulary = Vocabulary(len(hashes) + len(MARKS))
        rows = vocabulary.add(np.concatenate([_MARK_HASHES, hashes[1:]]) | KEY_MARK)
        is_new = np.diff(np.maximum.accumulate(rows))[len(MARKS) - 1 :] > 0
        others = np.flatnonzero(is_new) + 1
        rest = _spelled(spellings)[others] if spellings else Texts.pack([""] * len(others))
        words = cls(Splitter({}), Texts.join([Texts.pack(MARKS), rest]), slots=vocabulary.slots)
        return words, frozen(np.append(marks, others).astype(np.uint32))

    @cached_property
    def spellings(self) -> list[str]:
        if len(self) > len(MARKS) and not self.words[len(MARKS) :].size:
            raise OptionError(
                "This KenLM binary was built without its words' spellings, so it can score text but can't name words "
                "or be mixed. Give the ARPA file, or run build_binary again without -v."
            )
        return list(self.words)

    def encode(self, cleaned: Texts) -> Encoded:
        return Encoded(*encode_hashed(cleaned.buffer, cleaned.offsets, self.splitter.tokenizer.table, self.slots))
