"""fastText's own models give the numbers that fastText gives."""

import gzip
import json
import pickle
import random

import fasttext
import numpy as np
import pytest

import textwren
from textwren import ModelFileError
from textwren.cli.main import main

LETTERS = "abcdeé城🙂ßX"
ODD = [
    "", " ", "a", "x\ty\rz\vw\fv", "ab\u00a0cd\u2028ef", "ab __label__0 __label__new ab", "ab cd </s> ef gh", "</s>",
    "é" * 300, "ab\x1fcd", "ab cd " * 2000,
]  # fmt: skip


def lines(labels, count, seed):
    chance = random.Random(seed)
    words = ["".join(random.Random(n).choices(LETTERS, k=1 + n % 6)) for n in range(900 + 100 * seed)]
    kinds = [min(chance.randrange(labels), chance.randrange(labels)) if n >= labels else n for n in range(count)]
    return [(kind, " ".join([words[3 * kind], *chance.choices(words, k=chance.randrange(8))])) for kind in kinds]


def trained(folder, labels=3, quantize=None, **settings):
    (folder / "train.txt").write_text("".join(f"__label__{k} {text}\n" for k, text in lines(labels, 1500, 0)), "utf-8")
    settings = {"dim": 10, "bucket": 5003, "epoch": 1, "thread": 1, "verbose": 0} | settings
    model, random = fasttext.train_supervised(str(folder / "train.txt"), **settings), np.random.default_rng(0)
    # Random weights make every row count, and spread the probabilities.
    matrices = model.get_input_matrix(), model.get_output_matrix()
    model.set_matrices(*(random.normal(0, 1.5, each.shape).astype(np.float32) for each in matrices))
    if quantize is not None:
        model.quantize(**quantize)
    model.save_model(str(folder / "model.bin"))
    return fasttext.load_model(str(folder / "model.bin")), folder / "model.bin"


CASES = {
    "words": {"labels": 2},
    "bigrams": {"labels": 2, "wordNgrams": 2},
    "everything": {"labels": 9, "wordNgrams": 3, "minn": 1, "maxn": 4, "minCount": 2},
    "one-vs-all": {"labels": 5, "loss": "ova", "wordNgrams": 2},
    "negative-sampling": {"labels": 20, "loss": "ns"},
    "tree": {"labels": 4, "loss": "hs"},
    "languages": {"labels": 170, "loss": "hs", "minn": 2, "maxn": 4, "dim": 16},
    "many-labels": {"labels": 150, "minn": 2, "maxn": 5},
    "quantised": {"wordNgrams": 2, "bucket": 301, "quantize": {"dsub": 4}},
    "pruned": {
        "labels": 30,
        "loss": "hs",
        "minn": 2,
        "maxn": 3,
        "wordNgrams": 2,
        "quantize": {"cutoff": 900, "qnorm": True},
    },
    "pruned-to-words": {"quantize": {"cutoff": 300}},
    "quantised-output": {"labels": 260, "quantize": {"qout": True, "qnorm": True}},
}


@pytest.mark.parametrize("case", CASES)
def test_the_same_label_and_probabilities(case, tmp_path):
    theirs, path = trained(tmp_path, **CASES[case])
    ours, texts = textwren.load(path), ODD + [text for _, text in lines(3, 150, 1)]
    assert [f"__label__{name}" for name in ours.classes_] == theirs.labels
    found = ours.predict_proba(texts)
    for text, row, label in zip(texts, found, ours.predict(texts), strict=True):
        wanted = dict(zip(*theirs.predict(text, k=-1), strict=True))
        np.testing.assert_allclose(row, [wanted.get(name, 0) for name in theirs.labels], atol=1e-4, err_msg=text[:50])
        assert f"__label__{label}" == f"__label__{ours.predict(text)}" == theirs.predict(text)[0][0]
    ours.save(tmp_path / "m.wren")
    (tmp_path / "m.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    for copy in (
        textwren.load(tmp_path / "m.wren"),
        textwren.load(tmp_path / "m.gz"),
        pickle.loads(pickle.dumps(ours)),
    ):
        np.testing.assert_array_equal(copy.predict_proba(texts), found)


def test_a_line_break_is_a_space(tmp_path):
    model = textwren.load(trained(tmp_path, wordNgrams=2)[1])
    np.testing.assert_array_equal(*model.predict_proba(["ab\ncd e", "ab cd e"]))
    assert len(model.predict([None, "\ud83d"])) == 2 and not len(model.predict([]))


def test_the_commands_score_as_fasttext_does(tmp_path, capfd):
    theirs, path = trained(tmp_path)
    (tmp_path / "several.txt").write_text(
        "".join(f"__label__{k} __label__1 {t}\n" for k, t in lines(3, 99, 2)), "utf-8"
    )
    assert main(["evaluate", str(path), str(tmp_path / "train.txt"), "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["accuracy"] == pytest.approx(theirs.test(str(tmp_path / "train.txt"))[1])
    assert main(["evaluate", str(path), str(tmp_path / "several.txt"), "--json"]) == 0
    precision = theirs.test(str(tmp_path / "several.txt"))[1]
    assert json.loads(capfd.readouterr().out)["precision_at_1"] == pytest.approx(precision)
    assert main(["info", str(path)]) == main(["predict", str(path), "--text", "ab", "--top", "2"]) == 0


def test_word_vectors_cover_unseen_words(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(text for _, text in lines(3, 300, 0)), "utf-8")
    theirs = fasttext.train_unsupervised(
        str(tmp_path / "text.txt"), dim=4, bucket=101, minCount=1, epoch=1, thread=1, verbose=0
    )
    theirs.save_model(str(tmp_path / "v.bin"))
    textwren.load(tmp_path / "v.bin").save(tmp_path / "v.wren")
    wanted = theirs.get_input_matrix()[theirs.get_subwords("unséen")[1]].mean(axis=0)
    np.testing.assert_allclose(textwren.load(tmp_path / "v.wren")["unséen"], wanted, atol=1e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", ["everything", "pruned"])
def test_a_damaged_file_is_refused_or_runs(case, tmp_path):
    data, chance, refused = trained(tmp_path, **CASES[case])[1].read_bytes(), random.Random(0), 0
    for attempt in range(250):
        at = chance.randrange(8, 100) if attempt % 2 else chance.randrange(len(data))
        changed = data[:at] + (chance.randbytes(1) + data[at + 1 :]) * (attempt % 5 > 0)
        (path := tmp_path / f"{attempt}.bin").write_bytes(changed)
        try:
            model = textwren.load(path)
        except ModelFileError:
            refused += 1
            continue
        assert len(model.predict(ODD)) == len(ODD)
    assert refused >= 50
