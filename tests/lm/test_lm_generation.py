import itertools
from collections import Counter

import pytest

from textwren import LanguageModel, OptionError


@pytest.fixture(scope="module")
def model():
    return LanguageModel(order=2, threads=1).fit(["a b", "a b c", "a c", "b a a", "a b", "c b a b"])


def test_a_wide_beam_finds_the_likeliest_lines(model):
    lines = [" ".join(words) for length in range(5) for words in itertools.product("abc", repeat=length)]
    found = model.generate(beam=1000, count=10, max_length=5)
    assert list(model.logprob(found)) == pytest.approx(sorted(model.logprob(lines), reverse=True)[:10])


@pytest.mark.parametrize("prompt", ["", "the", "is", "zebra"])
def test_every_greedy_way_agrees(trigrams, prompt):
    words = []
    while (word := trigrams.next_words(" ".join([prompt, *words]), 1)[0][0]) != "</s>":
        words.append(word)
    for options in ({"beam": 1}, {"temperature": 0}, {"top_k": 1}, {"top_p": 1e-6}):
        assert trigrams.generate(prompt, **options) == " ".join(words)


@pytest.mark.parametrize("options", [{}, {"temperature": 0.5}, {"top_k": 2}, {"top_p": 0.7}], ids=str)
def test_words_are_sampled_as_often_as_they_should_be(model, options):
    ranked = model.next_words("a", options.get("top_k", 10))
    weights, total = {}, sum(chance for _, chance in ranked)
    for word, chance in ranked:
        if sum(weights.values()) < options.get("top_p", 2) * total:
            weights[word.replace("</s>", "")] = chance ** (1 / options.get("temperature", 1))
    found = Counter(model.generate("a", count=2000, max_length=1, seed=0, **options))
    wanted = {word: 2000 * weight / sum(weights.values()) for word, weight in weights.items()}
    assert dict(found) == pytest.approx(wanted, abs=70)


def test_a_seed_repeats(model):
    first, again, other = (model.generate(count=20, seed=seed) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("options", [{"beam": 2, "top_k": 2}, {"beam": 2, "count": 3}, {"top_p": 2}, {"count": 0}])
def test_senseless_options_are_refused(model, options):
    with pytest.raises(OptionError):
        model.generate(**options)
