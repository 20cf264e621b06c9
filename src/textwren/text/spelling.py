"""The character n-grams from which a word vector is made, so that an unseen word has one too."""

from typing import Any

import numpy as np

from textwren.data import Texts, offsets_of
from textwren.text.fasttext_hashing import FastTextSpeller
from textwren.text.features import Extractor
from textwren.text.ngrams import ORDER_BITS
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import Vocabulary, check_slots, find_all

_MOST = 2_000_000
_WORDS_AT_ONCE = 1 << 14


class Speller:
    def __init__(self, extractor: Extractor, slots: np.ndarray, size: int) -> None:
        check_slots(slots, size + 1)
        self._extractor, self._slots, self.size = extractor, slots, size

    @classmethod
    def learn(cls, words: Texts, shortest: int, longest: int) -> "Speller":
        """Keeps the n-grams that several words share. Any other says nothing that its word doesn't."""
        extractor, vocabulary = Extractor(Tokenizer("whitespace"), (1, shortest, longest, 0, 0)), Vocabulary()
        counts = np.bincount(vocabulary.add(cls(extractor, vocabulary.slots, 0)._keys(words)[1]), minlength=1)
        kept = np.argsort(-counts, kind="stable")[: min(_MOST, (counts > 1).sum())]
        return cls(extractor, Vocabulary.of(vocabulary.keys[kept]).slots, len(kept))

    def _keys(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        owners, keys = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)]
        for first in range(0, len(words), _WORDS_AT_ONCE):
            found = self._extractor.find(words[first : first + _WORDS_AT_ONCE])
            is_gram = found.keys & ORDER_BITS == 0
            owners.append(first + np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))[is_gram])
            keys.append(found.keys[is_gram])
        return np.concatenate(owners), np.concatenate(keys)

    def rows(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        """Word `i` has the known n-grams `rows[offsets[i]:offsets[i + 1]]`."""
        owners, keys = self._keys(words)
        found = find_all(self._slots, keys).astype(np.int64)
        return offsets_of(np.bincount(owners[found > 0], minlength=len(words))), found[found > 0] - 1

    def state(self) -> dict[str, Any]:
        return {"extractor": self._extractor.state(), "slots": self._slots, "size": self.size}


def speller_from(state: dict[str, Any]) -> Any:
    """Ours, or that of a fastText model."""
    if "extractor" not in state:
        return FastTextSpeller(**state)
    return Speller(Extractor.from_state(state["extractor"]), state["slots"], state["size"])
