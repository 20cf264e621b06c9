import gzip
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import kenlm
import numpy as np
import pytest

from textwren import LanguageModel, load, mix
from textwren.cli.main import main
from textwren.errors import DataError, ModelFileError, OptionError
from textwren.formats.kenlm_binary import read_kenlm

FOLDER = Path(__file__).with_name("kenlm")
PLAIN, LINES = FOLDER / "plain.binary", (FOLDER / "text.txt").read_text("utf-8").splitlines()
WORDS = [*sorted(set(" ".join(LINES).split())), "<unk>", "owl", "an\xa0owl-that-nobody-knows"]
chance = random.Random(0)
TEXTS = [
    *LINES, "", "the wren sings the wren here", " ".join(LINES * 3),
    *(" ".join(chance.choices(WORDS, k=7)) for _ in range(100)),
    *(" ".join(chance.choices(["the", "wren", "sings", "here"], k=5)) for _ in range(100)),
]  # fmt: skip
NONSENSE = [" ".join(f"x{number}" for number in range(500))] * 5


@pytest.mark.parametrize("name", ["plain", "crowded", "unspelled", "foreign"])
def test_scores_are_kenlms(name, tmp_path):
    path = FOLDER / f"{name}.binary"
    model, peer = load(path, threads=1), kenlm.Model(str(path))
    theirs = [list(peer.full_scores(text)) for text in TEXTS]
    totals = [sum(score for score, _, _ in each) for each in theirs]
    model.save(tmp_path / "model.wren")
    for each in (model, load(tmp_path / "model.wren"), pickle.loads(pickle.dumps(model))):
        assert each.logprob(TEXTS) == pytest.approx(totals, abs=1e-4)
        assert list(map(each.logprob, TEXTS)) == pytest.approx(totals, abs=1e-4)
    for text, scores, result in zip(TEXTS, theirs, model.results(TEXTS), strict=True):
        unknown = sum(is_unknown for _, _, is_unknown in scores)
        assert result["unknown_word_rate"] == pytest.approx(unknown / max(len(scores) - 1, 1), abs=1e-4)
        state = model.start()
        for word, (score, _, _) in zip([*filter(None, text.split(" ")), "</s>"], scores, strict=True):
            found, state = model.step(state, word)
            assert found == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize("name", ["plain", "foreign"])
def test_next_words_are_kenlms(name):
    model, peer = load(FOLDER / f"{name}.binary"), kenlm.Model(str(FOLDER / f"{name}.binary"))
    for prompt in ("", "the wren", "owl", LINES[0]):
        for word, probability in model.next_words(prompt, 50):
            scores = list(
                peer.full_scores(prompt.encode() + b" " + word.encode().replace(b"\\xe9", b"\xe9"), eos=False)
            )
            assert np.log10(probability) == pytest.approx(scores[-1][0], abs=1e-5)


def test_the_other_verbs(tmp_path, capfd):
    model, own = load(PLAIN), LanguageModel(order=5).fit(LINES)
    assert (model.info()["model"], model.info()["ngrams"]) == ("kenlm", own.info()["ngrams"])
    assert model.generate("the", beam=3) == own.generate("the", beam=3)
    assert model.rerank([["sings wren the", "the wren sings"]])[0][0]["index"] == 1
    assert mix([model, own], weights=[0.5, 0.5]).logprob(TEXTS) == pytest.approx(own.logprob(TEXTS), abs=1e-3)
    assert main(["convert", str(PLAIN), "-o", str(tmp_path / "a.arpa")]) == 1
    assert "only hashes" in capfd.readouterr().err
    (tmp_path / "test.txt").write_text("the owl sings\nowl\n")
    assert main(["evaluate", str(PLAIN), str(tmp_path / "test.txt"), "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["unknown_word_rate"] == 0.5
    with pytest.raises(OptionError, match="without its words"):
        load(FOLDER / "unspelled.binary").generate()


def test_files_that_cannot_be_used(tmp_path):
    data, path = PLAIN.read_bytes(), tmp_path / "model"
    cases = [
        ((FOLDER / "quantised.binary").read_bytes(), "quantised trie.*build_binary probing"),
        (data[:96] + b"\1" + data[97:], "rest costs"),
        (data.replace(b"version 5", b"version 4"), "another format version"),
        (data[:34] + b"incomplete\n" + data[45:], "never finished"),
        (gzip.compress(data), "unpack"),
        *((data[:size], "cut short") for size in [*range(34, len(data), 211), len(data) - 1]),
    ]
    for content, message in cases:
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match=message):
            load(path)
    entries = read_kenlm(PLAIN).entries.tobytes()
    path.write_bytes(data.replace(entries, b"\7" * len(entries)))
    with pytest.raises(ModelFileError, match="damaged"):  # no slot is empty, so a search would never end
        load(path).logprob(LINES)


SPOIL = """
import pathlib, random, sys, textwren
data, path, chance = pathlib.Path(sys.argv[1]).read_bytes(), pathlib.Path(sys.argv[2]), random.Random(0)
for at in range(34, len(data)):
    path.write_bytes(data[:at] + bytes([chance.choice([0, 32, 127, 255, data[at] ^ 1])]) + data[at + 1 :])
    try:
        model = textwren.load(path, threads=1)
        model.results(["the wren sings the wren here", "owl"], top=2, explain=True)
        model.generate(max_length=3, seed=0)
    except textwren.TextwrenError:
        pass
"""


def test_a_damaged_byte_is_refused_or_harmless(tmp_path):
    command = [sys.executable, "-c", SPOIL, FOLDER / "foreign.binary", tmp_path / "bad"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[-1500:]


def test_text_that_is_nearly_all_unknown(tmp_path):
    model = load(PLAIN)
    model.save(tmp_path / "converted.wren")
    for each in (model, load(tmp_path / "converted.wren"), pickle.loads(pickle.dumps(model))):
        with pytest.raises(DataError, match="100% of its first 2,500 words"):
            each.predict(NONSENSE)
    assert model.predict(" ".join(NONSENSE)) > 1
    model.predict(LINES * 20)
    for trusting in (model, load(PLAIN, allow_unknown=True), LanguageModel().fit(LINES)):
        assert trusting.evaluate(NONSENSE)["unknown_word_rate"] == 1
