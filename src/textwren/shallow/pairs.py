"""Sentence pairs for the models of n-grams, which see each pair as one text with its differences marked."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.text.pairs import mark_differences
from textwren.text.tokenizer import Tokenizer
from textwren.training.learner import Evidence, Learner, Problem, Scorer
from textwren.training.splits import Fold


class PairScorer(Scorer):
    def __init__(self, inner: Scorer, tokenizer: Tokenizer) -> None:
        self.inner, self.tokenizer, self.outputs = inner, tokenizer, inner.outputs

    def scores(self, inputs: Any) -> np.ndarray:
        return self.inner.scores(mark_differences(inputs, self.tokenizer))

    def evidence(self, inputs: Any, directions: np.ndarray) -> list[Evidence]:
        return self.inner.evidence(mark_differences(inputs, self.tokenizer), directions)

    def facts(self) -> dict[str, Any]:
        return self.inner.facts()

    def state(self) -> dict[str, Any]:
        return {"kind": "marked-pairs", "members": [self.inner.state()], "tokenizer": self.tokenizer.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "PairScorer":
        if state["members"][0].width:
            raise ValueError("its member doesn't read text")
        return cls(state["members"][0], Tokenizer(**state["tokenizer"]))


class PairLearner(Learner):
    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        init = problem.init
        self.tokenizer = init.scorer.tokenizer if init else Tokenizer.chosen(problem.settings)
        marked = Texts.join(mark_differences(chunk, self.tokenizer) for chunk in problem.inputs.chunks(1 << 20))
        settings = problem.settings | {"tokenizer": "whitespace"}
        init = init and dataclasses.replace(init, scorer=init.scorer.inner)
        super().__init__(dataclasses.replace(problem, inputs=marked, settings=settings, init=init))
        self.inner = make(self.problem)

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        return self.inner.validate(folds)

    def chosen_epochs(self) -> int | None:
        return self.inner.chosen_epochs()

    def finish(self) -> Scorer:
        return PairScorer(self.inner.finish(), self.tokenizer)
