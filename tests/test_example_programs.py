"""The programs in examples/ that put a model inside another tool."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import textwren

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def case(tmp_path):
    model = textwren.Classifier().fit(textwren.read_examples(EXAMPLES / "tickets.csv"))
    model.save(tmp_path / "m.wren")

    def run(program, *arguments):
        command, home = [sys.executable, EXAMPLES / program, tmp_path / "m.wren", *arguments], str(tmp_path / "cache")
        settings = os.environ | {"HF_HOME": home, "HF_HUB_OFFLINE": "1"}
        return subprocess.run(command, capture_output=True, text=True, check=True, env=settings).stdout

    return run, list(model.predict(list(textwren.read_lines(EXAMPLES / "inbox.jsonl"))))


def test_a_datatrove_step(case, tmp_path):
    pytest.importorskip("datatrove")
    run, labels = case
    run("datatrove_step.py", labels[0], EXAMPLES, tmp_path / "out")
    assert 0 < len((tmp_path / "out" / "00000.jsonl").read_text().splitlines()) <= labels.count(labels[0])


def test_a_datasets_map(case):
    pytest.importorskip("datasets")
    run, labels = case
    assert f"'label': '{labels[0]}'" in run("datasets_map.py", EXAMPLES / "inbox.jsonl")
