"""The n-gram features of a model: choosing them from the training texts, and turning texts into sparse rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Rows, Spool, Texts, frozen, offsets_of
from textwren.progress import Listener
from textwren.text.ngrams import (
    CHAR_MAX,
    ORDER_BITS,
    SCALING,
    TFIDF,
    UNIT_LENGTH,
    WEIGHTING,
    describe_all,
    length_scale,
    room_for,
)
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import Vocabulary, check_slots
from textwren.threads import thread_map

WEIGHTINGS = ("presence", "counts", "tfidf")
CHUNK_BYTES = 1 << 17


class Found(NamedTuple):
    """Text `i` has features `offsets[i]:offsets[i + 1]`. Starts and ends are places in the texts' buffer."""

    offsets: np.ndarray
    keys: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class Extractor:
    """Finds the n-grams of texts and their rows. This is all that prediction needs."""

    def __init__(self, tokenizer: Tokenizer, recipe: Any, slots: np.ndarray | None = None) -> None:
        word_order, char_min, char_max, weighting, _ = recipe
        if not (1 <= word_order <= 7 and 0 <= char_min <= char_max <= 16 and 0 <= weighting < len(WEIGHTINGS)):
            raise ValueError("its n-gram settings are impossible")
        self.tokenizer = tokenizer
        self.recipe = frozen(np.array(recipe, np.int64))
        self.slots = Vocabulary().slots if slots is None else frozen(slots)

    def state(self) -> dict[str, Any]:
        return {"tokenizer": self.tokenizer.state(), "recipe": self.recipe.tolist(), "slots": self.slots}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Extractor":
        return cls(Tokenizer(**state["tokenizer"]), state["recipe"], state["slots"])

    def facts(self) -> dict[str, Any]:
        word_order, char_min, char_max, _, _ = self.recipe.tolist()
        return {"word_ngrams": word_order, "char_ngrams": [char_min, char_max] if char_max else 0}

    def find(self, texts: Texts) -> Found:
        room = room_for.py_func(texts.size, texts.size + 2 * len(texts), self.recipe)
        offsets = np.zeros(len(texts) + 1, np.int64)
        arrays = [np.empty(room, kind) for kind in (np.uint64, np.uint32, np.float32, np.int64, np.int64)]
        describe_all(texts.buffer, texts.offsets, self.tokenizer.table, self.recipe, self.slots, (offsets, *arrays))
        return Found(offsets, *(array[: offsets[-1]] for array in arrays))

    def scaled(self, found: Found, lengths: np.ndarray) -> np.ndarray:
        """The features' values after scaling by their text's length, given each one's own length."""
        squares = np.diff(np.append(0, np.cumsum((lengths * found.values) ** 2, dtype=np.float64))[found.offsets])
        scales = length_scale.py_func(squares, self.recipe).astype(np.float32)
        return found.values * np.repeat(scales, np.diff(found.offsets))


