"""The ideas behind the networks, and their pieces against PyTorch's own."""

import json

import numpy as np
import pytest

import textwren
from textwren import Classifier, OptionError, Regressor

torch = pytest.importorskip("torch", reason="needs the neural extra")

from textwren.neural.encoders import Recurrent, Windows  # noqa: E402
from textwren.neural.layers import Dropout, Layout  # noqa: E402

SMALL = {"threads": 1, "dimensions": 32}
CPU = torch.device("cpu")
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def test_dropout_with_no_hidden_layer_gets_a_notice(caplog):
    for hidden in (4, 0):
        Classifier(model="mlp", hidden=hidden, dropout=0.2, epochs=1, threads=1).fit(*XOR, dev=XOR)
        assert ("no hidden units for --dropout" in caplog.text) == (hidden == 0)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_the_mlp_learns_xor(activation):
    options = {"hidden": [16], "dropout": 0, "learning_rate": 0.05, "epochs": 200, "threads": 1}
    assert Classifier(model="mlp", activation=activation, **options).fit(*XOR, dev=XOR).score(*XOR) == 1


def test_the_mlp_learns_xor_with_no_options_and_the_linear_model_cannot():
    assert Classifier(model="mlp", threads=1).fit(*XOR).score(*XOR) == 1
    assert Classifier().fit(*XOR).score(*XOR) <= 0.75


def test_the_cnn_sees_word_order_and_summed_vectors_cannot():
    data = ["I like rice but not beans", "I like beans but not rice"], ["rice", "beans"]
    assert Classifier(model="cnn", **SMALL).fit(*data, dev=data).score(*data) == 1
    summed = Classifier(model="mlp", pooling="sum", **SMALL).fit(*data, dev=data)
    np.testing.assert_allclose(*summed.predict_proba(data[0]), atol=1e-5)


def test_a_large_network_fits_shuffled_labels_and_learns_nothing():
    chance = np.random.default_rng(0)
    x, y = chance.normal(size=(700, 30)), chance.integers(0, 2, 700)
    options = {"hidden": [256, 256], "dropout": 0, "epochs": 40, "threads": 1}
    last = Classifier(model="mlp", **options).fit(x[:200], y[:200], dev=(x[200:], y[200:])).history_[-1]
    assert last["training"] > 0.99
    assert 0.42 < last["held_out"] < 0.58


@pytest.mark.parametrize("window", [1, 2, 3, 4, 5])
def test_windows_are_convolutions_of_each_sentence_alone(window):
    lengths, layer = np.array([3, 1, 6]), Windows(4, [window], 5, "tanh")
    x, linear = torch.randn(10, 4), layer.filters[0]
    kernel = linear.weight.view(5, window, 4).permute(0, 2, 1)
    wanted = [
        torch.conv1d(torch.nn.functional.pad(part.T, ((window - 1) // 2, window // 2)), kernel, linear.bias).T.tanh()
        for part in x.split(lengths.tolist())
    ]
    torch.testing.assert_close(layer(x, Layout(lengths, CPU)), torch.cat(wanted))


def test_the_recurrent_encoder_reads_each_sentence_alone_both_ways():
    lengths, layer, x = np.array([3, 1, 6]), Recurrent(4, 5), torch.randn(10, 4)
    forward, backward = layer.cells
    wanted = [torch.cat([forward(part)[0], backward(part.flip(0))[0].flip(0)], 1) for part in x.split([3, 1, 6])]
    torch.testing.assert_close(layer(x, Layout(lengths, CPU)), torch.cat(wanted))


@pytest.mark.parametrize("mode", ["max", "min", "mean", "sum"])
def test_pooling_and_its_gradient(mode):
    layout, x = Layout(np.array([3, 1, 4]), CPU), torch.randn(8, 5, dtype=torch.float64, requires_grad=True)
    reduce = {"max": torch.amax, "min": torch.amin, "mean": torch.mean, "sum": torch.sum}[mode]
    torch.testing.assert_close(layout.pool(x, mode), torch.stack([reduce(part, 0) for part in x.split([3, 1, 4])]))
    assert torch.autograd.gradcheck(lambda x: layout.pool(layout.window(x, [-1, 0]), mode), x)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(100_000))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd"},
        {"optimizer": "momentum", "weight_decay": 0.001, "clip": 1},
        {"loss": "squared", "pooling": "mean"},
        {"pooling": "min", "activation": "tanh", "hidden": [16, 16], "dropout": 0.1, "affixes": False},
    ],
    ids=str,
)
def test_every_way_of_training_learns(toy, options):
    model = Classifier(model="cnn", width=16, epochs=40, **SMALL, **options).fit(*toy(), dev=toy(seed=1))
    assert model.score(*toy(seed=2)) > 0.9


