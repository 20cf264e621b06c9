"""The count models against the textbook's formulas."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from textwren import LanguageModel, OptionError
from textwren.shallow.counts import building


def framed(line):
    return ("<s>", *line.split(), "</s>")


def followers(lines, order):
    """For each context, how often each word came next."""
    table = defaultdict(Counter)
    for words in map(framed, lines):
        for at in range(1, len(words)):
            for start in range(max(0, at - order + 1), at + 1):
                table[words[start:at]][words[at]] += 1
    return dict(table)


def discounts(counts):
    n = Counter(counts)
    if not (n[1] and n[2] and n[3]):
        return [0, 0.5, 1, 1.5]
    found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
    return [0, *found] if min(found) > 0 else [0, 0.5, 1, 1.5]


def kneser_ney(table, size, order, prune):
    adjusted = defaultdict(Counter)
    for context, nexts in table.items():
        if len(context) == order - 1 or context[:1] == ("<s>",):
            adjusted[context] = nexts
        if context:
            adjusted[context[1:]].update(nexts.keys())
    # lmplz's one departure from the textbook: the last n-gram of each order enters the statistics with its plain count.
    numbers = {word: number for number, word in enumerate(dict.fromkeys(["<s>", "</s>", *table[()]]))}
    last = max(((*h, w) for h in table for w in table[h]), key=lambda gram: [numbers[w] for w in reversed(gram)])
    entered = {
        (*h, w): table[h][w] if (*h, w) == last[-len(h) - 1 :] else c for h in adjusted for w, c in adjusted[h].items()
    }
    cuts = [discounts(c for gram, c in entered.items() if len(gram) == n + 1) for n in range(order)]

    @cache
    def chance(context, word):
        lower = chance(context[1:], word) if context else 1 / size
        if context not in table:
            return lower
        counts, n = adjusted[context], len(context)
        total = sum(counts.values())
        kept = {w: c - cuts[n][min(c, 3)] for w, c in counts.items() if table[context][w] > prune[n]}
        return kept.get(word, 0) / total + (1 - sum(kept.values()) / total) * lower

    return chance


def check(model, chance, lines, order):
    wanted, found, known = [], [], set(model.vocabulary_)
    for line in lines:
        words = tuple(word if word in known else "<unk>" for word in framed(line))
        wanted += [chance(words[max(0, at - order + 1) : at], words[at]) for at in range(1, len(words))]
        found += [10**score for _, score in model.word_logprobs(line)]
    np.testing.assert_allclose(found, wanted, rtol=2e-4)


@pytest.fixture(params=[10**6, 100], ids=["one part", "many parts"])
def texts(request, monkeypatch, zipf):
    monkeypatch.setattr(building, "_PART_SIZE", request.param)
    lines = zipf()
    return lines, [*lines[:30], *zipf(60, seed=1), "w0 novel w1 w1"], len({*" ".join(lines).split(), "</s>", "<unk>"})


@pytest.mark.parametrize("prune", [[0] * 5, [0, 1, 1, 1, 1], [0, 0, 1, 2, 3]], ids=str)
@pytest.mark.parametrize("order", range(1, 6))
def test_kneser_ney(texts, order, prune):
    lines, tests, size = texts
    model = LanguageModel(order=order, prune=prune[:order], threads=1).fit(lines, dev=tests)
    assert (len(model._scorer.regions) > 1) == (building._PART_SIZE == 100 and order > 1)
    check(model, kneser_ney(followers(lines, order), size, order, prune), tests, order)


@pytest.mark.parametrize("order", range(1, 5))
def test_mle_uses_the_longest_context_seen(texts, order):
    lines, tests, _ = texts
    table = followers(lines, order)

    def chance(context, word):
        return table[context][word] / table[context].total() if context in table else chance(context[1:], word)

    check(LanguageModel(model="mle", order=order, threads=1).fit(lines), chance, tests, order)


@pytest.mark.parametrize("k", [1, 0.01])
@pytest.mark.parametrize("order", range(1, 5))
def test_add_k(texts, order, k):
    lines, tests, size = texts
    table = defaultdict(Counter, followers(lines, order))
    model = LanguageModel(model="add-k", k=k, order=order, threads=1).fit(lines)
    check(model, lambda h, word: (table[h][word] + k) / (table[h].total() + k * size), tests, order)


@pytest.mark.parametrize("weights", [[0.1, 0.9], [0.1, 0.2, 0.3, 0.4], [0, 0.5, 0, 0.2, 0.3]], ids=str)
def test_interpolated(texts, weights):
    (lines, tests, size), order = texts, len(weights) - 1
    table = followers(lines, order)

    def chance(context, word):
        # Orders whose context is unseen give their weight to the others.
        ends = [context[max(0, len(context) - n) :] for n in range(len(context) + 1)]
        terms = [1 / size, *(table[h][word] / table[h].total() for h in ends if h in table)]
        return np.average(terms, weights=weights[: len(terms)])

    model = LanguageModel(model="interpolated", weights=weights, order=order, threads=1).fit(lines)
    check(model, chance, tests, order)


def test_fitted_weights_beat_others_on_the_held_out_text(zipf):
    lines, dev = zipf(), zipf(seed=1)
    best = LanguageModel(model="interpolated", order=3, threads=1).fit(lines, dev=dev)
    fitted = np.array(best.history_[-1]["weights"])
    assert fitted.sum() == pytest.approx(1)
    for other in np.random.default_rng(0).dirichlet(np.ones(4), 8):
        weights = (0.7 * fitted + 0.3 * other).tolist()
        rival = LanguageModel(model="interpolated", order=3, weights=weights, threads=1).fit(lines)
        assert best.perplexity(dev) < rival.perplexity(dev)


@pytest.mark.parametrize(
    "options",
    [{"prune": [1]}, {"prune": [0, 2, 1]}, {"model": "mle", "k": 1}, {"model": "interpolated", "weights": [0.5, 0.5]}],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(OptionError, match=f"--{list(options)[-1]}"):
        LanguageModel(**options).fit(["a b"])
