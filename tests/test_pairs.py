import csv
import json
import random

import pytest

import textwren
from textwren import Classifier
from textwren.cli.main import main
from textwren.data import Texts
from textwren.text.pairs import mark_differences
from textwren.text.tokenizer import Tokenizer


def pairs(count, seed):
    """The label says whether the second side repeats a word of the first, so neither side tells it alone."""
    chance, rows = random.Random(seed), []
    for row in range(count):
        words = [f"w{number}" for number in chance.sample(range(500), 8)]
        rows.append((" ".join(words[:4]), " ".join([*words[4:7], words[row % 2 * 7]])))
    return rows, ["same", "other"] * (count // 2)


def test_differences_are_marked():
    marked = mark_differences(Texts.pack(["A man runs\x1fa dog runs.", "\x1f"]), Tokenizer())
    assert [text.split("#")[0] for text in marked] == ["=A <man =runs =a >dog =runs >. ", ""]


@pytest.mark.parametrize("model", ["linear", "bag", "mlp", "cnn", "lstm"])
def test_the_sides_see_each_other(model, tmp_path):
    Classifier(model=model, threads=1, epochs=100 if model == "linear" else 12).fit(
        *pairs(300, 0), dev=pairs(40, 1)
    ).save(tmp_path / "m")
    loaded = textwren.load(tmp_path / "m")
    assert loaded.score(*pairs(100, 2)) > 0.9
    assert len(loaded.predict([("", None), ("a\x1fb", "c")])) == 2
    with pytest.raises(textwren.DataError, match="pairs"):
        loaded.predict(["one text"])


def test_pairs_on_the_command_line(tmp_path, capsys):
    data, model = str(tmp_path / "pairs.csv"), str(tmp_path / "m.wren")
    with open(data, "w", newline="") as file:
        csv.writer(file).writerows(
            [("premise", "hypothesis", "label"), *((*p, y) for p, y in zip(*pairs(200, 0), strict=True))]
        )
    assert main(["train", "classifier", data, "--pair", "-o", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, "--text", "a b c d", "--text", "e f g a"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "same"
    assert main(["evaluate", model, data, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] > 0.95
    assert main(["predict", model, "--text", "alone"]) == 1
