from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textwren import Classifier, data
from textwren.data import Spool, Texts
from textwren.shallow.sparse_scorer import SparseScorer
from textwren.text import features as features_module
from textwren.text.features import Census, Extractor, Features
from textwren.text.ngrams import AVERAGE, COUNTS, PRESENCE, TFIDF, UNIT_LENGTH, UNSCALED
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import KEY_MARK, Vocabulary


def find(text, *recipe):
    return Extractor(Tokenizer(), recipe).find(Texts.pack([text]))


def test_keys_are_part_of_the_file_format():
    assert find("ab", 2, 3, 3, COUNTS, UNSCALED).keys.tolist() == [
        0xCFD1CA224A52FE51,
        0xF09B76B754DCF52A,
        0xFD4AA7725718A13A,
        0xBD8EA4155B75FBD0,
        0xBFBDC2E0314F6FB0,
    ]


@given(st.lists(st.sampled_from(["a", "b", "cd", "é"]), min_size=1, max_size=30), st.integers(1, 7))
def test_word_ngrams_are_counted_as_by_a_counter(words, order):
    edged = ["", *words, ""]
    counts = Counter((word,) for word in words)
    counts.update(tuple(edged[i : i + n]) for n in range(2, order + 1) for i in range(len(edged) + 1 - n))
    found = find(text := " ".join(words), order, 0, 0, COUNTS, UNSCALED)
    pieces = Texts.pack([text]).cut(found.starts, found.ends)
    assert sorted(zip(pieces, found.values.tolist(), strict=True)) == sorted(
        (" ".join(gram).strip(), count) for gram, count in counts.items()
    )


@given(st.text("abé", min_size=1, max_size=9), st.text("abé", min_size=1, max_size=9))
def test_words_share_the_character_ngrams_that_their_spellings_do(first, second):
    grams = [{f"<{w}>"[i : i + n] for n in (2, 3, 4) for i in range(len(w) + 3 - n)} for w in (first, second)]
    keys = [set(find(word, 1, 2, 4, COUNTS, UNSCALED).keys[1:].tolist()) for word in (first, second)]
    assert (len(keys[0]), len(keys[0] & keys[1])) == (len(grams[0]), len(grams[0] & grams[1]))


def test_a_growing_vocabulary_is_a_dict():
    chance, vocabulary, rows = np.random.default_rng(0), Vocabulary(), {}
    pool = chance.integers(0, 2**63, 3000, np.uint64) | KEY_MARK
    for size in (0, 1, 10, 5000, 100, 5000):
        keys = chance.choice(pool, size)
        assert vocabulary.add(keys).tolist() == [rows.setdefault(key, len(rows) + 1) for key in keys.tolist()]
    assert vocabulary.keys[1:].tolist() == list(rows)


def test_a_pruned_census_keeps_the_common_words_and_their_counts(monkeypatch):
    monkeypatch.setattr(features_module, "CHUNK_BYTES", 200)
    texts = Texts.pack([f"always always rare{row} {'often' * (row % 2)}" for row in range(1000)])
    census = Census.take(texts, Tokenizer(), 1, 10, 1)
    common = census.commonest(2, 10)
    assert len(census.keys) < 100
    assert list(texts.cut(*common.places.T)) == ["always", "often"]
    assert common.counts.tolist() == [1000, 500]


@pytest.mark.parametrize("outputs", [1, 8, 9])
@pytest.mark.parametrize("style", [(TFIDF, UNIT_LENGTH), (COUNTS, UNSCALED), (PRESENCE, AVERAGE)])
def test_the_scorer_is_a_matrix_product(toy, outputs, style):
    texts, chance = Texts.pack(toy()[0]), np.random.default_rng(0)
    features = Features.choose(texts, Census.take(texts, Tokenizer(), 2, 1000, 1), Tokenizer(), (2, 2, 5, *style), 0.45)
    weights, bias = chance.normal(size=(len(features.keys), outputs)), chance.normal(size=outputs)
    new = Texts.pack([*toy(9, seed=1)[0], "", "zzz", "refunded cards cards", "pin " * 300])
    wanted = features.matrix(new) @ weights + bias
    scores = SparseScorer.of(features.extractor, features.lengths, features.expansion @ weights, bias).scores(new)
    assert (abs(scores - wanted).max(axis=1) < 2e-3 * (1 + abs(wanted).max(axis=1))).all()


@pytest.mark.parametrize("model", ["linear", "bag"])
def test_spilling_to_disk_changes_nothing(toy, monkeypatch, model):
    texts, labels = toy()
    in_memory = Classifier(model=model, threads=1).fit(texts, labels).predict_proba(texts)
    monkeypatch.setattr(data, "SPILL_BYTES", 64)
    spool = Spool(np.int64)
    for part in np.split(np.arange(30), 6):
        spool.append(part)
    assert isinstance((array := spool.array()).base, np.memmap)
    assert array.tolist() == list(range(30))
    assert (Classifier(model=model, threads=1).fit(texts, labels).predict_proba(texts) == in_memory).all()
