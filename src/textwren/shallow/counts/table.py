"""The n-gram table: how a back-off model is stored, and how it is queried.

N-grams are shared out among parts by their last word but one, and each part has an open-addressing region for each
order. An entry is 32-bit numbers: the slot of the n-gram without its first word (for a bigram, the last word), that
first word plus one, the score, and below the top order the back-off. So keys are exact, and every n-gram can be
spelled out again. A score of NaN marks an entry that is there only because a longer n-gram ends in it.
"""

from typing import Any

import numpy as np

from textwren.data import MAX_TEXT_BYTES, frozen
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.hashing import below, mix
from textwren.kernel.lanes import prefetch
from textwren.shallow.counts.kenlm_probing import extend_hashed
from textwren.text.word_list import BEGIN, WordList, encode_lines
from textwren.training.word_scorer import LOGPROB, WordScorer, sum_lines

PARENT, WORD, SCORE, BACKOFF = range(4)
MOST_ORDER = 32
_BLOCK = 256


@helper
def home(parent: Any, word: Any, size: int) -> Any:
    return np.int64(below(mix(np.uint64(parent) << np.uint64(32) | np.uint64(word)), size))


@helper
def _number(bits: Any) -> Any:
    return np.uint32(bits).view(np.float32)


@helper
def _extend(entries: np.ndarray, regions: np.ndarray, n: int, count: int, work: Any, scores: Any, backoffs: Any) -> Any:
    """Look for `count` n-grams, each a known (n - 1)-gram with a word before it. Keep those found at the front of
    `work`, and return their number. All are fetched before any is read, so that the cache misses overlap."""
    keep_apart()
    places, parents, words, parts, slots = work
    width = 4 if n <= regions.shape[1] else 3
    for j in range(np.uint64(count)):
        slots[j] = home(parents[j], words[j], regions[parts[j], n - 2, 1])
        at = regions[parts[j], n - 2, 0] + slots[j] * width
        prefetch(entries, at)
        prefetch(entries, at + 16)
    kept = np.uint64(0)
    for j in range(np.uint64(count)):
        start, size, slot = regions[parts[j], n - 2, 0], regions[parts[j], n - 2, 1], np.int64(slots[j])
        for _ in range(size):
            at = np.uint64(start + slot * width)
            word = entries[at + np.uint64(WORD)]
            if (word == words[j] + 1) & (entries[at] == parents[j]):
                score = _number(entries[at + np.uint64(SCORE)])
                scores[places[j]] = score if score == score else scores[places[j]]
                backoffs[places[j]] = _number(entries[at + np.uint64(BACKOFF)]) if width == 4 else 0
                places[kept], parents[kept], parts[kept] = places[j], slot, parts[j]
                kept += np.uint64(1)
                break
            if word == 0:
                break
            slot = slot + 1 if slot + 1 < size else np.int64(0)
    return np.int64(kept)


