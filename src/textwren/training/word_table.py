"""Word vectors: looking them up, and finding the nearest."""

import contextlib
import itertools
import os
from functools import cached_property
from typing import Any

import numpy as np

from textwren.data import Texts, frozen, offsets_of
from textwren.formats.streams import StrPath
from textwren.kernel.compile import kernel
from textwren.structure.ranking import keep_best
from textwren.text.spelling import speller_from
from textwren.text.tokenizer import Tokenizer
from textwren.text.word_index import WordIndex
from textwren.text.word_list import MARKS
from textwren.text.words import Sentences
from textwren.threads import limited_libraries
from textwren.training.learner import Saved

_QUERIES_AT_ONCE, _SCORES_AT_ONCE = 512, 1 << 20


def unit_length(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return vectors / np.maximum(lengths, 1e-30).astype(np.float32)


@kernel
def _sum_runs(table: np.ndarray, offsets: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for run in range(len(sums)):
        for row in rows[offsets[run] : offsets[run + 1]]:
            for column in range(table.shape[1]):
                sums[run, column] += table[row, column]


def pooled(table: np.ndarray, offsets: np.ndarray, rows: np.ndarray, mean: bool = True) -> np.ndarray:
    """The mean or sum of each run of rows. An empty run gives zeros."""
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    _sum_runs(frozen(table), frozen(offsets), frozen(np.asarray(rows, np.int64)), sums)
    return np.divide(sums, np.maximum(np.diff(offsets), 1)[:, None], out=sums) if mean else sums


class WordTable(Saved):
    """The words' vectors, commonest first, and after them those of the speller's n-grams."""

    def __init__(self, words: Texts, table: np.ndarray, speller: Any = None, tokenizer: Any = None) -> None:
        self.words, self.table, self.speller, self.tokenizer = words, table, speller, tokenizer or Tokenizer()
        size = len(words) + (speller.size if speller else 0)
        if table.ndim != 2 or table.dtype != np.float32 or len(table) != size or not len(words):
            raise ValueError("its words don't fit their vectors")
        self.vectors, self._threads = frozen(table[: len(words)]), 1

    def run_on(self, threads: int, device: str | None) -> None:
        super().run_on(threads, device)
        self._threads = threads

    @cached_property
    def index(self) -> WordIndex:
        return WordIndex(WordIndex.state_for(self.words, self.tokenizer, self.speller), self.tokenizer, len(self.table))

    @cached_property
    def spellings(self) -> list[str]:
        return list(self.words)

    @cached_property
    def directions(self) -> np.ndarray:
        return unit_length(self.vectors)

    def look_up(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        """Each word's vector, and whether it has one."""
        offsets, rows = self.index.rows(words)
        sizes = np.diff(offsets)
        return self.table[rows] if (sizes == 1).all() else pooled(self.table, offsets, rows), sizes > 0

    def of_texts(self, texts: Texts, mean: bool) -> np.ndarray:
        """What stands between spaces is one word if the table has it, like "n't", and is otherwise split further."""
        chunks = Sentences.of(texts, [self._spaces.tokenize(texts)])
        own, tokens = self.index.find(chunks.words), self.tokenizer.tokenize(chunks.words)
        is_whole = np.repeat(own >= 0, np.diff(tokens.offsets))
        vectors, has = self.look_up(chunks.words.cut(tokens.starts[~is_whole], tokens.ends[~is_whole]))
        # A last column counts the words that have vectors.
        parts = np.column_stack([vectors, has.astype(np.float32)])
        sums = pooled(parts, offsets_of(np.diff(tokens.offsets) * (own < 0)), np.arange(len(parts)), False)
        sums[own >= 0, :-1], sums[own >= 0, -1] = self.table[own[own >= 0]], 1
        sums = pooled(sums, chunks.offsets, chunks.numbers, False)
        return sums[:, :-1] / (np.maximum(sums[:, -1:], 1) if mean else 1)

    @cached_property
    def _spaces(self) -> Tokenizer:
        return Tokenizer("whitespace", characters=self.tokenizer.characters)

    def nearest(self, queries: np.ndarray, barred: np.ndarray, top: int, among: int | None = None) -> Any:
        """The rows and cosines of each query's nearest words, but for its `barred` rows. Rows are -1 past the last."""
        directions, queries = self.directions[:among], unit_length(queries)
        shape = len(queries), min(top, len(directions))
        best, rows = np.full(shape, -2, np.float32), np.full(shape, -1)
        step = _SCORES_AT_ONCE // min(len(queries) or 1, _QUERIES_AT_ONCE)
        with limited_libraries(self._threads) if len(queries) > 8 else contextlib.nullcontext():
            for start in range(0, len(queries), _QUERIES_AT_ONCE):
                part = slice(start, start + _QUERIES_AT_ONCE)
                for first in range(0, len(directions), step):
                    scores = queries[part] @ directions[first : first + step].T
                    keep_best(scores, first, np.ascontiguousarray(barred[part]), best[part], rows[part])
        return rows, best

    def facts(self) -> dict[str, Any]:
        subwords = self.speller.size if self.speller else None
        return {"words": len(self.words), "dimensions": self.table.shape[1], "subwords": subwords}

    def state(self) -> dict[str, Any]:
        words = {"letters": self.words.buffer, "offsets": self.words.offsets, "tokenizer": self.tokenizer.state()}
        return {"kind": "vectors", "table": self.table, "speller": self.speller and self.speller.state(), **words}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "WordTable":
        speller = state["speller"] and speller_from(state["speller"])
        return cls(
            Texts.checked(state["letters"], state["offsets"]), state["table"], speller, Tokenizer(**state["tokenizer"])
        )


def word_table_in(state: dict[str, Any]) -> WordTable | None:
    """The vectors of a saved model: word vectors, or the embeddings of a neural language model."""
    scorer = state.get("scorer", {})
    if scorer.get("kind") == "language-network":
        words = Texts.checked(scorer["words"]["letters"], scorer["words"]["offsets"])
        return WordTable(words[len(MARKS) :], scorer["weights"]["words"][len(MARKS) :])
    return WordTable.from_state(scorer) if scorer.get("kind") == "vectors" else None


def read_word_table(path: StrPath, encoding: str = "utf-8") -> WordTable:
    """From any format but our own."""
    from textwren.formats.fasttext_binary import is_fasttext, read_fasttext
    from textwren.formats.vectors import checked, read_vectors
    from textwren.text.fasttext_rows import FastTextRows

    if not is_fasttext(path):
        words, table = read_vectors(path, encoding)
        return WordTable(Texts.pack(words), table)
    file = read_fasttext(path)
    sums, counts, grams, speller = FastTextRows.of(file)
    spelled = [file.words.buffer[start:end].tobytes() for start, end in itertools.pairwise(file.words.offsets.tolist())]
    words, table = checked(spelled, np.divide(sums, counts[:, None], out=sums), os.fspath(path), encoding)
    if not speller.recipe[1]:
        return WordTable(Texts.pack(words), table)
    return WordTable(Texts.pack(words), np.concatenate([table, grams]), speller)
