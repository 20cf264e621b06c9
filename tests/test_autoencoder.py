import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textwren
from textwren import Autoencoder, Classifier, DataError, ModelFileError, OptionError, Regressor
from textwren.cli.main import main
from textwren.formats.model_file import read_model, write_model
from textwren.progress import Listener

TOPICS = [
    {"card", "pin", "contactless", "swallowed"},
    {"refund", "reimburse", "overcharged", "receipt"},
    {"flight", "hotel", "abroad", "luggage"},
]


@pytest.fixture(scope="module")
def stack(toy):
    return Autoencoder(hidden=[12, 4], threads=1).fit(toy(300)[0])


@pytest.fixture
def plane():
    """Points of a plane in six dimensions, far from the origin and in unlike units."""
    random = np.random.default_rng(0)
    return random.normal(size=(200, 2)) @ random.normal(size=(2, 6)) * [1, 10, 100, 1, 1, 0.01] + 50


@pytest.mark.parametrize("seed", range(3))
def test_eight_inputs_pass_through_three_units(seed):
    inputs = np.eye(8)
    model = Autoencoder(hidden=3, seed=seed, threads=1).fit(inputs)
    np.testing.assert_array_equal(model.reconstruct(inputs).round(), inputs)
    codes = model.transform(inputs)
    assert codes.shape == (8, 3)
    assert np.sort(np.linalg.norm(codes[:, None] - codes, axis=2))[:, 1].min() > 0.5


def test_a_plane_comes_back_in_its_own_units_and_a_point_off_it_stands_out(plane):
    model = Autoencoder(hidden=2, threads=1).fit(plane)
    squares = ((model.reconstruct(plane) - plane) / plane.std(axis=0)) ** 2
    assert squares.mean() < 0.05
    np.testing.assert_allclose(model.predict(plane), squares.mean(axis=1), atol=1e-5)
    plane[7, 2] += 4 * plane[:, 2].std()
    assert model.predict(plane).argmax() == 7


def test_sparse_and_dense_agree():
    bits = np.random.default_rng(0).random((60, 9)) < 0.3
    dense, packed = (Autoencoder(epochs=2, threads=1).fit(each) for each in (bits, sparse.csr_array(bits)))
    np.testing.assert_allclose(dense.transform(sparse.csr_array(bits)), packed.transform(bits), atol=1e-6)


def test_sparsity_lowers_activations(toy):
    texts = toy(200)[0]
    plain, penalised = (
        Autoencoder(hidden=16, activation="relu", sparsity=each, epochs=20, threads=1).fit_transform(iter(texts))
        for each in (0, 2)
    )
    assert penalised.mean() < plain.mean() / 2
    assert (penalised == 0).mean() > (plain == 0).mean()


def test_noise_teaches_it_to_fill_in_what_is_missing():
    whole = np.repeat(np.random.default_rng(0).random((300, 6)) < 0.5, 4, axis=1)
    damaged = whole * (np.arange(24) % 4 == 0)
    plain, denoising = (
        (Autoencoder(hidden=24, noise=noise, epochs=15, threads=1).fit(whole).reconstruct(damaged).round() == whole)
        for noise in (0, 0.7)
    )
    assert denoising.mean() > 0.95 > 0.8 > plain.mean()


def test_a_stack_is_trained_in_stages(stack, toy, monkeypatch):
    stages = list(dict.fromkeys(entry["run"] for entry in stack.history_))
    assert stages == ["layer 1", "layer 2", "validation", "all rows"]
    words = len(stack.words_)
    assert stack.info()["parameters"] == (words + 1) * 12 + 13 * 4 + 5 * 12 + 13 * words

    # With the last stage's steps taken out, the first layer is that of an autoencoder with only one.
    from textwren.neural.autoencoder_training import AutoencoderLearner

    texts, options = toy(40)[0], {"epochs": 3, "threads": 1}
    single = Autoencoder(hidden=12, **options).fit(texts)
    monkeypatch.setattr(AutoencoderLearner, "loss", lambda self, network, rows: 0 * network.output.bias.sum())
    both = single, Autoencoder(hidden=[12, 4], **options).fit(texts)
    np.testing.assert_array_equal(*(each._scorer.network.hidden.layers[0].weight for each in both))


