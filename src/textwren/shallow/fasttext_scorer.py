"""Running a fastText classifier, with the very numbers that fastText reports."""

from typing import Any

import numpy as np

from textwren.data import MAX_TEXT_BYTES, Texts, frozen
from textwren.formats.fasttext_binary import LONGEST_NGRAM, LOSSES, FastTextFile, rows_of
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.lanes import LANES, load, prefetch, store
from textwren.text.fasttext_hashing import (
    END_HASH,
    FastTextSpeller,
    split_words,
    subword_buckets,
    word_key,
    word_keys,
    word_start,
)
from textwren.text.fasttext_rows import FastTextRows
from textwren.text.vocabulary import Vocabulary, check_slots, find
from textwren.training.learner import Scorer

_TREE, _SOFTMAX = 1, 3
_ADDED = 1e-5
"""fastText adds this to every probability, and at every branch of its tree."""
_JOIN, _LABEL = np.uint64(116049371), np.frombuffer(b"__label__", np.uint8)
_BLOCK = 256


@helper
def _add(table: np.ndarray, rows: np.ndarray, count: int, sums: np.ndarray) -> None:
    """Add some rows to `sums`, a block at a time, so that their cache misses overlap."""
    keep_apart()
    width = table.shape[1]
    for block in range(0, count, _BLOCK):
        start, stop = np.uint64(block), np.uint64(min(block + _BLOCK, count))
        for i in range(start, stop):
            prefetch(table, rows[i] * width)
        for d in range(0, width - LANES + 1, LANES):
            total = load(sums, d)
            for i in range(start, stop):
                total += load(table, rows[i] * width + d)
            store(sums, d, total)
        for d in range(width - width % LANES, width):
            rest = sums[d]
            for i in range(start, stop):
                rest += table[rows[i], np.uint64(d)]
            sums[d] = rest


@helper
def _is_label(buffer: np.ndarray, start: int, end: int) -> bool:
    same = end - start >= len(_LABEL)
    for i in range(len(_LABEL)):
        same = same and buffer[start + i] == _LABEL[i]
    return same


@helper
def _add_grams(grams: np.ndarray, pruned: np.ndarray, buckets: np.ndarray, count: int, sums: np.ndarray) -> int:
    if len(pruned):
        total, count = count, 0
        for i in range(total):
            row = pruned[buckets[i]]
            buckets[count] = row
            count += row >= 0
    _add(grams, buckets, count, sums)
    return count


