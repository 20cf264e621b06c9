"""The CRF and the choice among nested spans, against enumeration and finite differences."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from textwren.structure import chain
from textwren.structure.nesting import candidates, compatible, layers
from textwren.text.schemes import Scheme


def case(seed, scheme, length, size=1.5):
    random = np.random.default_rng(seed)
    scores = (random.normal(size=(length, scheme.size)) * size).astype(np.float32)
    return scores, random.normal(size=scheme.constraints().shape).astype(np.float32) + scheme.constraints()


def enumerated(scores, transitions):
    paths = np.array(list(itertools.product(range(scores.shape[1]), repeat=len(scores))))
    edged = np.pad(paths, [(0, 0), (1, 1)], constant_values=-1)
    words = scores.astype(float)[np.arange(len(scores)), paths].sum(axis=1)
    return paths, words + transitions.astype(float)[edged[:, :-1], edged[:, 1:]].sum(axis=1)


SCHEMES = [Scheme("tags", list("abc")), Scheme("entities", ["X", "Y"])]


@pytest.mark.parametrize("size", [1.5, 25])
@pytest.mark.parametrize("length", [1, 2, 4])
@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.kind)
def test_partition_marginals_and_best_path(scheme, length, size):
    for seed in range(5):
        scores, transitions = case(seed, scheme, length, size)
        paths, totals = enumerated(scores, transitions)
        chances, offsets = np.exp(totals - logsumexp(totals)), np.array([0, 0, length])
        gold = paths[np.random.default_rng(seed).choice(np.flatnonzero(np.isfinite(totals)))].astype(np.int32)
        gold[seed % (length + 1) :][:1] = chain.FREE
        allowed = ((paths == gold) | (gold == chain.FREE)).all(axis=1)
        given = np.where(allowed, np.exp(np.minimum(totals - logsumexp(totals[allowed]), 0)), 0)

        loss, gradient, _ = chain.loss(scores, offsets, gold, transitions)
        assert loss == pytest.approx(logsumexp(totals) - logsumexp(totals[allowed]), abs=1e-4)
        np.testing.assert_allclose(gradient, np.tensordot(chances - given, np.eye(scheme.size)[paths], 1), atol=1e-5)

        decoder = chain.Chain(transitions)
        best = decoder.best_paths(scores, offsets)
        assert best.tolist() == paths[totals.argmax()].tolist()
        starts, ends = candidates(offsets, length)
        wanted = [chances[(paths[:, a:b] == best[a:b]).all(axis=1)].sum() for a, b in zip(starts, ends, strict=True)]
        np.testing.assert_allclose(decoder.chances(scores, offsets, best, starts, ends), wanted, atol=1e-5)


def test_the_gradient_of_transitions():
    scores, transitions = case(0, SCHEMES[1], 5)
    offsets, gold = np.array([0, 3, 5]), np.array([1, 3, 0, chain.FREE, 8], np.int32)
    gradient = chain.loss(scores, offsets, gold, transitions)[2]
    for place in np.ndindex(transitions.shape):
        step = np.zeros_like(transitions)
        step[place] = 0.01
        ends = [chain.loss(scores, offsets, gold, transitions + sign * step)[0] for sign in (1, -1)]
        assert gradient[place] == pytest.approx((ends[0] - ends[1]) / 0.02, abs=1e-3)


def test_long_sentences_and_wild_scores_stay_finite_and_well_formed():
    scheme = SCHEMES[1]
    scores, transitions = case(0, scheme, 20_000, 500)
    decoder, offsets = chain.Chain(transitions), np.array([0, len(scores)])
    path = decoder.best_paths(scores, offsets)
    spans = scheme.spans(path)
    assert (scheme.tags(spans, np.zeros(len(path), bool)) == path).all()
    assert np.isfinite(decoder.chances(scores, offsets, path, *spans[:2])).all()
    assert np.isfinite(chain.loss(scores, offsets, np.zeros_like(path), transitions)[1]).all()


def test_candidates_stay_inside_their_sentences():
    assert list(zip(*candidates(np.array([0, 3, 3, 4]), 2), strict=True)) == [
        (0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4),
    ]  # fmt: skip


@pytest.mark.parametrize(("may_cross", "may_coincide"), list(itertools.product([False, True], repeat=2)))
def test_clashing_spans_give_way(may_cross, may_coincide):
    random = np.random.default_rng(0)
    for _ in range(100):
        starts = random.integers(0, 6, 8)
        ends, kept, wanted = starts + random.integers(1, 5, 8), [], []
        for a, b in zip(starts, ends, strict=True):
            crosses = any(a < c < b < d or c < a < d < b for c, d in kept)
            wanted.append((may_cross or not crosses) and (may_coincide or (a, b) not in kept))
            kept += [(a, b)] * wanted[-1]
        assert compatible(starts, ends, may_cross, may_coincide).tolist() == wanted
        depths = layers(starts, ends)
        for i, j in itertools.combinations(range(8), 2):
            assert depths[i] != depths[j] or ends[i] <= starts[j] or ends[j] <= starts[i]
