"""Scores for tags and for spans."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textwren.text.schemes import Spans
from textwren.training.metrics import label_scores, overlap_scores


def touching(spans: Spans, places: np.ndarray) -> np.ndarray:
    """Whether each span covers a place that is true."""
    totals = np.append(0, places.cumsum())
    return totals[spans.ends] > totals[spans.starts]


def partners(true: Spans, said: Spans) -> np.ndarray:
    """For each span that was said, the true one with its edges, or -1. Spans of the same label are paired first."""
    both, size = Spans.join([true, said]), len(true.starts)
    edges = np.unique(both.starts * (both.ends.max(initial=0) + 1) + both.ends, return_inverse=True)[1]
    found, is_free = np.full(len(said.starts), -1), np.ones(size, np.bool_)
    for keys in (edges * (both.labels.max(initial=0) + 1) + both.labels, edges):
        while True:  # a span may be repeated
            free, single = np.flatnonzero(is_free), np.flatnonzero(found < 0)
            _, ours, theirs = np.intersect1d(keys[free], keys[size + single], return_indices=True)
            if not len(ours):
                break
            found[single[theirs]], is_free[free[ours]] = free[ours], False
    return found


def span_scores(names: Sequence[Any], true: Spans, said: Spans) -> dict[str, Any]:
    """A span is right if its edges and its label all are."""
    both = Spans.join([true, said])
    counts = [np.bincount(each.labels, minlength=len(names)) for each in (both.in_order(), said, true)]
    hits = counts[1] + counts[2] - counts[0]
    scores = overlap_scores(names, hits, *counts[1:])
    return {
        "precision": int(hits.sum()) / max(len(said.starts), 1),
        "recall": int(hits.sum()) / max(len(true.starts), 1),
        "f1": scores.pop("micro_f1"),
        **scores,
    }


def tagger_scores(names: Sequence[Any], is_plain: bool, true: Spans, said: Spans, missing: Any) -> dict[str, Any]:
    """What is said of words that have no gold tag counts neither way."""
    said = said.take(~touching(said, missing)) if missing.any() else said
    if not is_plain or not len(true.starts):
        return span_scores(names, true, said) | ({"accuracy": 0.0} if is_plain else {})
    scores = label_scores(names, true.labels[true.starts.argsort()], said.labels[said.starts.argsort()])
    del scores["micro_f1"]
    return scores
