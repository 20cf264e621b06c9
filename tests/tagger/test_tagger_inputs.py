"""Odd inputs, mistakes, damaged files and devices."""

import math
from collections import deque
from pathlib import Path

import pandas as pd
import pytest
import torch

import textwren
from textwren import DataError, OptionError, Tagger
from textwren.errors import ModelFileError
from textwren.formats.model_file import read_model, write_model
from textwren.progress import Listener

WORDS = [["a", "b", "c"]] * 4
NESTED = [[(0, 2, "X"), (0, 1, "Y")]] * 4


def linear(sentences, tags, **more):
    return Tagger(model="linear", epochs=3).fit(sentences, tags, **more)


@pytest.mark.parametrize("kind", [iter, deque, tuple, pd.Series])
def test_a_sentence_may_be_any_sequence(travels, kind):
    tagger, sentences = linear(*travels()), travels(2)[0]
    assert tagger.spans(list(map(kind, sentences))) == tagger.spans(sentences)


@pytest.mark.parametrize("missing", [pd.NA, math.nan, "", -100])
def test_marks_of_a_missing_tag(missing):
    assert linear(WORDS, [["B-X", missing, missing]] * 4).labels_ == ["X"]


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (["N", ["V"], "N"], "item 3, a tag is neither"),
        (["N", object(), "N"], "item 3, a tag is neither"),
        ([], "item 3: there are no tags"),
        ([(0, 1, None)], "item 3, the span from 0 to 1 has no label"),
    ],
)
def test_bad_tags_are_named(tags, message):
    with pytest.raises(DataError, match=message):
        linear(WORDS, [["N", "V", "N"]] * 3 + [tags])


def test_scoring_needs_tags_of_the_model_s_kind():
    plain = linear(WORDS, [["N", "V", "N"]] * 4)
    for tags, message in ((["B-X", "O", "O"], "has entities"), ([None] * 3, "no tags to score")):
        with pytest.raises(DataError, match=message):
            plain.evaluate(WORDS, [tags] * 4)
    assert linear(WORDS, [["O", "O", "X"]] * 4).evaluate([["c"]], [["X"]])["f1"] == 1


def test_very_many_tags_suggest_a_wrong_column(caplog):
    words = [[f"w{number}"] for number in range(5000)]
    with pytest.raises(DataError, match=r"5,000 different tags .* --tag-column"):
        linear(words, words)
    linear(words[:501], words[:501])
    assert "makes training slow" in caplog.text


def test_nothing_given_is_ignored():
    for options in ({"features": True}, {"head": "crf"}):
        with pytest.raises(OptionError, match=f"doesn't use --{next(iter(options))}"):
            Tagger(**options).fit(WORDS, NESTED)
    with pytest.raises(DataError, match="sentences must be a list"):
        Tagger(model="gazetteer", gazetteer={"X": ["a"]}).fit(None, NESTED)


def test_ctrl_c_between_members_keeps_the_first():
    class Impatient(Listener):
        def report(self, message):
            if message.startswith("Member 2"):
                raise KeyboardInterrupt

    assert Tagger(epochs=1, dimensions=8).fit(WORDS, [["N", "V", "N"]] * 4, listener=Impatient()).interrupted_


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("nested", lambda scorer: scorer["design"].update(widest=0)),
        ("linear-tags", lambda scorer: scorer.update(weights=["nan"])),
        ("linear-tags", lambda scorer: scorer["members"][0].update(unit="inf")),
    ],
)
def test_a_damaged_tagger_is_refused_on_opening(tmp_path, name, damage):
    state = read_model(Path(__file__).parents[1] / "models" / f"v1-tagger-{name}.wren")
    damage(state["scorer"])
    write_model(tmp_path / "m.wren", state)
    with pytest.raises(ModelFileError, match="damaged"):
        textwren.load(tmp_path / "m.wren")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
@pytest.mark.parametrize("model", ["cnn", "lstm", "window", "nested"])
def test_a_tagger_trained_on_one_device_runs_on_the_other(travels, tmp_path, devices, model):
    data, options = ((WORDS * 20, NESTED * 20), {}) if model == "nested" else (travels(), {"model": model})
    tagger = Tagger(device=devices[0], epochs=25, dimensions=32, gazetteer={"LOC": ["Oslo"]}, **options)
    assert tagger.fit(*data, dev=data).evaluate(*data)["f1"] > 0.9
    tagger.save(tmp_path / "m.wren")
    moved = textwren.load(tmp_path / "m.wren", device=devices[1])
    for here, there in zip(tagger.spans(data[0]), moved.spans(data[0]), strict=True):
        assert [span[:4] for span in here] == [span[:4] for span in there]
        assert [span.probability for span in here] == pytest.approx([span.probability for span in there], abs=1e-2)
