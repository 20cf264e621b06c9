import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from textwren import Classifier, DataError, OptionError, load, read_examples

MODELS = ["linear", "bag", "tree", "knn"]


@pytest.fixture(scope="module")
def trained(toy):
    return Classifier().fit(*toy())


@pytest.mark.parametrize("options", [{}, {"loss": "logistic", "epochs": 3}])
def test_linear_gives_the_same_file_on_any_number_of_threads(toy, tmp_path, monkeypatch, options):
    monkeypatch.setattr("textwren.text.features.CHUNK_BYTES", 200)
    for threads in (1, 2, 3):
        Classifier(threads=threads, **options).fit(*toy(240)).save(tmp_path / f"{threads}.wren")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("names", [(7, -1), (True, False), (0.5, 2.0), ("007", "NA"), ("card lost", "城市")])
def test_labels_keep_their_type(toy, tmp_path, names):
    texts, labels = toy(20, ("card", "travel"))[0], list(names) * 10
    Classifier().fit(texts, labels).save(tmp_path / "m.wren")
    assert repr(load(tmp_path / "m.wren").predict(texts).tolist()) == repr(labels)


@pytest.mark.parametrize("kind", [tuple, iter, np.array, pd.Series, pd.Categorical, pd.DataFrame, pl.Series, pa.array])
def test_any_column_is_like_a_list(toy, trained, kind):
    texts, labels = toy()
    assert (
        Classifier().fit(kind(texts), kind(labels)).predict_proba(kind(texts)) == trained.predict_proba(texts)
    ).all()


def test_works_in_scikit_learn(toy):
    texts, labels = toy()
    assert clone(Classifier(cost=3, class_weight={"card": 2})).class_weight == {"card": 2}
    assert cross_val_score(make_pipeline(TfidfVectorizer(), Classifier()), texts, labels, cv=2).min() > 0.9
    search = GridSearchCV(Classifier(), {"cost": [1, 2]}, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(texts, labels).score(texts, labels) > -0.3


@pytest.mark.parametrize("model", MODELS)
def test_several_labels_and_then_one(toy, model):
    (texts, labels), others = toy(), toy(30, ("weather",))[0]
    mixed = texts + [f"{text} {other}" for text, other in zip(texts, others, strict=False)]
    sets = [[label] for label in labels] + [[label, "weather"] for label in labels[:30]]
    classifier = Classifier(model=model, threads=1).fit(mixed, sets)
    assert np.mean([said == true for said, true in zip(classifier.predict(mixed), sets, strict=True)]) > 0.9
    assert list(classifier.fit(texts, labels).predict(texts)) == labels


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("favourite", ["card", "travel"])
@pytest.mark.parametrize("way", ["class", "row", "soft"])
def test_weights_and_soft_labels_settle_a_tie(toy, model, favourite, way):
    texts, labels = toy(40, ("card", "travel"))
    texts, labels = texts + ["undecided"] * 8, labels + ["card", "travel"] * 4
    weights = [6 if label == favourite else 1 for label in labels] if way == "row" else None
    if way == "soft":
        labels[40:] = [{"card": 0.2, "travel": 0.2, favourite: 0.8}] * 8
    classifier = Classifier(model=model, threads=1, class_weight={favourite: 6} if way == "class" else None)
    assert classifier.fit(texts, labels, weights).predict("undecided") == favourite


@pytest.mark.parametrize("model", ["linear", "tree", "knn"])
@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix, sparse.coo_array])
def test_numeric_matrices(model, kind):
    labels = np.arange(60) % 3
    x = np.eye(3)[labels] * 50 + np.random.default_rng(0).random((60, 3))
    classifier = Classifier(model=model).fit(kind(x), labels)
    assert (classifier.predict(kind(x)) == labels).all()
    with pytest.raises(DataError, match="3 columns"):
        classifier.predict(["a text"])


def test_top_min_probability_and_explain(trained):
    [result] = trained.results(["why is the Hotel"], top=2, explain=True)
    assert result["label"] == result["top"][0]["label"] == "travel"
    likeliest = sorted(trained.predict_proba("why is the Hotel"))[:0:-1]
    assert [each["probability"] for each in result["top"]] == pytest.approx(likeliest, abs=1e-5)
    assert result["evidence"][0]["text"] == "Hotel"
    assert result["evidence"][0]["weight"] > 0
    assert list(trained.predict(["hotel flight", ""], min_probability=0.8)) == ["travel", None]


@pytest.mark.parametrize("topics", [("refund", "travel"), ("refund", "travel", "weather")])
def test_init_keeps_what_was_known_and_learns_new_labels(toy, topics):
    old, new = toy(60, topics), toy(60, ("card", "refund"), seed=1)
    first = Classifier(model="bag", threads=1).fit(*old)
    barely = Classifier(model="bag", init=first, epochs=1, learning_rate=1e-9, threads=1).fit(*new)
    assert list(barely.classes_) == ["card", *topics]
    assert [topics[k] for k in barely.predict_proba(old[0])[:, 1:].argmax(1)] == old[1]
    assert Classifier(model="bag", init=first, threads=1).fit(*new).score(*new) > 0.95


