"""Both decoders, against a list of all that they could give."""

import functools
import itertools

import numpy as np
import pytest

from textwren import DependencyTree
from textwren.data import offsets_of
from textwren.structure.chart import best_brackets
from textwren.structure.nesting import candidates
from textwren.structure.spanning_tree import best_heads


def is_tree(heads):
    numbered = [0 if head == word else head + 1 for word, head in enumerate(heads)]
    return DependencyTree(["w"] * len(heads), numbered, ["x"] * len(heads)).fault() is None


@functools.cache
def all_trees(size):
    found = np.array([heads for heads in itertools.product(range(size), repeat=size) if is_tree(heads)])
    assert len(found) == size ** (size - 1), "Cayley's formula"
    return found


@pytest.mark.parametrize("roots", [0, 3], ids=["plain", "every word wants to be the root"])
@pytest.mark.parametrize("rounded", [False, True], ids=["distinct", "ties"])
def test_the_spanning_tree_is_the_best_with_one_root(roots, rounded):
    random = np.random.default_rng(0)
    lengths = random.integers(0, 7, 400)
    scores = (random.normal(size=(400, 6, 6)) + roots * np.eye(6)).round(0 if rounded else 6).astype(np.float32)
    for own, heads in zip(scores, np.split(best_heads(scores, lengths), lengths.cumsum()[:-1]), strict=True):
        if size := len(heads):
            assert is_tree(heads)
            best = own[np.arange(size), all_trees(size)].sum(axis=1).max()
            assert own[np.arange(size), heads].sum() == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 0])
def test_senseless_scores_still_give_a_tree(value):
    assert is_tree(best_heads(np.full((1, 30, 30), value, np.float32), np.array([30])))
    assert best_brackets(np.full(465, value, np.float32), np.array([30]))[29]


def test_the_chart_finds_the_best_brackets():
    random = np.random.default_rng(0)
    lengths = random.integers(1, 6, 60)
    starts, ends = candidates(offsets := offsets_of(lengths), 5)
    scores = random.normal(size=len(starts)).astype(np.float32)
    chosen = best_brackets(scores, lengths)
    for first, stop in itertools.pairwise(offsets):
        own = np.flatnonzero((starts >= first) & (starts < stop))
        a, b = starts[own], ends[own]
        crossing = (a[:, None] < a) & (a < b[:, None]) & (b[:, None] < b)
        sets = np.arange(2 ** len(own))[:, None] >> np.arange(len(own)) & 1
        sets = sets[(((sets @ crossing) * sets).sum(axis=1) == 0) & (sets[:, stop - first - 1] == 1)]
        assert chosen[own].tolist() == sets[(sets @ scores[own]).argmax()].astype(bool).tolist()