@kernel
def _means(buffer: np.ndarray, offsets: np.ndarray, model: Any) -> np.ndarray:
    """For each text, the mean of the rows of its words and of their n-grams."""
    slots, words, counts, grams, pruned, settings = model
    order, recipe = settings[0], (settings[1], settings[2], settings[3])
    means, size = np.zeros((len(offsets) - 1, words.shape[1]), np.float32), 0
    for text in range(len(means)):
        size = max(size, offsets[text + 1] - offsets[text] + 4)
    hashes, keys, ends = np.empty(size // 2, np.uint64), np.empty(size // 2, np.uint64), np.empty(size // 2, np.int64)
    rows, buckets = np.empty(size // 2, np.uint32), np.empty(size * max(recipe[1], 1), np.uint32)
    for text in range(len(means)):
        floor, sums = offsets[text], means[text]
        found = split_words(buffer, floor, offsets[text + 1], hashes, ends)
        hashes[found] = END_HASH
        for i in range(found + 1):
            keys[i] = word_key(hashes[i])
            if hashes[i] == END_HASH:  # fastText reads no further, even if the text itself has this word
                found = i + 1
                break
        find(slots, keys, rows, np.int64(0), found)
        kept, known, total = 0, 0, np.float32(0)
        for i in range(found):
            row = np.int64(rows[i]) - 1
            if row < 0 and i < found - 1:
                start = word_start(buffer, floor, ends[i])
                if _is_label(buffer, start, ends[i]):
                    continue
                if recipe[1]:
                    total += _add_grams(
                        grams,
                        pruned,
                        buckets,
                        subword_buckets(buffer, start, ends[i], recipe, buckets, np.int64(0)),
                        sums,
                    )
            elif 0 <= row < len(words):
                rows[known], total, known = row, total + (counts[row] if recipe[1] else np.float32(1)), known + 1
            elif row >= 0:  # a label
                continue
            hashes[kept] = keys[kept] = np.uint64(np.int64(np.int32(hashes[i])))
            kept += 1
        _add(words, rows, known, sums)
        for n in range(1, order * (recipe[2] > 0)):
            for i in range(np.uint64(max(kept - n, 0))):
                keys[i] = keys[i] * _JOIN + hashes[i + np.uint64(n)]
                buckets[i] = keys[i] % np.uint64(recipe[2])
            total += _add_grams(grams, pruned, buckets, max(kept - n, 0), sums)
        for d in range(len(sums)):
            sums[d] /= max(total, np.float32(1))
    return means


@kernel
def _reported(scores: np.ndarray, loss: int, tree: np.ndarray) -> np.ndarray:
    labels = scores.shape[1]
    shares, nodes = np.empty((len(scores), labels)), np.ones(2 * labels)
    for text in range(len(scores)):
        score, share = scores[text], shares[text]
        if loss == _TREE:
            for node in range(labels - 2, -1, -1):
                here = nodes[labels + node]
                right = 1 / (1 + np.exp(-score[node])) if here > _ADDED else 0.5  # fastText drops such branches too
                nodes[tree[node, 0]], nodes[tree[node, 1]] = here * (1 - right + _ADDED), here * (right + _ADDED)
            for k in range(labels):
                share[k] = nodes[k]
        elif loss == _SOFTMAX:
            top, total = score.max(), 0.0
            for k in range(labels):
                share[k] = np.exp(score[k] - top) if score[k] - top > -20 else 0
                total += share[k]
            for k in range(labels):
                share[k] = share[k] / total + _ADDED
        else:
            for k in range(labels):  # fastText looks sigmoids up in a table, and of equal labels gives the last
                step = np.floor((score[k] + np.float32(8)) * np.float32(32)) / 32 - 8
                share[k] = (0 if score[k] < -8 else 1 if score[k] > 8 else 1 / (1 + np.exp(-step))) + _ADDED + k * 1e-15
    return shares


@kernel
def _shares(
    buffer: np.ndarray, offsets: np.ndarray, model: Any, output: np.ndarray, loss: int, tree: np.ndarray
) -> Any:
    means = _means(buffer, offsets, model)
    scores = np.zeros((len(means), output.shape[1]), np.float32) if len(output) else means
    for text in range(len(means)):
        score = scores[text]
        for d in range(len(output)):
            mean, weights = means[text, d], output[d]
            for k in range(len(score)):
                score[k] += mean * weights[k]
    return _reported(scores, loss, tree)


@kernel
def _best(text: bytes, model: Any, output: np.ndarray, loss: int, tree: np.ndarray) -> int:
    """For one text. Making its arrays here takes a fraction of the time that Python needs."""
    offsets = np.zeros(2, np.int64)
    offsets[1] = len(text)
    return _shares(np.frombuffer(text, np.uint8), offsets, model, output, loss, tree).argmax()


def _huffman(counts: list[int]) -> np.ndarray:
    """The two children of each inner node. Labels come commonest first, and a tie goes to the inner node."""
    sizes, leaf, node, children = list(counts), len(counts) - 1, len(counts), []
    for _ in counts[1:]:
        for _ in range(2):
            is_leaf = leaf >= 0 and (node == len(sizes) or sizes[leaf] < sizes[node])
            children.append(leaf if is_leaf else node)
            leaf, node = leaf - is_leaf, node + (not is_leaf)
        sizes.append(sizes[children[-1]] + sizes[children[-2]])
    return np.array(children, np.int64).reshape(-1, 2)


class FastTextScorer(Scorer):
    """Its scores are probabilities. With few labels the two matrices are multiplied once, and `output` is empty."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state, speller, self.outputs = state, FastTextSpeller(**state["speller"]), len(state["label_counts"])
        slots, *tables = (frozen(state[name]) for name in ("slots", "words", "counts", "grams", "output"))
        words, counts, grams, self._output = tables
        width = len(self._output) or self.outputs
        shapes = [(len(words), width), (len(words),), (speller.size, width), (len(self._output), self.outputs)]
        if [each.shape for each in tables] != shapes or any(each.dtype != np.float32 for each in tables):
            raise ValueError("its weights have the wrong shape")
        if state["loss"] not in LOSSES or not state["word_ngrams"] <= LONGEST_NGRAM or not self.outputs:
            raise ValueError("its settings are impossible")
        check_slots(slots, len(words) + self.outputs + 1)
        settings = frozen(np.array([state["word_ngrams"], *speller.recipe], np.int64))
        self._model = slots, words, counts, grams, speller.bucket_rows, settings
        self._loss, self._tree = int(state["loss"]), frozen(_huffman(state["label_counts"]))

    @classmethod
    def of(cls, file: FastTextFile) -> "FastTextScorer":
        output = np.ascontiguousarray(rows_of(file.outputs).T)
        folds = output.shape[1] <= output.shape[0]
        words, counts, grams, speller = FastTextRows.of(file, output if folds else None)
        entries = Texts(
            file.words.buffer,
            np.append(
                file.words.offsets, file.words.offsets[-1] + np.cumsum(list(map(len, file.labels)), dtype=np.int64)
            ),
        )
        vocabulary = Vocabulary.of(word_keys(entries.buffer, entries.offsets))
        if vocabulary.size != len(entries) + 1:
            raise ValueError("its vocabulary has a word twice")
        return cls({
            "kind": "fasttext", "slots": vocabulary.slots, "words": words, "counts": counts, "grams": grams,
            "output": output[: 0 if folds else None], "speller": speller.state(), "loss": file.settings.loss,
            "word_ngrams": file.settings.word_ngrams, "label_counts": file.label_counts,
        })  # fmt: skip

    def state(self) -> dict[str, Any]:
        return self._state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FastTextScorer":
        return cls(state)

    def facts(self) -> dict[str, Any]:
        order, shortest, longest, buckets = self._model[-1].tolist()
        ngrams = {"word_ngrams": order, "char_ngrams": [shortest, longest] if longest else 0, "buckets": buckets}
        return {"loss": LOSSES[self._loss], "words": len(self._model[1]), **ngrams}

    def scores(self, inputs: Texts) -> np.ndarray:
        return _shares(inputs.buffer, inputs.offsets, self._model, self._output, self._loss, self._tree)

    def best(self, text: str, boundary: float) -> int:
        if 4 * len(text) > MAX_TEXT_BYTES:
            return super().best(text, boundary)
        return _best(text.encode("utf-8", "surrogatepass"), self._model, self._output, self._loss, self._tree)
