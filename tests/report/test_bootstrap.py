"""Intervals against SciPy's bootstrap, of scores that scikit-learn and SciPy compute from the raw predictions."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import f1_score, r2_score

from textwren.text.schemes import Spans
from textwren.training import bootstrap
from textwren.training.span_scores import partners

chance = np.random.default_rng(1)
NUMBERS = chance.integers(0, 6, 150) + 1e6
GUESSES = [(NUMBERS + chance.normal(0, noise, 150)).round() for noise in (1, 1.5)]
SETS = chance.random((150, 4)) < [0.5, 0.3, 0.1, 0.01]
SAID = [SETS ^ (chance.random(SETS.shape) < [noise, noise, noise, 0]) for noise in (0.1, 0.2)]
TOKENS = chance.integers(1, 30, 150)
LOGPROBS = [-TOKENS * chance.normal(level, 0.2, 150) for level in (2, 2.1)]


def macro_f1(true, said):
    sizes = true.sum(axis=0) + said.sum(axis=0)
    return (2 * (true & said).sum(axis=0)[sizes > 0] / sizes[sizes > 0]).mean()


CASES = {
    "accuracy": (NUMBERS, GUESSES, lambda a, b: bootstrap.mean(a == b), lambda a, b: (a == b).mean()),
    "r2": (NUMBERS, GUESSES, bootstrap.r2, lambda a, b: 1 - ((a - b) ** 2).mean() / a.var()),
    "spearman": (NUMBERS, GUESSES, bootstrap.spearman, lambda *both: np.corrcoef(stats.rankdata(both, axis=1))[0, 1]),
    "macro F1": (SETS, SAID, lambda *both: bootstrap.macro_f1(*(sparse.csr_array(m * 1) for m in both)), macro_f1),
    "perplexity": (TOKENS, LOGPROBS, lambda a, b: bootstrap.perplexity(b, a), lambda a, b: 10 ** (-b.sum() / a.sum())),
}


@pytest.mark.parametrize("name", CASES)
def test_intervals_agree_with_scipy(name):
    true, (first, second), tally, score = CASES[name]
    assert tally(true, first).score() == pytest.approx(score(true, first))
    wanted = stats.bootstrap(
        [np.arange(len(true))], lambda rows: score(true[rows], second[rows]) - score(true[rows], first[rows]),
        n_resamples=1500, method="percentile", vectorized=False, random_state=np.random.default_rng(7),
    ).confidence_interval  # fmt: skip
    (found,) = bootstrap.difference_intervals([tally(true, first), tally(true, second)])
    assert found == pytest.approx(wanted, abs=0.07 * (wanted.high - wanted.low))


def test_scores_agree_with_scikit_learn():
    wanted = f1_score(SETS, SAID[0], labels=np.flatnonzero(SETS.any(axis=0)), average="macro")
    assert CASES["macro F1"][2](SETS, SAID[0]).score() == pytest.approx(wanted)
    assert bootstrap.r2(NUMBERS, GUESSES[0]).score() == pytest.approx(r2_score(NUMBERS, GUESSES[0]))


def test_resamples_are_paired_and_seeded():
    tallies = [bootstrap.r2(NUMBERS, GUESSES[which]) for which in (0, 0, 1)]
    same, other = bootstrap.difference_intervals(tallies).tolist()
    assert same == [0, 0]
    assert other == bootstrap.difference_intervals(tallies)[1].tolist()
    assert other != bootstrap.difference_intervals(tallies, seed=1)[1].tolist()


def test_very_many_rows_give_the_normal_interval_even_if_sorted():
    first, second = (np.sort(chance.random(200_001) < share) for share in (0.8, 0.81))
    gaps = second * 1.0 - first
    margin = 1.96 * gaps.std() / np.sqrt(len(gaps))
    (found,) = bootstrap.difference_intervals([bootstrap.mean(first), bootstrap.mean(second)])
    assert found == pytest.approx([gaps.mean() - margin, gaps.mean() + margin], abs=0.12 * margin)


def test_spans_are_paired_by_label_first_and_each_only_once():
    true = Spans(*np.array([(0, 2, 0), (0, 2, 1), (3, 4, 0), (3, 4, 0), (5, 6, 0)]).T)
    said = Spans(*np.array([(0, 2, 2), (0, 2, 0), (3, 4, 0), (3, 4, 0), (3, 4, 0), (5, 7, 0)]).T)
    assert partners(true, said).tolist() == [1, 0, 2, 3, -1, -1]
