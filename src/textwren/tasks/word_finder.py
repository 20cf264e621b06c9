"""What a model of words needs before it can score: sentences from raw text or word lists, and what it knows of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from textwren.data import Texts, frozen, ranges
from textwren.errors import DataError
from textwren.text.gazetteer import Gazetteer
from textwren.text.segmenter import Segmented, Segmenter
from textwren.text.vocabulary import Vocabulary, check_slots, find_all
from textwren.text.words import Sentences, exact_keys
from textwren.training.tagging import Marked

MOST_WORDS = 100_000


def check_lengths(sentences: Sentences) -> None:
    if len(sentences.numbers) > MOST_WORDS and (longest := np.diff(sentences.offsets).max()) > MOST_WORDS:
        raise DataError(
            f"A sentence has {longest:,} words, and the limit is {MOST_WORDS:,}. Split it, or give raw text."
        )


def is_raw(item: Any) -> bool:
    """A string, or a missing one, and not a list of words."""
    return isinstance(item, str) or not hasattr(item, "__iter__")


def _keys(words: Texts) -> np.ndarray:
    return exact_keys(words.buffer, words.offsets[:-1], words.offsets[1:])


@dataclass
class WordFinder:
    segmenter: Segmenter
    gazetteer: Gazetteer | None
    seen: np.ndarray
    """The slots of the training words' vocabulary."""

    @classmethod
    def learn(cls, segmenter: Segmenter, gazetteer: Gazetteer | None, sentences: Sentences, rows: int) -> "WordFinder":
        seen = _keys(sentences.words)[np.unique(sentences.numbers[: sentences.offsets[rows]])]
        return cls(segmenter, gazetteer, Vocabulary.of(seen).slots)

    def state(self) -> dict[str, Any]:
        gazetteer = None if self.gazetteer is None else self.gazetteer.state()
        return {"segmenter": self.segmenter.state(), "gazetteer": gazetteer, "seen": self.seen}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "WordFinder":
        check_slots(state["seen"], len(state["seen"]))
        gazetteer = state["gazetteer"] and Gazetteer.from_state(state["gazetteer"])
        return cls(Segmenter.from_state(state["segmenter"]), gazetteer, frozen(state["seen"]))

    def split(self, items: list[Any]) -> Segmented:
        """All raw texts, or all lists of words. A list is one sentence, whose places count words."""
        if is_raw(items[0]):
            return self.segmenter.split(Texts.pack(items))
        try:
            sentences = Sentences.given(items)
        except TypeError:
            raise DataError("A sentence must be a list of strings, and one holds something else.") from None
        check_lengths(sentences)
        starts = ranges(np.zeros(len(items), np.int64), np.diff(sentences.offsets))
        return Segmented(sentences, np.arange(len(items) + 1), starts, starts + 1)

    def multiwords(self, items: list[Any]) -> list[list[tuple[int, int, str]]]:
        from textwren.formats.tagged.outputs import multiwords_of

        sentences, firsts, starts, ends = self.split(items)
        places, bounds = list(zip(starts.tolist(), ends.tolist(), strict=True)), pairwise(sentences.offsets[firsts])
        return [multiwords_of(item, places[first:stop]) for item, (first, stop) in zip(items, bounds, strict=True)]

    def marked(self, sentences: Sentences) -> Marked:
        if self.gazetteer is None:
            return Marked(sentences, np.zeros((len(sentences.numbers), 0), np.uint8))
        return Marked(sentences, self.gazetteer.marks(sentences))

    def unseen(self, sentences: Sentences) -> np.ndarray:
        return (find_all(self.seen, _keys(sentences.words)) == 0)[sentences.numbers]