def test_a_long_document_is_read_to_its_end(toy):
    model = Classifier(model="cnn", width=16, **SMALL).fit(*toy(), dev=toy(seed=1))
    filler = "please help today " * 3000
    assert list(model.predict([filler + "flight hotel luggage", filler + "refund receipt"])) == ["travel", "refund"]
    assert model.results("please my hotel today", explain=True)[0]["evidence"][0]["text"] == "hotel"
    with pytest.raises(textwren.DataError, match="limit"):
        model.predict("a " * 500_001)


def test_characters_carry_over_to_unseen_words():
    stems = ["".join(letters) for letters in np.random.default_rng(0).choice(list("bcdfghklmprst"), (150, 4))]
    texts, labels = [f"{stem}{('zoo', 'qua')[i % 2]}{stem}" for i, stem in enumerate(stems)], [0, 1] * 75
    model = Classifier(model="mlp", affixes=False, char_cnn=True, epochs=30, **SMALL)
    assert model.fit(texts[:100], labels[:100], dev=(texts[100:], labels[100:])).held_out_["accuracy"] > 0.9


GOOD, BAD = ["fine", "great", "lovely", "superb"], ["awful", "dire", "poor", "dreadful"]


def vector_sources(folder):
    from safetensors.numpy import save_file

    words = ["[UNK]", *GOOD, *BAD]
    signs = np.array([0] + [1] * 4 + [-1] * 4)[:, None]
    table = (signs + 0.1 * np.random.default_rng(0).normal(size=(9, 6))).astype(np.float32)
    (folder / "glove.txt").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, table, strict=True))
    )
    model = {"type": "WordLevel", "vocab": {word: i for i, word in enumerate(words)}, "unk_token": "[UNK]"}
    described = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(described | {"normalizer": {"type": "Lowercase"}}))
    save_file({"bert.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return {"file": folder / "glove.txt", "folder": folder}


@pytest.mark.parametrize("frozen", [None, True])
@pytest.mark.parametrize("source", ["file", "folder"])
def test_unseen_words_get_their_pretrained_vector_from_the_saved_model(tmp_path, source, frozen):
    (folder := tmp_path / "vectors").mkdir()
    data = GOOD[:3] + BAD[:3], [1, 1, 1, 0, 0, 0]
    model = Classifier(model="mlp", vectors=vector_sources(folder)[source], freeze_vectors=frozen, **SMALL)
    model.fit(*data, dev=data).save(tmp_path / "m.wren")
    for path in folder.iterdir():
        path.unlink()
    loaded = textwren.load(tmp_path / "m.wren")
    assert loaded.predict_proba(["superb", "Dreadful"])[:, 1] == pytest.approx([1, 0], abs=0.3)
    assert bool(loaded._scorer.network.embedder.changes.any()) != bool(frozen)


def test_missing_vectors_and_devices_get_a_message(toy, tmp_path):
    with pytest.raises(OptionError, match="neither a vector file"):
        Classifier(model="cnn", vectors=tmp_path).fit(*toy())
    with pytest.raises(OptionError, match="--device"):
        Classifier(model="cnn", device="cuda:99").fit(*toy())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_trained_on_one_device_runs_on_the_other(toy, tmp_path, devices):
    model = Classifier(model="cnn", device=devices[0], epochs=5).fit(*toy())
    model.save(tmp_path / "m.wren")
    moved = textwren.load(tmp_path / "m.wren", device=devices[1])
    np.testing.assert_allclose(moved.predict_proba(toy()[0]), model.predict_proba(toy()[0]), atol=1e-2)


def test_init_keeps_what_was_learned_and_takes_new_labels(toy):
    first = Classifier(model="cnn", width=16, **SMALL).fit(*toy(), dev=toy(seed=1))
    more = toy(topics=("card", "refund", "travel", "weather"))
    barely = Classifier(model="cnn", init=first, epochs=1, learning_rate=1e-9, threads=1).fit(*more, dev=more)
    known = barely.predict_proba(toy(seed=2)[0])[:, :3]
    assert (known.argmax(axis=1) == first.predict_proba(toy(seed=2)[0]).argmax(axis=1)).mean() > 0.95
    assert Classifier(model="cnn", init=first, threads=1).fit(*more, dev=more).score(*more) > 0.95


def test_the_mlp_fits_a_curve_from_a_dense_or_sparse_matrix():
    from scipy import sparse

    x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    for matrix in (x, sparse.csr_array(x)):
        data = matrix, x[:, 0] * x[:, 1]
        assert Regressor(model="mlp", dropout=0, epochs=30, threads=1).fit(*data, dev=data).score(*data) > 0.95


def test_a_language_model_starts_from_pretrained_vectors(tmp_path):
    options = {"model": "mlp", "epochs": 1, "learning_rate": 1e-9, "dimensions": 2, "threads": 1}
    lines = [" ".join(GOOD + BAD)]
    model = textwren.LanguageModel(vectors=vector_sources(tmp_path)["file"], **options).fit(lines, dev=lines)
    plain = textwren.LanguageModel(**options).fit(lines, dev=lines)
    signs = (model._scorer.network.words - plain._scorer.network.words)[3:, 0].sign().tolist()
    assert signs in ([1] * 4 + [-1] * 4, [-1] * 4 + [1] * 4)


TINY = {"threads": 1, "epochs": 1}
WORDS = GOOD + BAD, [1] * 4 + [0] * 4


def test_init_can_freeze_vectors_that_were_tuned(tmp_path):
    first = Classifier(model="mlp", vectors=vector_sources(tmp_path)["file"], **TINY).fit(*WORDS, dev=WORDS)
    second = Classifier(model="mlp", init=first, freeze_vectors=True, weight_decay=0.5, **TINY).fit(*WORDS, dev=WORDS)
    assert torch.equal(second._scorer.network.embedder.changes, first._scorer.network.embedder.changes)
    plain = Classifier(model="mlp", **TINY).fit(*WORDS, dev=WORDS)
    with pytest.raises(OptionError, match="has none"):
        Classifier(model="mlp", init=plain, freeze_vectors=True).fit(*WORDS)


def test_faulty_vector_sources(tmp_path):
    from safetensors.numpy import save_file

    with pytest.raises(OptionError, match="no such file"):
        Classifier(model="mlp", vectors=tmp_path / "glove.txt").fit(*WORDS)
    model = Classifier(model="mlp", vectors=vector_sources(tmp_path)["folder"], **TINY)
    save_file({"embeddings": np.eye(3, dtype=np.float32)}, tmp_path / "model.safetensors")
    assert model.fit(*WORDS, dev=WORDS)._scorer.reader.tuned.tolist() == [1, 2]
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(OptionError, match="tokenizer can't be read"):
        model.fit(*WORDS)


@pytest.mark.parametrize("model", ["cnn", "lstm"])
def test_a_damaged_network_is_refused_before_it_takes_memory(tmp_path, model):
    from textwren.formats.model_file import read_model, write_model

    fitted = Classifier(model=model, vectors=vector_sources(tmp_path)["file"], **TINY).fit(*WORDS, dev=WORDS)
    fitted.save(tmp_path / "m.wren")
    designs = [{name: size} for name in ("dimensions", "width", "outputs") for size in (10**12, -1, 0, "9")]
    for change in [*designs, {"hidden": [10**6] * 2}, {"pooling": "median"}, {"rows": np.array([99], np.int32)}]:
        state = read_model(tmp_path / "m.wren")
        scorer = state["scorer"]
        (scorer["reader"]["pretrained"] if "rows" in change else scorer["design"]).update(change)
        write_model(tmp_path / "bad.wren", state)
        with pytest.raises(textwren.ModelFileError, match="damaged"):
            textwren.load(tmp_path / "bad.wren")


def test_options_can_be_numpy_numbers(tmp_path):
    options = {"width": np.int64(3), "dimensions": np.int32(4), "hidden": [np.int64(5)], "dropout": np.float32(0.25)}
    Classifier(model="lstm", **options, **TINY).fit(*WORDS, dev=WORDS).save(tmp_path / "m.wren")
    design = textwren.load(tmp_path / "m.wren")._scorer.design
    assert {name: design[name] for name in options} == {"width": 3, "dimensions": 4, "hidden": [5], "dropout": 0.25}
