import json
import os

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


@pytest.mark.parametrize("part", ["task", "kind", "option"])
def test_a_newer_kind_of_model_says_so(path, part):
    state = model_file.read_model(path)
    {"task": state, "kind": state["scorer"], "option": state["settings"]}[part][part] = "future"
    model_file.write_model(path.with_name("newer.wren"), state)
    with pytest.raises(ModelFileError, match="from a newer textwren"):
        load(path.with_name("newer.wren"))


def test_an_array_cannot_claim_more_than_the_file_holds(tmp_path):
    model_file.write_model(tmp_path / "empty", {"array": np.zeros((0, 10**12))})
    model_file.write_model(tmp_path / "m", {"array": np.zeros(10_000)})
    whole = (tmp_path / "m").read_bytes()
    layout = json.loads(whole[8:-80_000])
    header = json.dumps(layout | {"again": layout["/array"]}, separators=(",", ":")).encode().ljust(1016)
    (tmp_path / "overlapping").write_bytes(len(header).to_bytes(8, "little") + header + whole[-80_000:])
    for name in ("empty", "overlapping"):
        with pytest.raises(ModelFileError, match="don't fit in it"):
            model_file.read_model(tmp_path / name)


def test_damaged_pretrained_vectors_are_named(toy, tmp_path):
    model_file.write_model(tmp_path / "v.wren", {"scorer": {"kind": "vectors"}})
    with pytest.raises(ModelFileError, match=r"v\.wren is damaged"):
        Classifier(model="mlp", vectors=tmp_path / "v.wren", threads=1).fit(*toy(12))
