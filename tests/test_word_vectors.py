import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import textwren
from textwren import Classifier, DataError, LanguageModel, OptionError, WordVectors
from textwren.cli.main import main
from textwren.data import Rows
from textwren.shallow import word2vec

ANIMALS, TOOLS = ["kitten", "puppy", "rabbit", "parrot"], ["hammer", "chisel", "spanner", "pliers"]


def corpus(count=1500):
    chance = random.Random(0)
    frames = [(ANIMALS, "we feed the {} and pet it"), (TOOLS, "he sharpened a {} then rusted one")]
    return [frame.format(chance.choice(words)) for words, frame in frames * count]


@pytest.fixture(scope="module")
def vectors():
    return WordVectors(dimensions=20, threads=1).fit(corpus())


@pytest.mark.parametrize(
    "options", [{}, {"model": "cbow"}, {"subwords": True}, {"model": "cbow", "negatives": 1, "threads": 2}]
)
def test_words_of_like_contexts_are_near(options, tmp_path):
    model = WordVectors(dimensions=12, **options).fit(iter(corpus()))
    model.save(tmp_path / "m.wren")
    for copy in (model, textwren.load(tmp_path / "m.wren"), pickle.loads(pickle.dumps(model))):
        assert {word for word, _ in copy.similar("Kitten", top=3)} == set(ANIMALS[1:])
        np.testing.assert_array_equal(copy.vectors_, model.vectors_)


@pytest.mark.parametrize("is_cbow", [False, True])
def test_a_step_is_the_gradient_of_the_loss(is_cbow):
    random = np.random.default_rng(0)
    tables = random.normal(0, 0.5, (2, 9, 8)).astype(np.float32)
    words, targets = (
        np.array([0, 1, 2], np.int32),
        np.array([[0, 3, 4, 5, 5], [1, 6, 1, 7, 8], [2, 3, 4, 5, 6], [0] * 5], np.int32),
    )

    def loss(inputs, outputs):
        total = 0
        for centre, others in enumerate([[1], [0, 2], [1]]):
            hidden = inputs[others].mean(axis=0, keepdims=True) if is_cbow else inputs[others]
            rivals = [word for word in targets[centre, 1:] if word != centre]
            total += (
                np.logaddexp(0, -hidden @ outputs[centre]).sum() + np.logaddexp(0, hidden @ outputs[rivals].T).sum()
            )
        return total

    after, pieces = tables.copy(), Rows.build(np.arange(10), np.arange(9), np.ones(9))
    found, _ = word2vec._learn(
        (words, np.zeros(3, np.int32), targets), pieces, tuple(after), 1, is_cbow, np.float32(1e-3), 0
    )
    assert found == pytest.approx(loss(*tables), rel=0.01)
    for place in np.ndindex(tables.shape):
        step = np.zeros(tables.shape)
        step[place] = 1e-4
        # CBOW gives each neighbour the whole gradient of their mean.
        slope = (
            (loss(*tables + step) - loss(*tables - step))
            / 2e-4
            * (2 if is_cbow and place[:2] in [(0, 0), (0, 2)] else 1)
        )
        assert (tables[place] - after[place]) / 1e-3 == pytest.approx(slope, abs=0.03)


def test_a_seed_repeats_on_one_thread(vectors):
    np.testing.assert_array_equal(WordVectors(dimensions=20, threads=1).fit(corpus()).vectors_, vectors.vectors_)


def test_all_of_one_long_line_is_learned_from():
    line = "filler words " * 100_000 + " ".join(corpus())
    model = WordVectors(dimensions=12, epochs=10, window=2).fit([line])
    assert model.similar("hammer", top=1)[0][0] in TOOLS


def test_raw_text_is_split_and_split_text_is_left_whole():
    assert set(WordVectors(epochs=1).fit(["Hello, there. Hello there!"]).words_) == {"hello", "there", ",", ".", "!"}
    assert "new_york" in WordVectors(epochs=1).fit([["in", "new_york", ",", "n't"]]).words_
    assert "城" in WordVectors(epochs=1).fit(["城市很大"]).words_


def test_unseen_words(vectors):
    with pytest.raises(KeyError, match="--subwords"):
        vectors["kittens"]
    lines = [line.replace("kitten", name) for line in corpus(500) for name in ("kitten", "kittenish")]
    model = WordVectors(dimensions=12, subwords=True, threads=1).fit(lines)
    assert "kittens" not in model and model.similarity("kittens", "puppy") > model.similarity("kittens", "hammer") + 0.3


def test_text_vectors(vectors):
    total = vectors[["puppy", "hammer", "puppy"]].sum(axis=0)
    np.testing.assert_allclose(vectors.transform("Puppy, zzz hammer\npuppy", "sum"), total, atol=1e-5)
    np.testing.assert_allclose(
        vectors.transform(["puppy hammer puppy!", "", None, "zzz"]), [total / 3, *[0 * total] * 3], atol=1e-5
    )
    assert vectors.transform([]).shape == (0, 20)


