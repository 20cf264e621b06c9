"""A weighted mixture of language models, over the union of their vocabularies."""

from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import OptionError
from textwren.text.word_list import BEGIN, UNKNOWN, WordList
from textwren.training.word_scorer import WordScorer

_LN10 = float(np.log(10))


class Mixture(WordScorer):
    """Each member shares its unknown word's probability among the words that it lacks."""

    def __init__(self, members: list[Any], weights: Any) -> None:
        self.members, self.weights = members, np.array(weights, np.float64).reshape(len(members))
        self.threaded = any(member.threaded for member in members)
        lists: list[WordList] = [member.words for member in members]
        if not all(each.splitter.is_like(lists[0].splitter) for each in lists):
            raise OptionError(
                "Models can be mixed only if they have the same --tokenizer, --lowercase and --alphabet, "
                "and the same --sentencepiece and --normalize."
            )
        union = list(dict.fromkeys(word for each in lists for word in each.spellings))
        self.numbers, self.shares, unseen = [], [], []
        for each in lists:
            numbers = each.numbers(union)
            lacking = int((numbers < 0).sum())
            unseen.append(max(1, each.unknown_kinds - lacking))
            shares = np.where(numbers < 0, -np.log10(lacking + unseen[-1]), 0)
            shares[UNKNOWN] = np.log10(unseen[-1] / (lacking + unseen[-1]))
            self.numbers.append(np.maximum(numbers, UNKNOWN).astype(np.uint32))
            self.shares.append(shares)
        self.words = WordList(lists[0].splitter, Texts.pack(union), max(unseen))

    def run_on(self, threads: int, device: str | None) -> None:
        for member in self.members:
            member.run_on(threads, device if member.threaded or not self.threaded else None)

    def prepare(self, **steps: Any) -> None:
        for member in self.members:  # the first one's splitter is also the mixture's
            member.prepare(**steps)

    def member_logprobs(self, ids: np.ndarray, **options: Any) -> np.ndarray:
        parts = zip(self.members, self.numbers, self.shares, strict=True)
        return np.array([member.logprobs(numbers[ids], **options) + shares[ids] for member, numbers, shares in parts])

    def mixed(self, logprobs: Any) -> Any:
        with np.errstate(divide="ignore"):
            weighted = np.asarray(logprobs).T * _LN10 + np.log(self.weights)
        return np.logaddexp.reduce(weighted, axis=-1) / _LN10

    def logprobs(self, ids: np.ndarray, **options: Any) -> np.ndarray:
        return np.where(ids == BEGIN, 0, self.mixed(self.member_logprobs(ids, **options))).astype(np.float32)

    def advance(self, state: Any, ids: list[int]) -> Any:
        parts = zip(self.members, self.numbers, state or [None] * len(self.members), strict=True)
        return tuple(member.advance(each, numbers[ids].tolist()) for member, numbers, each in parts)

    def distribution(self, state: Any) -> np.ndarray:
        parts = zip(self.members, self.numbers, self.shares, state, strict=True)
        return self.mixed([member.distribution(each)[numbers] + shares for member, numbers, shares, each in parts])

    def next_logprob(self, state: Any, word: int) -> float:
        parts = zip(self.members, self.numbers, self.shares, state, strict=True)
        return float(
            self.mixed([m.next_logprob(each, int(numbers[word])) + shares[word] for m, numbers, shares, each in parts])
        )

    def fit_weights(self, logprobs: np.ndarray) -> None:
        """By EM, from each member's scores of held-out words."""
        top = logprobs.max(axis=0)
        chances = 10 ** (logprobs[:, np.isfinite(top)] - top[np.isfinite(top)])
        for _ in range(1000 if chances.size else 0):
            before, self.weights = self.weights, self.weights * (chances / (self.weights @ chances)).mean(axis=1)
            if abs(self.weights - before).max() < 1e-6:
                break

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "weights": self.weights.tolist()}

    def state(self) -> dict[str, Any]:
        return {"kind": "mixture", "members": [member.state() for member in self.members], "weights": self.weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Mixture":
        if not ((state["weights"] >= 0).all() and abs(state["weights"].sum() - 1) < 1e-3):
            raise ValueError("its mixture's weights don't sum to one")
        try:
            return cls(state["members"], state["weights"])
        except OptionError:
            raise ValueError("its members don't fit together") from None
