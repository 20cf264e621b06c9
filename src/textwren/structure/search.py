"""Writing a sequence a word at a time, from anything that scores the next word."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Hypothesis(NamedTuple):
    score: float
    ids: tuple[int, ...]
    state: Any


class Stepper(NamedTuple):
    """`scores` gives the next word's base-10 log probabilities in a state, and `advance` the state after a word."""

    scores: Callable[[Any], np.ndarray]
    advance: Callable[[Any, int], Any]
    end: int


def likeliest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first, leaving out the impossible."""
    places = np.flatnonzero(
        (scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]) & (scores > -np.inf)
    )
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def beam_search(stepper: Stepper, state: Any, width: int, limit: int) -> list[Hypothesis]:
    """The likeliest sequences, best first. Those that end without the end mark hit the limit. Width 1 is greedy."""
    beam: list[Hypothesis] = [Hypothesis(0.0, (), state)]
    finished: list[Hypothesis] = []
    for _ in range(limit):
        offers = []
        for each in beam:
            scores = stepper.scores(each.state)
            offers += [
                Hypothesis(each.score + float(scores[w]), (*each.ids, int(w)), each.state)
                for w in likeliest(scores, width)
            ]
        if not offers:
            break
        best = sorted(offers, key=lambda each: -each.score)[: width - len(finished)]
        finished += [each for each in best if each.ids[-1] == stepper.end]
        beam = [
            each._replace(state=stepper.advance(each.state, each.ids[-1]))
            for each in best
            if each.ids[-1] != stepper.end
        ]
    return sorted(finished, key=lambda each: -each.score) + beam


def sample(
    stepper: Stepper, state: Any, limit: int, temperature: float, top_k: int | None, top_p: float, random: Any
) -> Hypothesis:
    ids: list[int] = []
    total = 0.0
    while len(ids) < limit and stepper.end not in ids[-1:]:
        scores = stepper.scores(state).astype(np.float64)
        places = likeliest(scores, top_k or len(scores)) if top_k or top_p < 1 else np.flatnonzero(scores > -np.inf)
        if not len(places):
            break
        sums = np.cumsum(10 ** ((scores[places] - scores[places].max()) / temperature))
        kept = np.searchsorted(sums, top_p * sums[-1])
        ids.append(int(places[np.searchsorted(sums, random.random() * sums[kept], "right")]))
        total, state = total + scores[ids[-1]], stepper.advance(state, ids[-1])
    return Hypothesis(float(total), tuple(ids), state)