@kernel
def _score(
    ids: np.ndarray, unigrams: Any, entries: Any, regions: Any, numbers: Any, order: int, closed: bool, last: Any
) -> Any:
    """Each word's score by n-grams of up to `order` words, and the length of the longest n-gram that ends at it.

    A `closed` table has the start of each of its n-grams, so there is no need to look beyond a context that it lacks.
    `last` gets the back-offs of the n-grams that end at the last word.
    """
    scores, lengths = np.empty(len(ids), np.float32), np.empty(len(ids), np.uint8)
    rows = np.empty((5, _BLOCK), np.uint32)
    work = places, parents, words, parts, _ = rows[0], rows[1], rows[2], rows[3], rows[4]
    backoffs, mask = np.empty(_BLOCK, np.float32), len(regions) - 1
    for n in range(len(last)):
        last[n] = 0
    for start in range(0, len(ids), _BLOCK):
        size, count = min(_BLOCK, len(ids) - start), 0
        block, found = scores[start:], lengths[start:]
        for i in range(size):
            word = ids[start + i]
            block[i], backoffs[i], found[i] = unigrams[word, 0], unigrams[word, 1], 1
            places[count], parents[count], parts[count] = i, word, ids[start + i - 1] & mask
            count += word != BEGIN
        for n in range(2, order + 1):
            carried, last[n - 2] = last[n - 2], backoffs[size - 1]
            for i in range(np.uint64(size)):
                block[i] += carried
                carried, backoffs[i] = backoffs[i], 0
            kept = np.uint64(0)
            for j in range(np.uint64(count)):
                at = start + places[j]
                places[kept], parents[kept], parts[kept] = places[j], parents[j], parts[j]
                words[kept] = ids[np.uint64(max(at - n + 1, 0))]
                kept += np.uint64((at >= n - 1) & ((lengths[at - 1] >= n - 1) | (not closed)))
            if numbers is None:
                count = _extend(entries, regions, n, np.int64(kept), work, block, backoffs)
            else:
                count = extend_hashed(entries, regions, numbers, n, np.int64(kept), work, block, backoffs)
            for j in range(np.uint64(count)):
                found[places[j]] = n
        for i in range(size):
            block[i] = 0 if ids[start + i] == BEGIN else block[i]
    return scores, lengths


@kernel
def line_bounds(line: bytes) -> np.ndarray:
    bounds = np.empty(2, np.int64)
    bounds[0], bounds[1] = 0, len(line)
    return bounds


@kernel
def line_score(
    encoded: Any, cost: float, unigrams: Any, entries: Any, regions: Any, numbers: Any, closed: bool
) -> float:
    (offsets, ids, novel), order = encoded, regions.shape[1] + 1
    scores, _ = _score(ids, unigrams, entries, regions, numbers, order, closed, np.empty(order, np.float32))
    return sum_lines(offsets, ids, novel, scores, cost)[0, LOGPROB]


@kernel
def _score_line(
    line: bytes, characters: Any, slots: Any, cost: float, unigrams: Any, entries: Any, regions: Any, numbers: Any,
    closed: bool,
) -> float:  # fmt: skip
    """The batch's kernels for one line. Making their arrays here takes a fraction of the time that Python needs."""
    encoded = encode_lines(np.frombuffer(line, np.uint8), line_bounds(line), characters, slots)
    return line_score(encoded, cost, unigrams, entries, regions, numbers, closed)


@kernel
def _distribution(
    history: np.ndarray, backoffs: np.ndarray, unigrams: Any, entries: Any, regions: Any, numbers: Any
) -> np.ndarray:
    count = len(unigrams)
    rows, scores, unused = np.empty((5, count), np.uint32), np.empty(count, np.float32), np.empty(count, np.float32)
    work = places, parents, words, parts, _ = rows[0], rows[1], rows[2], rows[3], rows[4]
    for word in range(count):
        scores[word], places[word], parents[word] = unigrams[word, 0], word, word
        parts[word] = history[-1] & (len(regions) - 1)
    for n in range(2, min(len(history), regions.shape[1]) + 2):
        for word in range(len(scores)):
            scores[word] += backoffs[n - 2]
            words[word] = history[1 - n]
        if numbers is None:
            count = _extend(entries, regions, n, count, work, scores, unused)
        else:
            count = extend_hashed(entries, regions, numbers, n, count, work, scores, unused)
    scores[BEGIN] = -np.inf
    return scores


