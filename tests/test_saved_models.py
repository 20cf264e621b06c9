"""Models that earlier releases saved must open with the same predictions. Never make these files again."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import textwren
from textwren.cli.tasks import TASKS

SAVED = sorted(Path(__file__).with_name("models").glob("*.wren"))


def test_every_task_has_a_saved_model():
    assert {path.stem.split("-")[1] for path in SAVED} == TASKS.keys()


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_model_predicts_as_it_did(path):
    model, case = textwren.load(path), json.loads(path.with_suffix(".json").read_text())
    is_structured, wanted = model.task in ("parser", "seq2seq"), case["outputs"]
    found = (model.results if is_structured else getattr(model, "predict_proba", model.predict))(case["inputs"])
    if is_structured:
        both = json.loads(json.dumps(found)), wanted
        found, wanted = ([result.pop("score", 0) for result in results] for results in both)
        assert both[0] == both[1]
    if model.task == "tagger":
        assert any(wanted)
        assert [[list(span[:4]) for span in each] for each in found] == [[span[:4] for span in each] for each in wanted]
        found, wanted = ([span[4] for each in texts for span in each] for texts in (found, wanted))
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)
    assert load_file(path), "the safetensors library reads the file too"
