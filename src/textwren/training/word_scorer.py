"""What every language model can do, whatever it is made of. All scores are base-10 logarithms."""

import itertools
from abc import abstractmethod
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.kernel.compile import kernel
from textwren.text.word_list import BEGIN, UNKNOWN, WordList
from textwren.training.learner import Scorer

LOGPROB, TOKENS, UNKNOWNS, KNOWN_LOGPROB = range(4)
"""The columns of a line's scores. Tokens include the end mark."""


@kernel
def sum_lines(offsets: np.ndarray, ids: np.ndarray, novel: np.ndarray, logprobs: np.ndarray, cost: float) -> np.ndarray:
    sums = np.empty((len(offsets) - 1, 4))
    for line in range(len(sums)):
        known, unknown, tokens, unknowns = 0.0, 0.0, 0, 0
        for i in range(np.uint64(offsets[line]), np.uint64(offsets[line + 1])):
            if ids[i] == UNKNOWN:
                unknown, unknowns = unknown + logprobs[i] - cost * novel[i], unknowns + 1
            else:
                known += logprobs[i]
            tokens += ids[i] != BEGIN
        sums[line, LOGPROB], sums[line, TOKENS] = known + unknown, tokens
        sums[line, UNKNOWNS], sums[line, KNOWN_LOGPROB] = unknowns, known
    return sums


def unknown_rate(sums: np.ndarray, lines: int = 1) -> Any:
    """The share of the words that are unknown, from the columns of scores. End marks aren't words."""
    return sums[UNKNOWNS] / np.maximum(sums[TOKENS] - lines, 1)


class WordScorer(Scorer):
    outputs = 4
    words: WordList

    @abstractmethod
    def logprobs(self, ids: np.ndarray) -> np.ndarray:
        """Each word's score after those before it. The words start with `<s>`, which scores 0 and forgets the past."""

    @abstractmethod
    def advance(self, state: Any, ids: list[int]) -> Any:
        """The state after more words. None is the state before a sentence's `<s>`. States are never changed."""

    @abstractmethod
    def distribution(self, state: Any) -> np.ndarray:
        """The score of every word as the next one."""

    def next_logprob(self, state: Any, word: int) -> float:
        return float(self.distribution(state)[word])

    def scores(self, inputs: Any) -> np.ndarray:
        cleaned = self.words.splitter.cleaned(inputs)
        encoded = self.words.encode(cleaned)
        sums = sum_lines(*encoded, logprobs := self.logprobs(encoded.ids), self.words.novel_cost)
        if self.words.splitter.normalize:
            # datatrove's figures come from a running total of 32 bits, and from counting at Unicode's spaces too.
            scores = logprobs - encoded.novel * np.float32(self.words.novel_cost)
            sums[:, LOGPROB] = [scores[a:b].cumsum()[-1] for a, b in itertools.pairwise(encoded.offsets.tolist())]
            sums[:, TOKENS] = [len(line.split()) + 1 for line in cleaned]
        return sums

    def prepare(self, **steps: Any) -> None:
        """Add to the steps that text goes through first, or replace some."""
        self.words.splitter.prepare(**self.words.splitter.preparation() | steps)

    def line_logprob(self, line: str) -> float:
        return float(self.scores(Texts.one(line))[0, LOGPROB])

    def facts(self) -> dict[str, Any]:
        splitter = self.words.splitter
        steps = {"normalize": splitter.normalize, "sentencepiece": bool(splitter.pieces)}
        return {"vocabulary": len(self.words), **{name: step for name, step in steps.items() if step}}