@pytest.mark.parametrize("stage", ["layer 2, epoch 1", "validation, epoch 2", "all rows, epoch 2"])
def test_a_killed_stack_resumes_to_the_same_model(stage, toy, tmp_path):
    class Killer(Listener):
        def report(self, message):
            if message.startswith(stage):
                raise SystemExit

    texts, options = toy()[0], {"hidden": [6, 3], "epochs": 3, "threads": 1}
    with pytest.raises(SystemExit):
        Autoencoder(checkpoint=tmp_path / "c", **options).fit(texts, listener=Killer())
    assert list(tmp_path.iterdir())
    resumed, whole = Autoencoder(checkpoint=tmp_path / "c", **options).fit(texts), Autoencoder(**options).fit(texts)
    np.testing.assert_array_equal(resumed.transform(texts), whole.transform(texts))
    assert resumed.history_ == whole.history_
    assert not list(tmp_path.iterdir())


def test_odd_texts_have_the_largest_errors_whatever_their_length(stack, toy):
    usual = toy(30, seed=1)[0]
    long = [" ".join([text] * 50) for text in usual]
    np.testing.assert_allclose(stack.predict(long), stack.predict(usual), atol=1e-5)
    odd = ["card refund hotel", "my qqq zzz xxx www card", *toy(5, ["weather"])[0]]
    assert stack.predict(odd).min() > np.median(stack.predict(usual))
    assert stack.predict(["", None, "qqq zzz", "\ud83d", "a" * 300_000]).tolist() == [1] * 5


def test_the_words_behind_deep_units_are_of_one_topic(stack):
    first, second = stack.info()["units"]
    assert (len(first), len(second)) == (12, 4)
    assert sum(any(set(unit[:2]) <= topic for topic in TOPICS) for unit in second) >= 2


def test_shapes_and_limits(stack, toy):
    assert stack.transform("my card").shape == (4,)
    assert stack.predict("my card") == pytest.approx(stack.predict(["hotel", "my card"])[1], abs=1e-5)
    assert (stack.transform([]).shape, stack.predict([]).shape, stack.results([])) == ((0, 4), (0,), [])
    shares = dict(zip(stack.words_, stack.reconstruct("card pin"), strict=True))
    assert shares["swallowed"] > 3 * shares["hotel"]
    assert Autoencoder(max_words=2, epochs=1).fit(["A b c", "a b", "a d", ""]).words_ == ["a", "b"]


def test_reloads_pickles_and_runs_on_threads(stack, toy, tmp_path):
    texts = toy()[0]
    stack.save(tmp_path / "m.wren")
    for copy in (textwren.load(tmp_path / "m.wren"), pickle.loads(pickle.dumps(stack))):
        assert copy.info() == stack.info()
        with ThreadPoolExecutor(3) as pool:
            for codes in pool.map(copy.transform, [texts] * 6):
                np.testing.assert_array_equal(codes, stack.transform(texts))


@pytest.mark.parametrize(
    "damage",
    [
        lambda scorer: scorer["reader"]["words"].pop(),
        lambda scorer: scorer["units"][0][0].append(999),
        lambda scorer: scorer["design"].update(hidden=[10**9, 4]),
    ],
)
def test_a_damaged_file_is_refused(damage, stack, tmp_path):
    stack.save(tmp_path / "m.wren")
    state = read_model(tmp_path / "m.wren")
    damage(state["scorer"])
    write_model(tmp_path / "bad.wren", state)
    with pytest.raises(ModelFileError):
        textwren.load(tmp_path / "bad.wren")


def test_in_a_pipeline_and_in_tune(toy):
    pipeline = make_pipeline(Autoencoder(hidden=4, epochs=20, threads=1), LogisticRegression())
    assert clone(pipeline).fit(*toy(120)).score(*toy(seed=1)) > 0.9
    tuning = textwren.tune(Autoencoder(noise=0, epochs=60, threads=1), toy()[0], grid={"hidden": [1, [16, 8]]}, folds=2)
    assert tuning.model.hidden == [16, 8]


