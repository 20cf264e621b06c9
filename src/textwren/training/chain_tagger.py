"""A tagger that decodes a weighted sum of its members' scores. The weights also calibrate its probabilities."""

import functools
from typing import Any

import numpy as np

from textwren.structure import chain
from textwren.structure.nesting import layers
from textwren.text.schemes import Scheme, Spans
from textwren.training.learner import Problem
from textwren.training.members import Member, MemberLearner
from textwren.training.splits import Fold
from textwren.training.tagging import Marked, SpanFinder, TagScorer, decode

_BOLDNESS, _WORTHWHILE_GAIN = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0), 0.005
_PULL = 20
"""Draws the weights towards a plain mean, which matters where few words are held out."""


def _weighted(weights: Any, arrays: list[np.ndarray]) -> np.ndarray:
    return functools.reduce(np.add, [float(weight) * array for weight, array in zip(weights, arrays, strict=True)])


def _leaning(scheme: Scheme, boldness: float) -> np.ndarray:
    """What is added to each row of transitions. O is the first tag."""
    return np.where(np.arange(scheme.size + 1), 0, -boldness).astype(np.float32)


class ChainTagger(SpanFinder):
    def __init__(self, scheme: Scheme, members: list[TagScorer], weights: list[float], boldness: float) -> None:
        self.scheme, self.members, self.weights, self.boldness = scheme, members, weights, boldness
        self.lists, self.threaded = members[0].lists, members[0].threaded
        if any(each.transitions.shape != (scheme.size + 1,) * 2 or each.lists != self.lists for each in members):
            raise ValueError("its weights don't fit its tags")
        transitions = _weighted(weights, [each.transitions for each in members])
        if not np.isfinite(transitions + boldness).all():
            raise ValueError("its weights aren't all numbers")
        self._chain = chain.Chain(transitions + scheme.constraints(), _leaning(scheme, boldness))

    def run_on(self, threads: int, device: str | None) -> None:
        self.members[0].run_on(threads, device)

    def find(self, marked: Marked, with_chances: bool) -> Spans:
        scores = _weighted(self.weights, [member.scores(marked) for member in self.members])
        return decode(self._chain, self.scheme, scores, marked.sentences.offsets, with_chances)

    def facts(self) -> dict[str, Any]:
        return {name: value for member in self.members for name, value in member.facts().items()}

    def state(self) -> dict[str, Any]:
        members = [member.state() for member in self.members]
        choices = {"weights": self.weights, "boldness": self.boldness}
        return {"kind": "chain", "scheme": self.scheme.state(), "members": members, **choices}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "ChainTagger":
        return cls(Scheme(**state["scheme"]), state["members"], state["weights"], state["boldness"])


class ChainLearner(MemberLearner):
    def __init__(self, problem: Problem, plan: list[Member]) -> None:
        super().__init__(problem, plan)
        self.weights, self.boldness = np.full(len(plan), 1 / len(plan)), 0.0

    def combine(self, outputs: list[list[Any]], folds: list[Fold]) -> list[Any]:
        """Under the weights that make the held-out tags likeliest."""
        from scipy.optimize import minimize

        gold, even = self.problem.targets, np.full(len(self.members), 1 / len(self.members))
        # A dev set may have overlapping spans, which no path could give.
        tags = gold.scheme.tags(gold.spans.take(layers(*gold.spans[:2]) == 0), gold.missing)
        constraints = gold.scheme.constraints()
        held = [self.problem.inputs.take(fold.held) for fold in folds]

        def mixed(weights: np.ndarray, members: list[Any]) -> dict[str, np.ndarray]:
            return {name: _weighted(weights, [each[name] for each in members]) for name in ("scores", "transitions")}

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            total, slopes = _PULL * ((weights - even) ** 2).sum(), 2 * _PULL * (weights - even)
            for members, (part, places) in zip(outputs, held, strict=False):
                scores, transitions = mixed(weights, members).values()
                found = chain.loss(scores, part.sentences.offsets, tags[places], transitions + constraints)
                total += found[0]
                slopes += [
                    np.vdot(found[1], each["scores"]) + np.vdot(found[2], each["transitions"]) for each in members
                ]
            return total, slopes

        self.weights = minimize(loss, even, jac=True, bounds=[(0.01, 4)] * len(even), tol=1e-4).x
        return self._emboldened([mixed(self.weights, members) for members in outputs], folds)

    def _emboldened(self, outputs: list[Any], folds: list[Fold]) -> list[Any]:
        """Where most entities are unseen, the likeliest path misses so many that leaning away from O raises F1."""
        gold, held, best = self.problem.targets, [fold.held for fold in folds[: len(outputs)]], (-1.0, outputs)
        for boldness in _BOLDNESS if outputs and not gold.scheme.is_plain else ():
            leaning = _leaning(gold.scheme, boldness)
            tried = [each | {"transitions": each["transitions"] + leaning} for each in outputs]
            if (score := gold.scores(self.problem.inputs, tried, held)["f1"]) > best[0] + _WORTHWHILE_GAIN:
                best, self.boldness = (score, tried), boldness
        return best[1]

    def chosen_epochs(self) -> int | None:
        return self.members[0].chosen_epochs()

    def assemble(self, scorers: list[Any]) -> ChainTagger:
        return ChainTagger(self.problem.targets.scheme, scorers, self.weights.round(3).tolist(), self.boldness)
