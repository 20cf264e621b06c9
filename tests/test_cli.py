import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

from textwren import Classifier, LanguageModel
from textwren.cli.arguments import build_parser
from textwren.cli.main import main

COMMAND = [sys.executable, "-m", "textwren"]


@pytest.fixture(autouse=True)
def files(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = toy(30)
    Path("data.csv").write_text("text,label\n" + "".join(map("{},{}\n".format, texts, labels)))
    Classifier().fit(texts, labels).save("m.wren")


@pytest.fixture
def run(capfd):
    def run(line, *more):
        assert main([*line.split(), *more]) == 0
        return capfd.readouterr().out

    return run


def test_init_alone_goes_on_with_the_same_kind_of_model(run):
    run("train classifier data.csv --model bag -o bag.wren")
    run("train classifier data.csv --init bag.wren -o more.wren")
    assert json.loads(run("info more.wren --json"))["model"] == "bag"


def test_help_groups_only_the_options_that_some_models_lack(capfd):
    shown = {}
    for task in ("seq2seq", "parser"):
        with pytest.raises(SystemExit):
            main(["train", task, "--help"])
        shown[task] = capfd.readouterr().out
    assert not any(part in shown["seq2seq"] for part in ("for lstm:", "--vectors", "--activation"))
    assert "for lstm:" in shown["parser"] and "for lstm, cnn:" not in shown["parser"]


def test_train_evaluate_predict_and_info(run):
    assert "cross-validation, 30 rows" in run("train classifier data.csv")
    assert json.loads(run("evaluate data.wren data.csv --json"))["accuracy"] == 1
    assert "macro F1" in run("evaluate data.wren data.csv")
    assert json.loads(run("predict data.wren --text hotel"))["label"] == "travel"
    assert "card, refund, travel" in run("info data.wren")
    assert "the dev set" in run("train classifier data.csv --dev data.csv --model bag -o bag.wren")


def test_a_regressor_on_several_text_columns(run, toy):
    rows = (f"hello,{text},{len(label)}\n" for text, label in zip(*toy(), strict=True))
    Path("stars.csv").write_text("subject,body,stars\n" + "".join(rows))
    run("train regressor stars.csv --text-column subject --text-column body --label-column stars")
    assert json.loads(run("evaluate stars.wren stars.csv --json"))["r2"] > 0.9
    first = json.loads(run("predict stars.wren stars.csv").splitlines()[0])
    assert (first["subject"], first["value"]) == ("hello", pytest.approx(4, abs=0.4))


def test_an_input_field_is_never_overwritten(run):
    Path("in.jsonl").write_text('{"text": "hotel", "label": "mine"}\n')
    result = json.loads(run("predict m.wren in.jsonl"))
    assert (result["label"], result["predicted_label"]) == ("mine", "travel")


def test_one_of_a_thing_is_singular(capfd):
    assert main(["predict", "m.wren", "--text", "hotel", "-o", "out.csv"]) == 0
    assert "Wrote 1 result to" in capfd.readouterr().err


def test_rerank_orders_impossible_lines_by_their_own_scores(run):
    LanguageModel(model="mle", order=2).fit(["a b", "a b"]).save("lm.wren")
    Path("n.txt").write_text("0 ||| b a ||| -2\n0 ||| b b ||| -1\n0 ||| a b ||| -3\n")
    found = [
        (each["text"], each["logprob"], each["total"])
        for each in map(json.loads, run("rerank lm.wren n.txt").splitlines())
    ]
    assert found == [("a b", 0, -3), ("b b", -math.inf, -math.inf), ("b a", -math.inf, -math.inf)]
    assert json.loads(run("rerank lm.wren n.txt --lm-weight 0 --best"))["total"] == -1


def test_an_argument_that_is_not_utf8_gets_a_result(run):
    assert json.loads(run("predict m.wren --explain --text", "hotel \udce9"))["label"] == "travel"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train classifier data.csv -o data.csv", "data.csv"),
        ("predict m.wren data.csv -o data.csv", "data.csv"),
        ("predict m.wren data.csv -o m.wren", "m.wren"),
        ("train classifier missing.csv -o m.wren", "missing.csv"),
        ("train regressor data.csv -o m.wren", "number"),
        ("train classifier data.csv --dimensions 8", "--dimensions"),
        ("train classifier data.csv --model bag --init m.wren", "--init"),
        ("train classifier data.csv --model bag --checkpoint data.csv", "Give --checkpoint another name"),
        ("tune classifier data.csv --suspects data.csv", "Give --suspects another name"),
        ("similar m.wren card --plot m.wren", "Give --plot another name"),
        ("predict m.wren --text a --top 0", "--top"),
        ("info data.csv", "isn't a textwren model"),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(capfd, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 1
    last = capfd.readouterr().err.splitlines()[-1]
    assert last.startswith("textwren: ")
    assert message in last
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_standard_input_and_a_closed_pipe():
    Path("many.txt").write_text("hotel flight\n" * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        open("many.txt") as lines,
        subprocess.Popen([*COMMAND, "predict", "m.wren", "-q"], stdin=lines, **pipes) as child,
    ):
        assert json.loads(child.stdout.readline())["label"] == "travel"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "classifier", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--class-weight" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("predict m.wren --threads 1 in.txt", {"model": "m.wren", "input": "in.txt"}),
        ("predict m.wren -q - --top 2", {"input": "-", "top": 2}),
        ("train lm a.txt --order 3 b.txt", {"data": ["a.txt", "b.txt"], "order": 3}),
        ("train tagger --model linear a.conll", {"data": ["a.conll"]}),
        ("train tagger --model gazetteer", {"data": [None]}),
        ("similar m.wren -- -LRB-", {"words": ["-LRB-"]}),
    ],
)
def test_options_may_stand_between_files(command, wanted):
    assert wanted.items() <= vars(build_parser().parse_args(command.split())).items()


def test_a_reading_option_beside_text_gets_a_notice_and_changes_nothing(capfd):
    command = ["predict", str(Path(__file__).with_name("models") / "v1-classifier-linear.wren"), "--text", "café"]
    assert main(command) == main([*command, "--encoding", "latin-1"]) == 0
    out, err = capfd.readouterr()
    assert len(set(out.splitlines())) == 1 and "--encoding says how to read a file" in err
