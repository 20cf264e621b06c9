"""What every language model can do, whatever it is made of. All scores are base-10 logarithms."""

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
        encoded = self.words.encode(self.words.splitter.cleaned(inputs))
        return sum_lines(*encoded, self.logprobs(encoded.ids), self.words.novel_cost)

    def line_logprob(self, line: str) -> float:
        return float(self.scores(Texts.one(line))[0, LOGPROB])

    def facts(self) -> dict[str, Any]:
        return {"vocabulary": len(self.words)}
