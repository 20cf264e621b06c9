"""A shrunk model fits its size, and predicts much as the whole one did."""

import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textwren
from textwren import Classifier, ModelFileError, OptionError, Regressor
from textwren.cli.main import main
from textwren.formats.model_file import read_model, write_model
from textwren.formats.packing import pack, unpack
from textwren.memory import parse_size
from textwren.text.vocabulary import KEY_MARK, Vocabulary, find_all, halves_in, slots_for_halves
from textwren.training.small import KeyedRows, unpack_rows

NETWORK = {"dimensions": 16, "epochs": 6, "threads": 1, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def data(toy):
    """Each text has rare words too, which say nothing about its label."""

    def make(count, seed):
        chance, (texts, labels) = random.Random(seed), toy(count, seed=seed)
        return [f"{text} w{chance.randrange(2000)} x{chance.randrange(2000)}" for text in texts], labels

    return make(600, 0), make(90, 1)


@pytest.fixture(scope="module")
def linear(data):
    return Classifier().fit(*data[0])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def size_of(model):
    model.save("m.wren")
    return Path("m.wren").stat().st_size


def smallest(model):
    with pytest.raises(OptionError, match="smallest possible") as error:
        model.shrunk(1)
    return int(re.search(r"possible is ([\d,]+)", str(error.value))[1].replace(",", ""))


def check_shrinking(model, texts):
    """With nearly all of its size, it gives the same numbers. With less, it fits, and saves as it is."""
    least, whole = smallest(model), size_of(model)

    def outputs(each):
        return getattr(each, "predict_proba", each.predict)(texts)

    wanted = outputs(model)
    assert wanted.std(axis=0).min() > 0.1
    np.testing.assert_allclose(outputs(model.shrunk(whole - 1)), wanted, atol=0.03)
    for limit in (least, least + 3000):
        small = model.shrunk(limit)
        assert small.info()["shrunk"]
        assert limit - 1000 < size_of(small) <= limit
        for again in (textwren.load("m.wren"), pickle.loads(pickle.dumps(small))):
            np.testing.assert_array_equal(outputs(again), outputs(small))
    with pytest.raises(OptionError, match="smallest possible"):
        model.shrunk(least - 1)
    np.testing.assert_array_equal(outputs(model), wanted)
    assert size_of(small.shrunk(least + 1500)) <= least + 1500
    return small


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "bag", "threads": 1},
        {"model": "bag", "threads": 1, "ensemble": 2},
        {"model": "bag", "threads": 1, "ensemble": 2, "combine": "vote"},
        {"model": "cnn", "width": 8, **NETWORK},
        {"model": "mlp", "hidden": 16, "affixes": False, **NETWORK},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_a_classifier_keeps_what_matters(data, options):
    train, test = data
    small = check_shrinking(Classifier(**options).fit(*train, dev=test), test[0])
    assert small.score(*test) > 0.95
    assert [small.predict(text) for text in test[0]] == list(small.predict(test[0]))
    assert small.results("why is my hotel", explain=True)[0]["evidence"][0]["text"].endswith("hotel")
    assert small.held_out_ is None
    with pytest.raises(OptionError, match="shrunk"):
        Classifier(model="bag", init=small).fit(*train)


def test_a_regressor_pairs_and_several_labels(data):
    (texts, labels), (probes, _) = data
    check_shrinking(Regressor().fit(texts, list(map(len, labels))), probes)
    pairs = Classifier().fit([(text, "so") for text in texts], [[label] for label in labels])
    check_shrinking(pairs, [(text, "so") for text in probes])


def test_a_network_with_pretrained_vectors(data):
    train, test = data
    words, chance = sorted({word for text in train[0] for word in text.split()}), np.random.default_rng(0)
    Path("v.txt").write_text("".join(f"{word} {' '.join(map(str, chance.normal(size=8)))}\n" for word in words))
    check_shrinking(Classifier(model="mlp", hidden=16, vectors="v.txt", **NETWORK).fit(*train, dev=test), test[0])