@pytest.fixture
def random_file(tmp_path):
    table, path = np.random.default_rng(0).normal(size=(300, 7)).astype(np.float32), tmp_path / "random.txt"
    path.write_text("".join(f"wörd{row} {' '.join(map(str, each))}\n" for row, each in enumerate(table)), "utf-8")
    return path


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.txt.gz", "glove.txt"])
def test_gensim_reads_what_we_write_and_agrees(name, random_file, tmp_path, monkeypatch):
    gensim = pytest.importorskip("gensim")
    monkeypatch.setattr("textwren.training.word_table._SCORES_AT_ONCE", 200)
    ours, is_glove = textwren.load(random_file), name == "glove.txt"
    ours.save(tmp_path / name, format="glove" if is_glove else None)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(
        str(tmp_path / name), binary=name == "v.bin", no_header=is_glove
    )
    assert theirs.index_to_key == ours.words_ == textwren.load(tmp_path / name).words_
    np.testing.assert_array_equal(theirs.vectors, ours.vectors_)
    for word, found in zip(ours.words_[:3], ours.similar(ours.words_[:3], plus="wörd8", minus=["wörd9"]), strict=True):
        assert dict(found) == pytest.approx(dict(theirs.most_similar([word, "wörd8"], ["wörd9"])), abs=1e-5)
    assert len(ours.similar("wörd0", top=1000)) == 299


def test_scores_equal_gensims(random_file, tmp_path):
    gensim = pytest.importorskip("gensim")
    ours, chance = textwren.load(random_file), random.Random(0)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(str(random_file), no_header=True)
    pairs = [(*chance.sample([*ours.words_[:20], "zzz"], 2), chance.randint(0, 9)) for _ in range(99)]
    (tmp_path / "p.tsv").write_text("# a b c\n" + "".join("{}\t{}\t{}\n".format(*pair) for pair in pairs), "utf-8")
    (tmp_path / "p.csv").write_text(
        "a;b;c\r\n" + "".join("{};{};{},0\r\n".format(*pair) for pair in pairs), "utf-8-sig"
    )
    wanted = theirs.evaluate_word_pairs(tmp_path / "p.tsv")[1][0]
    for questions in (pairs, tmp_path / "p.tsv", tmp_path / "p.csv"):
        assert ours.evaluate(questions)["spearman"] == pytest.approx(wanted, abs=1e-3)
    analogies = "".join(" ".join(chance.sample(ours.words_[:10], 4)).upper() + "\n" for _ in range(300))
    (tmp_path / "a.txt").write_text(": all\n" + analogies, "utf-8")
    wanted = theirs.evaluate_word_analogies(tmp_path / "a.txt", restrict_vocab=8)[0]
    assert 0 < ours.evaluate(tmp_path / "a.txt", among=8)["accuracy"] == pytest.approx(wanted)
    (tmp_path / "a.txt").write_text(analogies + "one two\n", "utf-8")
    with pytest.raises(DataError, match="line 301"):
        ours.evaluate(tmp_path / "a.txt")


@pytest.mark.parametrize("source", ["object", "file", "lm"])
def test_a_network_takes_them_and_knows_words_it_never_saw(source, vectors, tmp_path):
    if source == "lm":
        vectors = LanguageModel(model="mlp", dimensions=8, hidden=8, epochs=3, threads=1).fit(corpus(), dev=corpus(5))
    vectors.save(tmp_path / "v.wren")
    data = (ANIMALS[:2] + TOOLS[:2]) * 10, list("aatt") * 10
    options = {"vectors": vectors if source == "object" else tmp_path / "v.wren", "affixes": False, "epochs": 40}
    Classifier(model="mlp", threads=1, **options).fit(*data, dev=data).save(tmp_path / "c.wren")
    assert list(textwren.load(tmp_path / "c.wren").predict(ANIMALS[2:] + TOOLS[2:])) == list("aatt")


def test_mistakes(vectors):
    with pytest.raises(DataError, match="Fewer than two words"):
        WordVectors().fit(["a a a"])
    with pytest.raises(OptionError, match="goes with --subwords"):
        WordVectors(char_ngrams=[2, 3]).fit(["a b"])
    with pytest.raises(OptionError, match="doesn't use --top"):
        vectors.results(["a"], top=3)


def test_the_commands(tmp_path, monkeypatch, capfd):
    def run(line):
        assert main(line.split()) == 0
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("\n".join([*corpus(), "$a^$ puppy"]))
    Path("pairs.txt").write_text("kitten puppy 9\nkitten hammer 1\nkitten zzz 3\n")
    run("train vectors text.txt --dimensions 10 --threads 1")
    run("convert text.wren -o text.bin")
    assert run("similar text.bin puppy --top 30 --plot near.svg")[0]["word"] in ANIMALS
    assert "kitten" in Path("near.svg").read_text()
    assert run("evaluate text.wren pairs.txt --json")[0] == {
        "questions": 3,
        "with_unknown_words": 1,
        "spearman": 1,
        "pearson": pytest.approx(1),
    }
    assert len(run("predict text.wren --text puppy --pooling sum")[0]["vector"]) == 10
    assert run("info text.bin --json")[0]["dimensions"] == 10