class Features:
    """The features that training chose, and their weights.

    A text is first a sparse vector over the vocabulary. `expansion` turns that into what the learner sees: it applies
    IDF, and gives each known word its character n-grams. Being linear, it can be multiplied into the learned weights
    once, and prediction then reads one row for each word. `lengths` are the lengths of its rows.
    """

    def __init__(self, extractor: Extractor, keys: np.ndarray, lengths: np.ndarray, expansion: Any) -> None:
        self.extractor = extractor
        self.keys = keys
        self.lengths = lengths
        self.expansion = expansion

    @classmethod
    def choose(
        cls,
        texts: Texts,
        census: "Census",
        tokenizer: Tokenizer,
        recipe: Any,
        char_weight: float,
        kept: "Features | None" = None,
    ) -> "Features":
        """The n-grams of a census and the character n-grams of its words, in rows after those of `kept`."""
        from scipy import sparse

        vocabulary = Vocabulary.of(kept.keys[1:]) if kept else Vocabulary()
        rows = vocabulary.add(census.keys)
        words = np.flatnonzero((census.keys & ORDER_BITS == 1) & (recipe[CHAR_MAX] > 0))
        speller, owners, keys = Extractor(tokenizer, (1, *recipe[1:])), [words[:0]], [census.keys[:0]]
        for first in range(0, len(words), 1 << 14):
            part = words[first : first + (1 << 14)]
            found = speller.find(texts.cut(*census.places[part].T))
            is_gram = found.keys & ORDER_BITS == 0
            owners.append(np.repeat(part, np.diff(found.offsets))[is_gram])
            keys.append(found.keys[is_gram])
        owner, key = np.concatenate(owners), np.concatenate(keys)
        seen = Vocabulary().add(key)
        shared = np.bincount(seen)[seen] > 1  # an n-gram of one word alone says nothing that the word doesn't
        owner, grams = owner[shared], vocabulary.add(key[shared])

        size = vocabulary.size
        weights = np.where(vocabulary.keys & ORDER_BITS == 0, char_weight, 1).astype(np.float32)
        weights[0] = recipe[SCALING] == UNIT_LENGTH  # unknown words make a text longer, and so less certain
        if recipe[WEIGHTING] == TFIDF:
            counts = np.bincount(rows, census.counts, size) + np.bincount(grams, census.counts[owner], size)
            weights *= 1 + np.log((1 + len(texts)) / (1 + np.minimum(counts, len(texts))))
        unknown, weights[0] = weights[0], 0
        spelling = sparse.csr_array(
            (weights[grams], (rows[owner].astype(np.int32), grams.astype(np.int32))), (size, size)
        )
        expansion = (sparse.diags_array(weights) + spelling).tocsr()
        lengths = np.sqrt(expansion.power(2).sum(axis=1))
        lengths[0] = unknown
        if kept:
            lengths[: len(kept.lengths)] = kept.lengths
        extractor = Extractor(tokenizer, recipe, Vocabulary.of(vocabulary.keys[1:]).slots)
        return cls(extractor, vocabulary.keys, lengths, expansion)

    def state(self) -> dict[str, Any]:
        expansion = self.expansion if self.expansion is None else list(Rows.of(self.expansion))
        return {"extractor": self.extractor.state(), "keys": self.keys, "lengths": self.lengths, "expansion": expansion}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Features":
        size, extractor = len(state["lengths"]), Extractor.from_state(state["extractor"])
        check_slots(extractor.slots, size)
        expansion = state["expansion"] and Rows(*state["expansion"]).checked_matrix(size, size)
        return cls(extractor, state["keys"], state["lengths"], expansion)

    def unfolded(self, table: np.ndarray, count: int) -> np.ndarray:
        """Weights that the expansion turns into the first `count` rows of `table`. The other rows stay zero."""
        own = np.maximum(self.expansion.diagonal(), 1e-30)[:, None]
        weights = table / own
        weights[:count] += ((table - self.expansion @ weights) / own)[:count]
        return weights

    def matrix(self, texts: Texts) -> Any:
        """What the learner sees of a few texts, as a CSR matrix."""
        found = self.extractor.find(texts)
        values = self.extractor.scaled(found, self.lengths[found.rows])
        return Rows(found.offsets, found.rows, values).matrix(len(self.keys)) @ self.expansion

    def rows(self, texts: Texts, threads: int, listener: Listener) -> Rows:
        """The same for any number of texts, on disk if they are many."""
        chunks = texts.chunks(8 * CHUNK_BYTES)
        sizes, columns, values = [], Spool(np.uint32), Spool(np.float32)
        for matrix in thread_map(self.matrix, chunks, threads):
            sizes.append(np.diff(matrix.indptr))
            columns.append(matrix.indices)
            values.append(matrix.data)
            listener.progress("Finding features", len(sizes), len(chunks))
        return Rows(frozen(offsets_of(np.concatenate(sizes))), columns.array(), values.array())


@dataclass
class Census:
    """The word n-grams of some texts, commonest first, with the number of texts that hold each and one place of it."""

    keys: np.ndarray
    counts: np.ndarray
    places: np.ndarray

    @classmethod
    def take(cls, texts: Texts, tokenizer: Tokenizer, order: int, limit: int, threads: int) -> "Census":
        """Count in bounded memory: whenever there are four times `limit` n-grams, the rarer half is forgotten."""
        extractor = Extractor(tokenizer, (order, 0, 0, 0, 0))
        vocabulary, counts, places = Vocabulary(), np.zeros(1, np.int64), np.zeros((1, 2), np.int64)
        for found in thread_map(extractor.find, texts.chunks(CHUNK_BYTES), threads):
            if vocabulary.size > 4 * limit:
                kept = np.argsort(-counts[: vocabulary.size], kind="stable")[: 2 * limit]
                vocabulary, kept = Vocabulary.of(vocabulary.keys[kept]), np.append(0, kept)
                counts, places = counts[kept], places[kept]
            known = vocabulary.size
            rows = vocabulary.add(found.keys)
            if vocabulary.size > len(counts):
                counts, places = np.pad(counts, (0, vocabulary.size)), np.pad(places, ((0, vocabulary.size), (0, 0)))
            np.add.at(counts, rows, 1)
            new = np.flatnonzero(rows >= known)
            places[rows[new], 0], places[rows[new], 1] = found.starts[new], found.ends[new]
        return cls(vocabulary.keys[1:], counts[1 : vocabulary.size], places[1 : vocabulary.size])

    def commonest(self, min_count: int, limit: int) -> "Census":
        kept = np.flatnonzero(self.counts >= min_count)
        kept = kept[np.argsort(-self.counts[kept], kind="stable")[:limit]]
        return Census(self.keys[kept], self.counts[kept], self.places[kept])
