"""Texts as rows of a matrix that has a column for each of the commonest words."""

from typing import Any

from textwren.data import Texts
from textwren.errors import DataError
from textwren.progress import Listener
from textwren.text.features import Census, Features
from textwren.text.ngrams import TFIDF, UNIT_LENGTH
from textwren.text.tokenizer import Tokenizer

_LEAST_COUNTED = 1 << 18


class BagOfWords:
    """TF-IDF, over the length that the row would have if unknown words had columns too. So a row's squares add up to
    the share of the text that is known: 1 at most, and 0 for an empty text."""

    def __init__(self, features: Features, words: list[str]) -> None:
        self.features, self.words = features, words

    @classmethod
    def learn(cls, texts: Texts, tokenizer: Tokenizer, most: int, min_count: int, threads: int) -> "BagOfWords":
        census = Census.take(texts, tokenizer, 1, max(most, _LEAST_COUNTED), threads).commonest(min_count, most)
        if not len(census.keys):
            raise DataError(f"No word is in {min_count} or more texts. Check the text column, or lower --min-count.")
        features = Features.choose(texts, census, tokenizer, (1, 0, 0, TFIDF, UNIT_LENGTH), 0)
        features.lengths[0] = features.lengths.max()  # an unknown word is at least as rare as any other
        return cls(features, [word if tokenizer.keep_case else word.lower() for word in texts.cut(*census.places.T)])

    def apply(self, texts: Texts, threads: int = 1) -> Any:
        return self.features.rows(texts, threads, Listener()).matrix(len(self.words) + 1)[:, 1:]

    def state(self) -> dict[str, Any]:
        return {"features": self.features.state(), "words": self.words}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "BagOfWords":
        features, words = Features.from_state(state["features"]), list(map(str, state["words"]))
        if not len(words) + 1 == len(features.keys) == features.expansion.shape[0]:
            raise ValueError("its words don't match its features")
        return cls(features, words)
