import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save

from textwren import Classifier, ModelFileError, load
from textwren.formats import model_file


@pytest.fixture
def path(toy, tmp_path):
    Classifier().fit(*toy(12)).save(tmp_path / "m.wren")
    return tmp_path / "m.wren"


def test_a_file_cut_short_says_so(path):
    whole, cut = path.read_bytes(), path.with_name("cut.wren")
    for length in [*range(1, 40), *range(40, len(whole), 499), len(whole) - 1]:
        cut.write_bytes(whole[:length])
        with pytest.raises(ModelFileError, match="cut short"):
            load(cut)


def test_a_flipped_byte_is_noticed(path):
    whole, flipped = path.read_bytes(), path.with_name("flipped.wren")
    for at in [*range(0, 2000, 13), *range(2000, len(whole), 307)]:
        flipped.write_bytes(whole[:at] + bytes([whole[at] ^ 0x84]) + whole[at + 1 :])
        with pytest.raises(ModelFileError):
            load(flipped)


def test_a_newer_version_says_so(path, monkeypatch):
    monkeypatch.setattr(model_file, "VERSION", 0)
    with pytest.raises(ModelFileError, match="newer"):
        load(path)


@pytest.mark.parametrize("content", [b"text,label\nhello,greeting\n", save({"w": np.zeros(3)})])
def test_a_foreign_file_says_so(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ModelFileError, match="isn't a textwren model"):
        load(tmp_path / "other")


def test_the_umask_is_honoured_and_a_transposed_array_is_kept(tmp_path):
    before, array = os.umask(0o027), np.arange(6).reshape(2, 3).T
    try:
        model_file.write_model(tmp_path / "m", {"array": array})
    finally:
        os.umask(before)
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o640
    assert model_file.read_model(tmp_path / "m")["array"].tolist() == array.tolist()


SPOIL = """
import sys, numpy as np, textwren
from textwren.formats.model_file import read_model, write_model

def spoiled(tree):
    if isinstance(tree, np.ndarray):
        yield from (tree[:-1], tree[:0], tree[None], np.full_like(tree, 99), np.full(tree.shape, -7).astype(tree.dtype))
    elif isinstance(tree, dict):
        yield from ({**tree, key: bad} for key in tree if key != "history" for bad in spoiled(tree[key]))
    elif isinstance(tree, list):
        yield from ([*tree[:i], bad, *tree[i + 1 :]] for i in range(len(tree)) for bad in spoiled(tree[i]))
    elif type(tree) is int:
        yield from (-1, 10**6)

for state in spoiled(read_model(sys.argv[1])):
    write_model(sys.argv[2], state)
    try:
        model = textwren.load(sys.argv[2])
    except textwren.ModelFileError:
        continue
    model.results(["card pin refunded", "hotel", ""])
"""


@pytest.mark.parametrize("model", ["linear", "bag", "tree", "knn"])
def test_impossible_contents_under_a_right_checksum_are_refused_or_harmless(toy, tmp_path, model):
    texts, labels = toy(12)
    Classifier(model=model).fit(texts, [[label] for label in labels]).save(tmp_path / "m")
    command = [sys.executable, "-c", SPOIL, tmp_path / "m", tmp_path / "bad"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[-500:]