class BackoffModel(WordScorer):
    """`unigrams` has each word's score and back-off. `regions[part, order - 2]` is a region's start and its slots.

    With `numbers`, each word's number in a KenLM binary, the entries have KenLM's keys in place of ours.
    """

    _score_line = staticmethod(_score_line)

    def __init__(
        self, words: WordList, unigrams: Any, entries: Any, regions: Any, counts: list[int], closed: bool,
        numbers: np.ndarray | None = None,
    ) -> None:  # fmt: skip
        self.words, self.counts, self.closed, self.order = words, counts, bool(closed), len(counts)
        self.unigrams, self.entries, self.regions = arrays = frozen(unigrams), frozen(entries), frozen(regions)
        parts, kinds = len(regions), [(each.dtype, each.ndim) for each in arrays]
        if (
            kinds != [(np.float32, 2), (np.uint32, 1), (np.int64, 3)]
            or (unigrams.shape, regions.shape[1:]) != ((len(words), 2), (self.order - 1, 2))
            or not parts or parts & (parts - 1)
            or not ((regions >= 0) & (regions <= len(entries))).all()
            or (regions[..., 0] + regions[..., 1] * self.widths() > len(entries)).any()
        ):  # fmt: skip
            raise ValueError("its n-gram table points outside itself")
        self.numbers, self._arrays = numbers, (*arrays, numbers)
        self._line = words.splitter.tokenizer.table, words.slots, words.novel_cost, *self._arrays, self.closed

    def widths(self) -> np.ndarray:
        return np.where(np.arange(2, self.order + 1) < self.order, 4, 3)

    def matches(self, ids: np.ndarray, order: int | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word's score, the length of the n-gram that it ends, and the back-offs after the last word."""
        order, last = min(order or self.order, self.order), np.empty(self.order, np.float32)
        ids = np.require(ids, np.uint32, ("C", "W"))
        scores, lengths = _score(ids, *self._arrays, order, self.closed, last)
        return scores, lengths, last

    def logprobs(self, ids: np.ndarray, order: int | None = None) -> np.ndarray:
        return self.matches(ids, order)[0]

    def line_logprob(self, line: str) -> float:
        if self.words.splitter.cleans or 4 * len(line) > MAX_TEXT_BYTES:
            return super().line_logprob(line)
        return self._score_line(line.encode("utf-8", "surrogatepass"), *self._line)

    def advance(self, state: Any, ids: list[int]) -> tuple[int, ...]:
        return (*(state or ()), *ids)[-max(1, self.order - 1) :]

    def distribution(self, state: Any) -> np.ndarray:
        history = np.array(state, np.uint32)
        return _distribution(history, self.matches(history)[2], *self._arrays)

    def next_logprob(self, state: Any, word: int) -> float:
        return float(self.logprobs(np.array((*state, word), np.uint32))[-1])

    def facts(self) -> dict[str, Any]:
        return {"order": self.order, **super().facts(), "ngrams": self.counts}

    def state(self) -> dict[str, Any]:
        arrays = {"unigrams": self.unigrams, "entries": self.entries, "regions": self.regions}
        return {"words": self.words.state(), "counts": self.counts, "closed": self.closed, **arrays}


class NgramTable(BackoffModel):
    """With our own keys, from which the n-grams can be listed."""

    def region(self, part: int, order: int) -> np.ndarray:
        (start, size), width = self.regions[part, order - 2], self.widths()[order - 2]
        return self.entries[start : start + size * width].reshape(size, width)

    def grams(self, part: int, order: int) -> tuple[np.ndarray, np.ndarray]:
        """One part's n-grams of an order of two or more: a row of words for each, and its score and any back-off."""
        rows = self.region(part, order)
        rows = rows[(rows[:, WORD] > 0) & ~np.isnan(rows[:, SCORE].view(np.float32))]
        words, values = np.empty((len(rows), order), np.uint32), np.ascontiguousarray(rows[:, SCORE:]).view(np.float32)
        for n in range(order, 1, -1):
            words[:, order - n] = rows[:, WORD] - 1
            rows = self.region(part, n - 1).take(rows[:, PARENT], axis=0, mode="clip") if n > 2 else rows
        words[:, -1] = rows[:, PARENT]
        return np.minimum(words, len(self.words) - 1), values

    def state(self) -> dict[str, Any]:
        return {"kind": "ngrams", **super().state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "NgramTable":
        arrays = state["unigrams"], state["entries"], state["regions"]
        return cls(WordList.from_state(state["words"]), *arrays, state["counts"], state["closed"])
