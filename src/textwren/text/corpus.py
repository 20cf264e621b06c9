"""A language model's training text as word numbers, and the choice of its vocabulary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textwren.data import Spool, Texts, cuts, offsets_of, ranges, release
from textwren.errors import DataError
from textwren.progress import Listener
from textwren.text.vocabulary import Vocabulary
from textwren.text.word_list import MARKS, UNKNOWN, Splitter, WordList, frame_lines, keys_of, word_keys
from textwren.threads import thread_map

_CHUNK_BYTES = 1 << 19


class Corpus(NamedTuple):
    """Line `i` is `ids[offsets[i]:offsets[i + 1]]`, from its `<s>` to its `</s>`. Large ones are on disk."""

    offsets: np.ndarray
    ids: np.ndarray

    def take(self, rows: np.ndarray) -> "Corpus":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return Corpus(offsets_of(lengths), self.ids[ranges(self.offsets[rows], lengths)])

    def parts(self, rows: np.ndarray, size: int) -> Iterator["Corpus"]:
        """Some lines, about `size` words at a time."""
        for start, stop in cuts(offsets_of(self.offsets[rows + 1] - self.offsets[rows]), size):
            yield self.take(rows[start:stop])
            release(self.ids)

    def words_in(self, rows: np.ndarray) -> int:
        """Counting each line's end mark."""
        return int((self.offsets[rows + 1] - self.offsets[rows]).sum()) - len(rows)


class Limits(NamedTuple):
    """Which words get into the vocabulary."""

    fixed: list[str] | None = None
    most: int | None = None
    min_count: int | None = None


def read_corpus(
    parts: list[Texts], splitter: Splitter, limits: Limits, threads: int, listener: Listener
) -> tuple[WordList, Corpus, np.ndarray]:
    """The vocabulary of the first part, all the parts' lines in it, and how many novel words each line has."""
    known = Texts.pack(list(dict.fromkeys(MARKS + (limits.fixed or []))))
    vocabulary, spellings = Vocabulary.of(keys_of(known)), [known]
    spool, lengths, counts = Spool(np.uint32), [], np.zeros(len(known), np.int64)

    def tokenize(chunk: Texts) -> tuple[Texts, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        cleaned = splitter.cleaned(chunk)
        offsets, hashes, starts, ends = splitter.tokenizer.tokenize(cleaned)
        return cleaned, offsets, word_keys(hashes), starts, ends

    for part in parts:
        chunks = part.chunks(_CHUNK_BYTES)
        for done, (cleaned, firsts, keys, starts, ends) in enumerate(thread_map(tokenize, chunks, threads), 1):
            before = vocabulary.size
            rows = vocabulary.add(keys)
            new, places = np.flatnonzero(rows >= before), np.empty(vocabulary.size - before, np.int64)
            places[rows[new] - before] = new
            spellings.append(cleaned.cut(starts[places], ends[places]))
            offsets, ids, _ = frame_lines(rows, firsts)
            counts = np.pad(counts, (0, vocabulary.size)) if vocabulary.size > len(counts) else counts
            if part is parts[0]:
                np.add.at(counts, ids, 1)
            spool.append(ids)
            lengths.append(np.diff(offsets).astype(np.int32))
            release(part.buffer)
            listener.progress("Numbering words", done, len(chunks))
    corpus, words = Corpus(offsets_of(np.concatenate(lengths)), spool.array()), Texts.join(spellings)
    counts = counts[: len(words)]
    if not counts[UNKNOWN] + counts[len(MARKS) :].sum():
        raise DataError("The training text has no words.")

    kept = np.arange(len(known)) if limits.fixed else _commonest(counts, limits)
    # Each <unk> of the text itself may have been another word.
    kinds = max(
        1, np.count_nonzero(counts[len(MARKS) :]) - np.count_nonzero(counts[kept[len(MARKS) :]]) + counts[UNKNOWN]
    )
    novel = np.zeros(len(corpus.offsets) - 1, np.int32)
    if len(kept) < len(words):
        numbers, spool = np.full(len(words), -1, np.int32), Spool(np.uint32)
        numbers[kept], words = np.arange(len(kept)), words[kept]
        for start, stop in cuts(corpus.offsets, _CHUNK_BYTES):
            renumbered = numbers[corpus.ids[corpus.offsets[start] : corpus.offsets[stop]]]
            novel[start:stop] = np.add.reduceat(
                renumbered < 0, corpus.offsets[start:stop] - corpus.offsets[start], dtype=int
            )
            spool.append(np.maximum(renumbered, UNKNOWN))
            release(corpus.ids)
        corpus = Corpus(corpus.offsets, spool.array())
    return WordList(splitter, words, int(kinds)), corpus, novel


def _commonest(counts: np.ndarray, limits: Limits) -> np.ndarray:
    words = np.flatnonzero(counts[len(MARKS) :] >= (limits.min_count or 1)) + len(MARKS)
    words = np.sort(words[np.argsort(-counts[words], kind="stable")[: limits.most]])
    return np.append(np.arange(len(MARKS)), words)