@pytest.mark.parametrize(
    ("options", "cutoff"), [({}, 0), ({"wordNgrams": 2, "minn": 2, "maxn": 3, "dim": 2}, 0), ({"wordNgrams": 2}, 2000)]
)
def test_a_fasttext_model(data, options, cutoff):
    fasttext = pytest.importorskip("fasttext")
    train, test = data
    Path("train.txt").write_text("".join(f"__label__{label} {text}\n" for text, label in zip(*train, strict=True)))
    theirs = fasttext.train_supervised("train.txt", epoch=20, lr=0.5, bucket=5003, thread=1, verbose=0, **options)
    if cutoff:
        theirs.quantize(cutoff=cutoff)
    theirs.save_model("m.bin")
    assert main(["convert", "m.bin", "-o", "same.wren"]) == 0
    model = textwren.load("same.wren")
    assert [f"__label__{label}" for label in model.predict(test[0])] == [each[0] for each in theirs.predict(test[0])[0]]
    assert check_shrinking(model, [*test[0], "__label__card hotel", ""]).score(*test) > 0.95


def test_a_model_that_fits_is_not_changed(linear, data):
    same = linear.shrunk(size_of(linear))
    assert "shrunk" not in same.info()
    np.testing.assert_array_equal(same.predict_proba(data[1][0]), linear.predict_proba(data[1][0]))


def test_the_command_reports_what_was_lost(linear, data, capfd):
    linear.save("m.wren")
    rows = (f"{label};é {text};{label}\n" for text, label in zip(*data[1], strict=True))
    Path("test.csv").write_text("one;body;two\n" + "".join(rows), "latin-1")
    reading = "--data test.csv --text-column body --label-column two --encoding latin-1"
    assert main(f"convert m.wren -o small.wren --max-size {smallest(linear)} {reading}".split()) == 0
    report, notices = capfd.readouterr()
    assert "none of its words" in notices
    assert re.search(r"accuracy +1\.0000 +0\.3333", report)
    assert f"{Path('small.wren').stat().st_size:,}" in report


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m.wren -o out.wren --max-size 1KB", "smallest possible"),
        ("m.wren -o out.wren --max-size small", "such as 2MB"),
        ("m.wren -o out.arpa --max-size 2MB", "written as .wren"),
        ("m.wren -o out.wren --max-size 50KB --data missing.csv", "missing.csv"),
        ("m.wren -o out.wren --label-column two", "--data"),
        ("tree.wren -o out.wren --max-size 1KB", "--model linear"),
    ],
)
def test_a_mistake_writes_nothing(linear, toy, capfd, line, message):
    linear.save("m.wren")
    Classifier(model="tree").fit(*toy()).save("tree.wren")
    assert main(["convert", *line.split()]) == 1
    assert message in capfd.readouterr().err
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("part", ["gaps", "levels", "codes", "lengths"])
@pytest.mark.parametrize("wrong", [pack(np.arange(7)), pack(np.arange(7)) | {"data": np.ones(9, np.uint8)}])
def test_parts_that_do_not_fit_are_refused(linear, part, wrong):
    linear.shrunk("45KB").save("m.wren")
    state = read_model("m.wren")
    (state["scorer"] if part == "lengths" else state["scorer"]["rows"])[part] = wrong
    write_model("bad.wren", state)
    with pytest.raises(ModelFileError, match="damaged"):
        textwren.load("bad.wren")


def test_sizes():
    sizes = {"2MB": 2_000_000, "1.001 mb": 1_001_000, "500K": 500_000, "2MiB": 2 << 20, 700: 700, "-1": None}
    assert {size: parse_size(size, 1000) for size in sizes} == sizes


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-300, 300)))
def test_packing_loses_nothing(numbers):
    assert unpack(pack(np.array(numbers, np.int64))).tolist() == numbers


def test_halves_find_the_rows_of_whole_keys():
    known, others = np.random.default_rng(0).integers(2**63, size=(2, 3000)).astype(np.uint64) | KEY_MARK
    slots = slots_for_halves(halves_in(Vocabulary.of(known).slots, len(known)))
    assert find_all(slots, known).tolist() == list(range(1, 3001))
    assert not find_all(slots, others).any()


def test_rare_short_and_repeated_rows_are_dropped():
    table = np.array([[1.0], [0.01], [-0.5], [0.9], [1.0]], np.float32)
    _, packed = KeyedRows(np.array([7, 3, 5, 7, 1]), table, np.array([1, 1, 1, 1, 10**6])).packed(4)
    keys, rows = unpack_rows(packed)
    assert dict(zip(keys, rows[:, 0], strict=True)) == pytest.approx({7: 1, 5: -0.5}, abs=0.02)
