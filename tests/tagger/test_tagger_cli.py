import json
from pathlib import Path

import pytest

from textwren.cli.main import main
from textwren.cli.predictors.tagger import highlighted


@pytest.fixture
def run(capfd, travels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [map("{} X {}\n".format, *each) for each in zip(*travels(), strict=True)]
    Path("data.conll").write_text("-DOCSTART- X O\n\n" + "\n".join(map("".join, rows)))

    def run(line, *more, code=0):
        assert main([*line.split(), *more]) == code
        return capfd.readouterr()[code > 0]

    return run


def test_train_evaluate_predict_and_info(run):
    assert "F1 1.000" in run("train tagger data.conll --model linear")
    assert json.loads(run("evaluate data.wren data.conll --json"))["f1"] == 1
    assert "PER, LOC" in run("info data.wren")
    spans = json.loads(run("predict data.wren --text", "Ada flew to Oslo."))["spans"]
    assert [(span["start"], span["end"], span["label"]) for span in spans] == [(0, 3, "PER"), (12, 16, "LOC")]
    run("predict data.wren data.conll -o out.conll")
    for before, after in zip(
        *(Path(name).read_text().splitlines() for name in ("data.conll", "out.conll")), strict=True
    ):
        assert after == (before and f"{before} {before.split()[-1]}")
    run("predict data.wren data.conll -o out.jsonl")
    assert json.loads(run("evaluate data.wren out.jsonl --json"))["f1"] == 1
    assert "--label-column" in run("evaluate data.wren data.conll --label-column 2", code=1)


def test_a_perfect_score_gets_a_caution(run, capfd):
    run("train tagger data.conll --model linear")
    Path("other.conll").write_text("Ada X B-PER\nflew X B-LOC\n")
    for name, is_perfect in (("data.conll", True), ("other.conll", False)):
        assert main(["evaluate", "data.wren", name]) == 0
        assert ("The score is perfect" in capfd.readouterr().err) == is_perfect


def test_conllu_changes_only_its_column(run):
    rows = "# text = Go now\n1\tGo\tgo\tVERB\t{}\t_\t0\troot\t_\t_\n2\tnow\tnow\tADV\t{}\t_\t1\tadvmod\t_\t_\n\n"
    Path("a.conllu").write_text(rows.format("VB", "RB") * 9)
    Path("b.conllu").write_text(rows.format("_", "_"))
    run("train tagger a.conllu --model linear --tag-column xpos")
    run("predict a.wren b.conllu -o c.conllu")
    assert Path("c.conllu").read_text() == rows.format("VB", "RB")


def test_a_text_on_the_command_line_is_given_back(run):
    run("train tagger data.conll --model linear")
    assert json.loads(run("predict data.wren --text Nothing")) == {"text": "Nothing", "spans": []}


def test_multiword_tokens_of_raw_text_are_written_as_they_were(run):
    rows = [("1-2", "du", "_"), ("1", "de", "ADP"), ("2", "le", "DET"), ("3", "chat", "NOUN"), ("4", ".", "PUNCT")]
    lines = ["\t".join([at, form, "_", tag, *"_" * 5, "SpaceAfter=No" if at == "3" else "_"]) for at, form, tag in rows]
    sentence = "\n".join(["# text = du chat.", *lines, "\n"])
    Path("a.conllu").write_text(sentence * 9)
    run("train tagger a.conllu --model linear")
    run("predict a.wren -o b.conllu --text", "du chat.\n\ndu chat.")
    assert Path("b.conllu").read_text() == f"# sent_id = 1\n{sentence}# sent_id = 2\n{sentence}"
    spans = [{"start": 0, "end": 2, "label": label} for label in ("ADP", "DET")]
    assert highlighted("du", spans, ["ADP", "DET"], True).plain == "du/ADP/DET"


def test_nested_columns_are_as_many_on_every_line(run, monkeypatch):
    monkeypatch.setattr("textwren.formats.tagged.inputs.BATCH_WORDS", 1)
    Path("a.txt").write_text("Ada flew to Oslo.\nThe Bank of Oslo isn't in New York.\n")
    run("predict", str(Path(__file__).parents[1] / "models" / "v1-tagger-nested.wren"), "a.txt", "-o", "a.conll")
    assert {len(line.split()) for line in Path("a.conll").read_text().splitlines()} == {0, 3}


def test_a_gazetteer_from_lists_alone(run):
    Path("cities.txt").write_text("Oslo\nNew York\n")
    run("train tagger --model gazetteer --gazetteer LOC=cities.txt -o g.wren")
    assert json.loads(run("predict g.wren --text", "in New York"))["spans"][0]["text"] == "New York"
    assert "also an input" in run("train tagger --model gazetteer --gazetteer LOC=cities.txt -o cities.txt", code=1)
    assert "Give the file to learn from" in run("train tagger -o g.wren", code=1)


def test_highlighting_nests_and_leaves_text_as_text():
    spans = [{"start": 0, "end": 3, "label": "ORG"}, {"start": 2, "end": 3, "label": "LOC"}]
    shown = highlighted(["Bank", "of", "Oslo", "[red]\x1b"], spans, ["ORG", "LOC"], False)
    assert shown.plain == "[Bank of [Oslo LOC] ORG] [red] "