def test_a_classifier_starts_from_the_encoder(tmp_path):
    """No labelled text has the words that it is tested on: only the unlabelled ones tie them to a topic."""
    texts, labels = ["card pin", "refund receipt", "flight hotel"] * 4, ["card", "refund", "travel"] * 4
    unseen = ["contactless swallowed", "reimburse overcharged", "abroad luggage"]
    unlabelled = [" ".join(words) for topic in TOPICS for words in combinations(sorted(topic), 3)]
    stack = Autoencoder(hidden=[16, 8], epochs=150, threads=1).fit(unlabelled)
    before = stack.transform(unseen)
    model = clone(Classifier(model="mlp", init=stack, epochs=100, threads=1)).fit(texts, labels, dev=(texts, labels))
    np.testing.assert_array_equal(stack.transform(unseen), before)
    model.save(tmp_path / "c.wren")
    loaded = textwren.load(tmp_path / "c.wren")
    assert loaded.predict(unseen).tolist() == labels[:3]
    assert loaded.results("why is my Hotel still qqq", explain=True)[0]["evidence"][0]["text"] == "hotel"
    again = Classifier(model="mlp", init=loaded, epochs=1).fit(texts, labels, dev=(texts, labels))
    assert again.predict(unseen).tolist() == labels[:3]


def test_a_regressor_starts_from_an_encoder_of_numbers(plane):
    encoder, data = Autoencoder(hidden=4, epochs=5, threads=1).fit(plane), (plane, plane[:, 0])
    assert Regressor(model="mlp", init=encoder, dropout=0, epochs=30, threads=1).fit(*data, dev=data).score(*data) > 0.8


def test_mistakes(stack, toy, plane):
    for options, message in [
        ({"model": "cnn"}, "--model mlp"),
        ({"model": "mlp", "hidden": 4}, "--hidden is fixed"),
        ({"model": "mlp", "word_dropout": 0.2}, "--word-dropout isn't used"),
    ]:
        with pytest.raises(OptionError, match=message):
            Classifier(init=stack, **options).fit(*toy())
    with pytest.raises(OptionError, match="--max-words is for texts"):
        Autoencoder(max_words=5).fit(plane)
    with pytest.raises(OptionError, match="--top"):
        stack.results(["card"], top=2)
    for wrong in (lambda: stack.transform(plane), lambda: Autoencoder().fit([]), lambda: Autoencoder().fit(["", " "])):
        with pytest.raises(DataError):
            wrong()
    with pytest.raises(textwren.NotFittedError):
        Autoencoder().transform(["card"])


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return capfd.readouterr()[status]

    return run


def test_commands_on_texts(run, toy):
    texts, labels = toy(90)
    Path("raw.txt").write_text("\n".join(texts))
    Path("data.csv").write_text("text,label\n" + "".join(map("{},{}\n".format, texts, labels)))
    assert "error 0." in run("train autoencoder raw.txt --hidden 32,16 --noise 0.3 --epochs 15 --threads 1")
    results = list(map(json.loads, run("predict raw.wren data.csv --codes").splitlines()))
    assert (list(results[0]), len(results[0]["code"])) == (["text", "label", "error", "code"], 16)
    mean = np.mean([each["error"] for each in results])
    assert json.loads(run("evaluate raw.wren raw.txt --json")) == {"rows": 90, "error": pytest.approx(mean, abs=1e-5)}
    assert "hotel" in run("info raw.wren").partition("goes with")[2]
    run("train classifier data.csv --dev data.csv --model mlp --init raw.wren --threads 1")
    Path("raw.wren").unlink()
    assert json.loads(run("evaluate data.wren data.csv --json"))["accuracy"] > 0.9
    assert "--codes" in run("predict data.wren --text card --codes", 1)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "data.wren", "raw.txt"]


def test_commands_on_a_table_of_numbers(run, plane):
    rows = [["id", *"abcdef"], *([number, *row] for number, row in enumerate(plane.tolist()))]
    for name, table in (("points", rows), ("turned", [row[::-1] for row in rows]), ("short", [r[:3] for r in rows])):
        Path(f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in table))
    run("train autoencoder points.csv --dev turned.csv --epochs 2 --threads 1")
    errors = [json.loads(line)["error"] for line in run("predict points.wren turned.csv").splitlines()]
    np.testing.assert_allclose(errors, textwren.load("points.wren").predict(plane), rtol=1e-4)
    assert "'c', 'd'" in run("evaluate points.wren short.csv", 1)
    Path("gap.csv").write_text("a,b,c,d,e,f\n1,2,3,4,5,6\n1,2,,4,5,6\n")
    assert "line 3, column 'c'" in run("predict points.wren gap.csv", 1)
