import json
import pickle
import random
import sys
from pathlib import Path

import kenlm
import pytest

from textwren import Classifier, LanguageModel, load, mix
from textwren.cli.main import main
from textwren.errors import DataError, OptionError, TextwrenError
from textwren.text.normalizing import like_datatrove

sentencepiece = pytest.importorskip("sentencepiece")

FOLDER = Path(__file__).with_name("kenlm")
BINARY, PIECES, TEXT = FOLDER / "pieces.arpa.bin", FOLDER / "pieces.model", (FOLDER / "text.txt").read_text("utf-8")
STEPS = {"sentencepiece": PIECES, "normalize": "datatrove"}
DOCUMENTS = [
    "",
    " \n",
    "The Wren\nsings at 10.5…",
    "“My CAFÉ” — no\xa0猫 <s> ?",
    TEXT,
    TEXT.upper() * 40,
    *TEXT.split("\n"),
]


@pytest.fixture
def datatrove():
    peer = pytest.importorskip("datatrove.utils.perplexity").KenlmModel("", "")
    peer._model = kenlm.Model(str(BINARY))
    peer.tokenizer._model = sentencepiece.SentencePieceProcessor(model_file=str(PIECES))
    return peer


def test_normalising():
    assert like_datatrove(" Ça coûte 1,234.5 —\n“ΟΔΟΣ”…\t") == 'ca coute 0.0  - "οδος"...'


def test_normalising_is_datatroves(datatrove):
    chance, odd = random.Random(0), "19.,٣،٫⎖ \n\t\0\x1c\x85\xa0\u0301\u0345\u302eΣİéA．１—…한\ud800"
    texts = ["".join(chance.choices(odd, k=chance.randrange(9))) for _ in range(5000)]
    known = [each for each in map(chr, range(0xE1000)) if each.isprintable() or each <= "\uffff"]
    texts += ["1".join(known[start : start + 500]) for start in range(0, len(known), 500)]
    assert list(map(like_datatrove, texts)) == list(map(datatrove.normalize, texts))


@pytest.mark.parametrize("name", ["pieces.arpa.bin", "pieces.arpa"])
def test_perplexities_are_datatroves(datatrove, name):
    model, theirs = load(FOLDER / name, **STEPS), list(map(datatrove.get_perplexity, DOCUMENTS))
    assert model.predict(DOCUMENTS).tolist() == list(map(model.predict, DOCUMENTS)) == theirs
    assert [result["perplexity"] for result in model.results(DOCUMENTS)] == theirs
    pieces = [datatrove.tokenizer.tokenize(datatrove.normalize(text)) for text in DOCUMENTS]
    assert model.logprob(DOCUMENTS).tolist() == list(map(datatrove.model.score, pieces))


def test_the_steps_are_kept(tmp_path, capfd):
    converted, model = str(tmp_path / "a.wren"), load(BINARY, **STEPS)
    assert main(["convert", str(BINARY), "-o", converted, "--sentencepiece", str(PIECES), "--normalize=datatrove"]) == 0
    assert main(["predict", converted, "--text", DOCUMENTS[2]]) == 0
    assert json.loads(capfd.readouterr().out)["perplexity"] == model.predict(DOCUMENTS[2])
    mix([load(BINARY), load(BINARY)], weights=[0.5, 0.5]).save(tmp_path / "mixed.wren")
    for each in (load(converted), model, load(tmp_path / "mixed.wren", **STEPS)):
        assert pickle.loads(pickle.dumps(each)).logprob(DOCUMENTS) == pytest.approx(model.logprob(DOCUMENTS), rel=1e-5)
    with pytest.raises(OptionError, match="same --sentencepiece"):
        mix([model, load(BINARY)], weights=[0.5, 0.5])


def test_generated_pieces_are_joined(capfd):
    assert main(["generate", str(BINARY), "--sentencepiece", str(PIECES), "--prompt", "the wren", "--beam", "2"]) == 0
    words = capfd.readouterr().out.rstrip("\n").split(" ")
    assert len(words) > 2 and set(words) <= set(TEXT.split())


@pytest.mark.parametrize("name", ["pieces.arpa.bin", "pieces.arpa"])
def test_a_missing_tokenizer_is_noticed(name):
    model = load(FOLDER / name)
    assert isinstance(model.logprob("xq zzk"), float)
    for call, text in ((model.logprob, TEXT), (model.predict, TEXT.split("\n"))):
        with pytest.raises(DataError, match="--sentencepiece FILE"):
            call(text)
    split = " ".join(sentencepiece.SentencePieceProcessor(model_file=str(PIECES)).encode(TEXT, out_type=str))
    assert model.logprob(split) == pytest.approx(load(FOLDER / name, sentencepiece=PIECES).logprob(TEXT))
    assert load(FOLDER / name, allow_unknown=True).logprob(TEXT) < 0


def test_mistakes(tmp_path, toy, monkeypatch):
    Classifier().fit(*toy()).save(tmp_path / "classifier")
    LanguageModel(tokenizer="characters").fit(["a b"]).save(tmp_path / "characters")
    (tmp_path / "empty").touch()
    for path, options, message in [
        (BINARY, {"sentencepiece": BINARY}, "isn't a SentencePiece model"),
        (BINARY, {"sentencepiece": tmp_path / "empty"}, "isn't a SentencePiece model"),
        (BINARY, {"sentencepiece": tmp_path / "absent"}, "can't be opened"),
        (BINARY, {"normalize": "other"}, "Choose from datatrove"),
        (tmp_path / "classifier", STEPS, "for language models"),
        (tmp_path / "characters", STEPS, "its own --tokenizer"),
    ]:
        with pytest.raises(OptionError, match=message):
            load(path, **options)
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(TextwrenError, match=r"\[sentencepiece\]"):
        load(BINARY, **STEPS)
