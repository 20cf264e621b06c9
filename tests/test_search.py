"""Beam search, against a list of all sequences."""

import itertools

import numpy as np
import pytest

from textwren.structure.search import Stepper, beam_search

END = 0


@pytest.fixture(scope="module")
def chains():
    """For each of three rows, the chances of a word after the two before it; and a stepper over them."""
    table = np.log(np.random.default_rng(0).dirichlet(np.ones(4), (3, 4, 4)))
    stepper = Stepper(lambda at: table[at], lambda at, rows, words: (at[0][rows], at[2][rows], words), END)
    return table, stepper, (np.arange(3), np.zeros(3, int), np.zeros(3, int))


def test_a_wide_beam_finds_every_sequence_in_order(chains):
    table, stepper, start = chains
    for own, limit, found in zip(table, [4, 2, 3], beam_search(stepper, start, 500, np.array([4, 2, 3])), strict=True):
        whole = [(*words, END) for size in range(limit) for words in itertools.product([1, 2, 3], repeat=size)]
        scores = {ids: sum(own[(0, 0, *ids)[at : at + 3]] for at in range(len(ids))) for ids in whole}
        assert [tuple(each.ids) for each in found[: len(whole)]] == sorted(scores, key=scores.get, reverse=True)
        assert [each.score for each in found[: len(whole)]] == pytest.approx(
            sorted(scores.values(), reverse=True), 1e-5
        )
        assert len(found) == len(whole) + 3**limit, "and those that hit the limit"


def test_a_beam_of_one_is_greedy(chains):
    table, stepper, start = chains
    for own, (found,) in zip(table, beam_search(stepper, start, 1, np.full(3, 9)), strict=True):
        ids = [0, 0]
        while len(ids) < 11 and ids[2:][-1:] != [END]:
            ids.append(own[ids[-2], ids[-1]].argmax())
        assert found.ids == ids[2:]


def test_a_sequence_that_nothing_can_follow_is_kept():
    stepper = Stepper(lambda step: np.array([[-np.inf, [0, -np.inf][step]]]), lambda step, *_: step + 1, END)
    assert beam_search(stepper, 0, 2, np.array([5])) == [[(0, [1])]]
