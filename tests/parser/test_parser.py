import json
import pickle
import xml.etree.ElementTree as ElementTree

import pytest

import textwren
from textwren import DataError, Parser
from textwren.cli.main import main

TEXT = "the cat saw Ada. the dog fed Bo today here."
CONLLU = """\
# newdoc id = a
# text = the cat saw Ada.
1-2\tthecat\t_\t_\t_\t_\t_\t_\t_\t_
1\tthe\tLEMMA\t_\tXPOS\tA=B\t_\t_\t2:det\tMisc=1
2\tcat\t_\t_\t_\t_\t_\t_\t_\t_
2.1\tgone\t_\t_\t_\t_\t_\t_\t3:x\t_
3\tsaw\t_\t_\t_\t_\t_\t_\t_\t_
4\tAda\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
5\t.\t_\t_\t_\t_\t_\t_\t_\t_

"""


@pytest.mark.parametrize("name", ["lstm", "cnn"])
def test_learns_a_toy_treebank_and_reloads(trained, trees, kind, name, tmp_path):
    model, gold = trained(kind, name), trees(kind, 20, 2)
    sentences = [tree.words for tree in gold]
    assert model.predict(sentences) == gold == [model.predict([each])[0] for each in sentences]
    assert model.evaluate(gold)[model.headline] == model.held_out_[model.headline] == 1
    model.save(tmp_path / "model.wren")
    for copy in (textwren.load(tmp_path / "model.wren"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(sentences) == gold


def test_raw_text_gives_trees_with_offsets(trained, kind):
    text = "😀 " + TEXT.replace(". the", ".\n\nthe")
    found, empty, missing = trained(kind).predict([text, "", None])
    assert [tree.text for tree in found] == text.split("\n\n") and empty == missing == []
    assert all([text[a:b] for a, b in tree.offsets] == tree.words and not tree.fault() for tree in found)


def test_an_overlong_sentence_is_one_tree_and_stops_nothing(trained, kind):
    short, model = ["the", "cat", "saw", "Bo", "."], trained(kind)
    found = model.predict([short, short * 420, [], short])
    assert [tree.too_long for tree in found] == [False, True, False, False]
    assert found[1].words == short * 420 and found[1].fault() is None and not found[2].words
    assert found[0] == found[3] == model.predict([short])[0]
    assert model.results([short * 201])[0]["too_long"]


def test_words_and_arcs_with_no_tags_and_no_dev_set(trees, caplog):
    gold = trees("dependencies", 20)
    words = [tree.words for tree in gold] + [["a"] * 1001]
    arcs = [list(zip(tree.heads, tree.labels, strict=True)) for tree in gold] + [[(0, "root")] + [(1, "dep")] * 1000]
    model = Parser(dimensions=8, width=8, epochs=1, threads=1).fit(words, arcs)
    assert "1 sentence of over 1,000 words, left out (item 20)" in caplog.text
    assert model.predict(words[:1])[0].tags is None and model.held_out_["rows"] == 4


def test_the_wrong_kind_of_data_is_refused(trained, trees):
    with pytest.raises(DataError, match="has constituents, and the parser finds dependencies"):
        trained("dependencies").evaluate(trees("constituents"))
    with pytest.raises(DataError, match="item 0: word 1 is in a cycle"):
        Parser().fit([["a", "b"]], [[(2, "x"), (1, "x")]])
    with pytest.raises(DataError, match="not one string"):
        Parser().fit("train.conllu")


def test_pictures_hold_every_word_as_text(trained, kind):
    tree = trained(kind).predict([["the", "<b>&\x1b", "saw", "北京", "."]])[0]
    drawn = [each.text for each in ElementTree.fromstring(textwren.tree_svg(tree)).iter() if each.text]
    assert {"<b>& ", "北京", "root" if kind == "dependencies" else "ROOT"} <= set(drawn)
    rows = textwren.tree_text(tree).split("\n")
    assert all(word.strip("\x1b") in row and "\x1b" not in row for word, row in zip(tree.words, rows, strict=True))


def test_conllu_keeps_all_that_is_not_predicted(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("dependencies").save("model.wren")
    (tmp_path / "in.conllu").write_text(CONLLU)
    assert main(["predict", "model.wren", "in.conllu", "-o", "out.conllu"]) == 0
    rows = [line.split("\t") for line in (tmp_path / "out.conllu").read_text().split("\n")]
    words = [row for row in rows if row[0].isdigit()]
    assert [(row[3], row[6], row[7]) for row in words[:3]] == [
        ("DT", "2", "det"),
        ("NN", "3", "nsubj"),
        ("VBD", "0", "root"),
    ]
    for row in words:
        row[3] = row[6] = row[7] = "_"
    assert "\n".join(map("\t".join, rows)) == CONLLU
    textwren.write_trees("again.conllu", trained("dependencies").predict(tmp_path / "out.conllu"))
    assert (tmp_path / "again.conllu").read_text() == (tmp_path / "out.conllu").read_text()


def test_the_commands(trained, trees, kind, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    data, other = ("a.conllu", "b.ptb") if kind == "dependencies" else ("a.ptb", "b.conllu")
    textwren.write_trees(data, trees(kind))
    assert main(["train", "parser", data, data, "--dev", data, "--epochs", "1", "--width", "8", "--threads", "1"]) == 0
    assert textwren.load("a.wren").info()["training_sentences"] == 80
    trained(kind).save("a.wren")
    capfd.readouterr()
    assert main(["evaluate", "a.wren", data, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)[trained(kind).headline] == 1
    assert main(["predict", "a.wren", data, "-o", f"out{data}"]) == 0
    assert list(textwren.read_treebank(f"out{data}")) == trees(kind)
    assert main(["predict", "a.wren", "--text", TEXT[:16]]) == 0
    assert json.loads(capfd.readouterr().out)["sentences"][0]["tags"] == ["DT", "NN", "VBD", "NNP", "."]
    assert main(["predict", "a.wren", "--text", TEXT[:16], "-o", "tree.svg"]) == 0
    assert "Ada" in [each.text for each in ElementTree.parse("tree.svg").iter()]
    assert main(["predict", "a.wren", data, "-o", other]) == main(["predict", "a.wren", data, "--top", "2"]) == 1
