"""From a word to the rows of a table of vectors whose mean stands for it."""

from typing import Any

import numpy as np

from textwren.data import Texts, offsets_of, ranges
from textwren.text.lexicon import entry_keys
from textwren.text.spelling import speller_from
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import Vocabulary
from textwren.text.words import exact_keys


def _keys(words: Texts, tokenizer: Tokenizer) -> np.ndarray:
    """A word is looked up as it is spelled, and failing that with case and accents' forms ignored."""
    parts = [words[first : first + (1 << 16)] for first in range(0, len(words) or 1, 1 << 16)]
    plain = np.concatenate([entry_keys(part, tokenizer).words for part in parts])
    return np.concatenate([exact_keys(words.buffer, words.offsets[:-1], words.offsets[1:]), plain])


class WordIndex:
    """The rows of the words come first in the table, and any of character n-grams last."""

    def __init__(self, state: dict[str, Any], tokenizer: Tokenizer, table_rows: int) -> None:
        if state["keys"].dtype != np.uint64 or state["keys"].ndim != 1:
            raise ValueError("its vocabulary has the wrong shape")
        self._vocabulary, self._rows, self._tokenizer = Vocabulary.of(state["keys"]), state["rows"], tokenizer
        self._speller = state.get("speller") and speller_from(state["speller"])
        self._count = table_rows - (self._speller.size if self._speller else 0)
        if self._rows.shape != state["keys"].shape or self._rows.min() < 0 or self._rows.max() >= self._count:
            raise ValueError("its words don't fit their vectors")

    @staticmethod
    def state_for(words: Texts, tokenizer: Tokenizer, speller: Any = None) -> dict[str, Any]:
        """Of words that look alike, the first counts."""
        keys, firsts = np.unique(_keys(words, tokenizer), return_index=True)
        return {"keys": keys, "rows": (firsts % len(words)).astype(np.int32), "speller": speller and speller.state()}

    def find(self, words: Texts) -> np.ndarray:
        """Each word's own row, or -1."""
        exact, plain = self._vocabulary.find(_keys(words, self._tokenizer)).reshape(2, -1).astype(np.int64)
        found = np.where(exact > 0, exact, plain)
        return np.where(found > 0, self._rows[found - 1], -1).astype(np.int64)

    def rows(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        """Offsets and rows: a word's own, or else those of its n-grams. It may have none."""
        own = self.find(words)
        sizes, unknown = (own >= 0).astype(np.int64), np.flatnonzero(own < 0)
        if not self._speller or not len(unknown):
            return offsets_of(sizes), own[own >= 0]
        bounds, grams = self._speller.rows(words[unknown])
        sizes[unknown] = np.diff(bounds)
        offsets, rows = offsets_of(sizes), np.repeat(own, sizes)
        rows[ranges(offsets[unknown], sizes[unknown])] = self._count + grams
        return offsets, rows
