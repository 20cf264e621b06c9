"""What every model promises. To add a model, add it to MODELS; to add a task, add its data to ANSWERS too."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import textwren
from textwren import Classifier, Regressor
from textwren.options.training import NETWORKS

MODELS = [
    *((task, {"model": model}) for task in (Classifier, Regressor) for model in ("linear", "bag", "tree", "knn")),
    *((task, {"model": model, "epochs": 25}) for task in (Classifier, Regressor) for model in ("mlp", "cnn", "lstm")),
    (Classifier, {"model": "bag", "ensemble": 2}),
]
ANSWERS = {Classifier: lambda topic: topic, Regressor: {"card": 1.0, "refund": 3.0, "travel": 8.0}.get}


def trained(model, texts, answers):
    """A dev set spares the networks their cross-validation, which test_loop.py covers."""
    return model.fit(texts, answers, dev=(texts, answers) if model.model in NETWORKS else None)


def output(model, texts):
    return getattr(model, "predict_proba", model.predict)(texts)


@pytest.fixture(scope="module", params=MODELS, ids=lambda case: "-".join([case[0].task, *map(str, case[1].values())]))
def case(request, toy):
    (task, options), (texts, topics) = request.param, toy()
    answers = list(map(ANSWERS[task], topics))
    return trained(task(threads=1, **options), texts, answers), texts, answers


def test_overfits_a_toy_set(case):
    model, texts, answers = case
    assert model.score(texts, answers) > 0.95


def test_reloads_and_pickles(case, tmp_path):
    model, texts, _ = case
    model.save(tmp_path / "m.wren")
    loaded = textwren.load(tmp_path / "m.wren")
    for copy in (loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(output(copy, texts), output(model, texts))
        assert copy.info() == model.info()


def test_batched_and_single_agree(case):
    model, texts, _ = case
    for single in ([output(model, text) for text in texts[:9]], [output(model, [text])[0] for text in texts[:9]]):
        np.testing.assert_allclose(single, output(model, texts)[:9], atol=1e-4)


def test_a_seed_repeats_on_one_thread(case):
    model, texts, answers = case
    again = trained(type(model)(**model.get_params()), texts, answers)
    np.testing.assert_array_equal(output(again, texts), output(model, texts))


def test_no_texts_and_odd_texts(case):
    model = case[0]
    assert len(model.predict([])) == len(output(model, [])) == len(model.results([])) == 0
    odd = ["card\nhotel", "card hotel", "", None, float("nan"), "qqq zzz", "\ud83d", "a" * 300_000]
    found = output(model, odd)
    assert len(found) == len(odd)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[0], found[1], atol=1e-5)


def test_threads_call_at_once(case):
    model, texts, _ = case
    batches = [texts[start:] for start in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for batch, found in zip(batches, pool.map(lambda batch: output(model, batch), batches), strict=True):
            np.testing.assert_array_equal(found, output(model, batch))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_works_after_a_fork(case, monkeypatch):
    monkeypatch.setattr("textwren.tasks.inputs._CHUNK_CHARACTERS", 500)  # so that the thread pool is used
    model, texts = pickle.loads(pickle.dumps(case[0])).set_params(threads=2), case[1]
    wanted = output(model, texts)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_allclose(pool.apply_async(output, (model, texts)).get(30), wanted, atol=1e-5)


def test_an_untrained_model_says_so(case):
    with pytest.raises(textwren.NotFittedError):
        type(case[0])().predict(["card"])