def test_too_much_data_for_linear_points_to_bag(toy, monkeypatch):
    monkeypatch.setattr("textwren.shallow.recipes.available_bytes", lambda: 10_000)
    with pytest.raises(DataError, match="--model bag"):
        Classifier().fit(*toy())


@pytest.mark.parametrize("rate", [1e-9, 1000])
def test_bag_never_ends_in_nan(toy, rate):
    texts, labels = toy()
    assert np.isfinite(Classifier(model="bag", learning_rate=rate).fit(texts, labels).predict_proba(texts)).all()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "texts", [["good", "bad"], ["good", "bad", "ugly"], ["我的卡丢了", "请退款"], ["บัตรหาย", "ขอคืนเงิน"]]
)
def test_one_row_for_each_label_is_learned(model, texts):
    assert list(Classifier(model=model, threads=1).fit(texts, texts).predict(texts)) == texts


@pytest.mark.parametrize("model", ["linear", "bag"])
def test_sorted_rows_and_a_label_with_one_example(toy, model):
    labels, texts = zip(*sorted(zip(*toy(300)[::-1], strict=True)), ("weather", "rain storm"), strict=True)
    assert Classifier(model=model, threads=1).fit(texts, labels).score(*toy(seed=1)) > 0.95


def test_labels_are_tidied_and_slips_are_noticed(caplog):
    labels = [" café ", "cafe\u0301", "Café.", None, "café"]
    assert list(Classifier().fit(["a", "b", "c", "d", " "], labels).classes_) == ["Café.", "café"]
    for notice in ("'Café.' (1 rows) and 'café' (2 rows)", "no label (index 3)", "no text (index 4)"):
        assert notice in caplog.text


def test_an_unseen_test_label_is_an_error(trained):
    scores = trained.evaluate(["card pin", "rain"], ["card", "weather"])
    assert (scores["accuracy"], scores["unseen_labels"]) == (0.5, ["weather"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], ["x", "x"]), "two or more"),
        (("ab", ["x", "y"]), "not one str"),
        ((["a", "b"], "xy"), "not one str"),
        ((["a", "b"], ["x"]), "are 2 texts but 1 label\\."),
        ((["a"], ["x", "y"]), "is 1 text but 2 labels"),
        ((np.array("ab"), ["x", "y"]), "not one str"),
        (([[1e300], [0]], ["x", "y"]), "beyond 1e38"),
        (([], []), "no row"),
        ((["a", 5], ["x", "y"]), "must be strings"),
        ((["a", "b"], ["x", "y"], [1, -1]), "one weight"),
        ((["a", "b"], ["x", "y"], ["heavy", "light"]), "one weight"),
    ],
)
def test_bad_data_is_refused(arguments, message):
    with pytest.raises(DataError, match=message):
        Classifier().fit(*arguments)


@pytest.mark.parametrize(
    "options",
    [
        {"dimensions": 8}, {"model": "bag", "cost": 1}, {"model": "tree", "epochs": 2}, {"standardize": True},
        {"solver": "dual", "learning_rate": 0.1}, {"solver": "sgd", "tolerance": 0.1}, {"model": "forest"},
        {"epochs": 0}, {"cost": float("nan")}, {"char_ngrams": (5, 2)}, {"char_ngrams": []}, {"keep_case": "no"},
        {"class_weight": {"nothing": 2}},
    ],
    ids=str,
)  # fmt: skip
def test_unused_and_impossible_options_are_errors(toy, options):
    with pytest.raises(OptionError, match=list(options)[-1].replace("_", "-")):
        Classifier(**options).fit(*toy())


def test_none_means_the_default(toy, trained):
    texts, labels = toy()
    model = Classifier(model=None, seed=None).fit(texts, labels)
    assert (model.predict_proba(texts) == trained.predict_proba(texts)).all()
    assert model.info()["model"] == "linear"


def test_options_may_be_arrays(toy):
    model = Classifier(char_ngrams=np.array([2, 3])).fit(*toy())
    assert model.info()["char_ngrams"] == [2, 3]
    assert "char_ngrams" in repr(model)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_unit_of_row_weights_does_not_matter(toy, trained, unit):
    texts, labels = toy()
    assert (Classifier().fit(texts, labels, [unit] * 60).predict_proba(texts) == trained.predict_proba(texts)).all()


@pytest.mark.parametrize("model", MODELS)
def test_examples_from_a_file_take_weights_even_if_a_fold_has_none(tmp_path, model):
    (tmp_path / "data.csv").write_text("text,label\nso good,a\nso good,b\nvery bad,a\n")
    classifier = Classifier(model=model).fit(read_examples(tmp_path / "data.csv"), sample_weight=[0, 1, 0])
    assert classifier.predict("so good") == "b"


def test_a_blank_among_several_labels_is_no_label():
    assert list(Classifier().fit(["a", "b", "c"], [["x", " "], ["y", None], [""]]).classes_) == ["x", "y"]


def test_init_goes_from_booleans_to_strings():
    first = Classifier(model="bag").fit(["good", "bad"], [True, False])
    model = Classifier(model="bag", init=first).fit(["good", "so so"], ["true", "unsure"])
    assert list(model.classes_) == ["False", "True", "unsure"]
