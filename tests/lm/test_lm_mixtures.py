import numpy as np
import pytest

from textwren import LanguageModel, OptionError
from textwren.tasks.language_files import merged, mix


@pytest.fixture(scope="module")
def pair():
    return [LanguageModel(order=2, threads=1).fit(lines) for lines in (["a b", "b a a"], ["a c d", "d c"])]


def test_a_member_shares_its_unknown_word_among_those_it_lacks(pair):
    first, second, mixed = (
        dict(zip(m.vocabulary_, m.next_distribution("a"), strict=True))
        for m in [*pair, mix(pair, weights=[0.25, 0.75])]
    )
    assert mixed["a"] == pytest.approx(0.25 * first["a"] + 0.75 * second["a"])
    assert mixed["c"] == pytest.approx(0.25 * first["<unk>"] / 3 + 0.75 * second["c"])
    assert mixed["b"] == pytest.approx(0.25 * first["b"] + 0.75 * second["<unk>"] / 2)


def test_fitted_weights_are_the_best(pair):
    dev = ["a b", "a c d", "b a", "a b a"]
    others = [mix(pair, weights=[share, 1 - share]).perplexity(dev) for share in np.linspace(0, 1, 21)]
    assert mix(pair, dev=dev).perplexity(dev) == pytest.approx(min(others), rel=1e-3)


def test_merging_keeps_the_scores_of_seen_ngrams(zipf):
    texts = zipf(), zipf(words=20, seed=1)
    models = [LanguageModel(order=order, threads=1).fit(lines) for order, lines in zip((4, 2), texts, strict=True)]
    mixed = mix(models, weights=[0.4, 0.6])
    np.testing.assert_allclose(merged(mixed).logprob(texts[0]), mixed.logprob(texts[0]), atol=1e-4)


def test_what_cant_be_mixed_is_refused(pair):
    for options in ({}, {"weights": [1]}, {"weights": [0.9, 0.9]}, {"weights": [2, -1]}):
        with pytest.raises(OptionError, match="--weights"):
            mix(pair, **options)
    with pytest.raises(OptionError, match="--lowercase"):
        mix([pair[0], LanguageModel(lowercase=True).fit(["a b"])], weights=[0.5, 0.5])
