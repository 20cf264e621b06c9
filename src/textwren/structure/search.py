"""Writing a sequence a word at a time, from anything that scores the next word."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from textwren.structure.ranking import best_in_rows, likeliest


class Hypothesis(NamedTuple):
    score: float
    ids: list[int]


class Stepper(NamedTuple):
    """A state has a row for each unfinished sequence.

    `scores` gives each row's log probabilities of the next word. `advance` takes the rows that go on, perhaps
    repeated, and the word that each takes, and gives their state. Rows that began as one always stay side by side.
    """

    scores: Callable[[Any], np.ndarray]
    advance: Callable[[Any, np.ndarray, np.ndarray], Any]
    end: int


def beam_search(stepper: Stepper, state: Any, width: int, limits: np.ndarray) -> list[list[Hypothesis]]:
    """For each row of the state, its likeliest sequences, best first. Width 1 is greedy.

    Those that lack the end mark hit the row's limit, and come last. A beam narrows by one for each that ends.
    """
    found: list[list[Hypothesis]] = [[] for _ in limits]
    owners, room = np.arange(len(limits)), np.full(len(limits), width)
    totals, ids = np.zeros(len(limits)), np.zeros((len(limits), 0), np.int64)
    while len(owners):
        scores, words = best_in_rows(stepper.scores(state), width)
        offers, offering = (totals[:, None] + scores).ravel(), np.repeat(owners, scores.shape[1])
        order = np.lexsort((-offers, offering))
        ranks = np.arange(len(order)) - offering.searchsorted(offering)
        taken = order[(ranks < room[offering]) & (offers[order] > -np.inf)]
        is_stuck = np.bincount(offering[taken], minlength=len(limits))[owners] == 0  # no word can follow
        for row in np.flatnonzero(is_stuck).tolist():
            found[owners[row]].append(Hypothesis(float(totals[row]), ids[row].tolist()))
        rows, words, totals, owners = taken // scores.shape[1], words.ravel()[taken], offers[taken], offering[taken]
        ids = np.column_stack([ids[rows], words])
        is_done = (words == stepper.end) | (ids.shape[1] >= limits[owners])
        for row in np.flatnonzero(is_done).tolist():
            found[owners[row]].append(Hypothesis(float(totals[row]), ids[row].tolist()))
            room[owners[row]] -= 1
        rows, words, totals, owners, ids = (each[~is_done] for each in (rows, words, totals, owners, ids))
        state = stepper.advance(state, rows, words) if len(rows) else None
    return [sorted(own, key=lambda each: (each.ids[-1:] != [stepper.end], -each.score)) for own in found]


def sample(
    stepper: Stepper, state: Any, limit: int, temperature: float, top_k: int | None, top_p: float, random: Any
) -> Hypothesis:
    """From a state of one row, whose scores are base-10 logarithms."""
    ids: list[int] = []
    total = 0.0
    while len(ids) < limit and stepper.end not in ids[-1:]:
        scores = np.nan_to_num(stepper.scores(state)[0].astype(np.float64), nan=-np.inf, neginf=-np.inf)
        places = likeliest(scores, top_k or len(scores)) if top_k or top_p < 1 else np.flatnonzero(scores > -np.inf)
        if not len(places):
            break
        sums = np.cumsum(10 ** ((scores[places] - scores[places].max()) / temperature))
        kept = np.searchsorted(sums, top_p * sums[-1])
        ids.append(int(places[np.searchsorted(sums, random.random() * sums[kept], "right")]))
        total, state = total + scores[ids[-1]], stepper.advance(state, np.zeros(1, np.int64), np.array(ids[-1:]))
    return Hypothesis(float(total), ids)
