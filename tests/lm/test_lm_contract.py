"""What every language model promises."""

import pickle

import numpy as np
import pytest

import textwren
from textwren import LanguageModel
from textwren.tasks.language_files import merged, mix

TINY = {"dimensions": 16, "epochs": 8, "learning_rate": 0.01}
OPTIONS = {
    "kneser-ney": {},
    "unigrams": {"order": 1},
    "pruned": {"prune": [0, 1, 3]},
    "capped": {"max_words": 11},
    "mle": {"model": "mle", "order": 3},
    "add-k": {"model": "add-k", "order": 3, "k": 0.01},
    "interpolated": {"model": "interpolated"},
    "mlp": {"model": "mlp", "hidden": [16], "order": 3, **TINY},
    "cnn": {"model": "cnn", "layers": 2, **TINY},
    "lstm": {"model": "lstm", "width": 16, "max_words": 11, **TINY},
}
MIXTURES = ["mixture", "nested", "merged", "neural mixture"]
NETWORKS = ["mlp", "cnn", "lstm"]
LINES = ["the dog is eating", "is eating dog the", "", "the zebra is qq running now", "a fox ran", "dog " * 40]


@pytest.fixture(scope="module")
def make(animals):
    made = {}

    def make(name):
        if name in made:
            return made[name]
        if name == "mixture":
            other = LanguageModel(order=2, threads=1).fit(["a fox ran", "the dog ran", "a fox is eating"])
            made[name] = mix([make("capped"), other], weights=[0.7, 0.3], threads=1)
        elif name == "merged":
            made[name] = merged(make("nested"))
        elif name in MIXTURES:
            other = make("pruned" if name == "nested" else "lstm")
            made[name] = mix([make("mixture"), other], weights=[0.5, 0.5], threads=1)
        else:
            made[name] = LanguageModel(threads=1, **OPTIONS[name]).fit(animals, dev=animals[:20])
        return made[name]

    return make


@pytest.fixture(params=[*OPTIONS, *MIXTURES])
def model(request, make):
    return make(request.param)


def test_distributions_sum_to_one(model):
    for prompt in {" ".join(line.split()[:end]) for line in LINES for end in range(7)}:
        chances = model.next_distribution(prompt)
        assert chances.sum() == pytest.approx(1, abs=1e-4), prompt
        assert chances[model.vocabulary_.index("<s>")] == 0


def test_every_way_of_scoring_agrees(model):
    for line, batched in zip(LINES, model.logprob(LINES), strict=True):
        by_word, state, steps = model.word_logprobs(line), model.start(), []
        for given, (word, score) in zip([*line.split(), "</s>"], by_word, strict=True):
            share = model._scorer.words.unknown_kinds if word != given else 1
            chance = model.next_distribution(state)[model.vocabulary_.index(word)]
            assert chance / share == pytest.approx(10**score, rel=1e-3)
            step, state = model.step(state, given)
            steps.append(step)
        totals = [sum(steps), sum(score for _, score in by_word), model.logprob(line), model.logprob([line])[0]]
        np.testing.assert_allclose(totals, batched, rtol=1e-5, atol=1e-4)


def test_perplexity_counts_end_marks(model):
    lines = ["the dog is eating", "the cat is running now"]
    assert model.perplexity(lines) == pytest.approx(10 ** (-model.logprob(lines).sum() / 11))
    scores = [pair for line in LINES[:4] for pair in model.word_logprobs(line) if pair[0] != "<unk>"]
    found = model.evaluate(LINES[:4])
    assert (found["tokens"], found["unknown_words"]) == (18, 2)
    assert found["perplexity_without_unknown"] == pytest.approx(10 ** -np.mean([s for _, s in scores]), rel=1e-4)


def test_reloads_and_pickles(model, tmp_path):
    model.save(tmp_path / "m.wren")
    loaded = textwren.load(tmp_path / "m.wren", threads=1)
    for copy in (loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(copy.logprob(LINES), model.logprob(LINES))
        assert copy.info() == model.info()
        assert copy.generate(seed=1, max_length=5) == model.generate(seed=1, max_length=5)


def test_no_lines_and_odd_lines(model):
    assert len(model.logprob([])) == len(model.predict([])) == len(model.results([])) == 0
    odd = ["the\ndog", "the dog", "", None, float("nan"), "\ud83d", "a" * 300_000, "<s>", "</s> </s> dog"]
    found = model.logprob(odd)
    assert len(found) == len(model.results(odd, top=2, explain=True)) == len(odd)
    assert (found < 0).all()
    np.testing.assert_allclose(found[[0, 3, 4]], found[[1, 2, 2]], atol=1e-5)
    with pytest.raises(textwren.DataError, match="no lines"):
        model.perplexity([])


@pytest.mark.parametrize("name", ["interpolated", *NETWORKS])
def test_a_seed_repeats(make, name, animals):
    again = LanguageModel(**make(name).get_params()).fit(animals, dev=animals[:20])
    np.testing.assert_array_equal(again.logprob(LINES), make(name).logprob(LINES))


@pytest.mark.parametrize("name", [name for name in [*OPTIONS, *MIXTURES] if name != "unigrams"])
def test_real_text_ranks_above_nonsense(make, name):
    real = make(name).predict(["the dog is eating", "the cat is sleeping now"])
    assert real.max() < make(name).predict(["is eating dog the", "xq zzk vbn", "the xq is zzk", "qq", "", " "]).min()


def test_nonsense_ranks_low_when_most_words_were_unknown(zipf):
    lines = [f"{line} u{row} v{row} x{row}" for row, line in enumerate(zipf())]
    model = LanguageModel(max_words=5, threads=1).fit(lines)
    assert model.predict("w0 w0 w1") < model.predict(["xq zzk vbn", ""]).min()


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_are_causal(make, name):
    first, second = (make(name).word_logprobs(f"the dog is {end}")[:3] for end in ("eating now", "the the cat dog"))
    np.testing.assert_allclose([score for _, score in first], [score for _, score in second], atol=1e-5)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_long_line_scores_the_same_in_pieces(make, name, animals, monkeypatch):
    line = " ".join(animals[:30])
    whole = [score for _, score in make(name).word_logprobs(line)]
    monkeypatch.setattr("textwren.neural.language._BATCH_TOKENS", 7)
    np.testing.assert_allclose([score for _, score in make(name).word_logprobs(line)], whole, atol=1e-4)


def test_an_untrained_model_says_so():
    for method in ("logprob", "predict", "perplexity", "word_logprobs", "start", "next_words", "generate"):
        with pytest.raises(textwren.NotFittedError):
            getattr(LanguageModel(), method)("a")
    for call in (lambda model: model.step((1,), "a"), lambda model: model.next_distribution((1,))):
        with pytest.raises(textwren.NotFittedError):
            call(LanguageModel())
