import io
import json
import shlex
from pathlib import Path

import pytest

from textwren import Classifier, LanguageModel, load
from textwren.cli.main import main

DEV = ["the dog is eating", "well, a fox, ran", ""]


@pytest.fixture(autouse=True)
def files(animals, trigrams, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text("\n".join(animals))
    Path("dev.txt").write_text("\n".join(DEV) + "\n")
    Path("lists.txt").write_text("7 ||| the is dog eating ||| f= 1 ||| -1\n7 ||| the dog is eating ||| f= 2 ||| -2\n")
    trigrams.save("a.wren")
    LanguageModel(order=2, threads=1).fit(["a fox ran", "a dog is running"]).save("b.arpa")


@pytest.fixture
def run(capfd):
    def run(line):
        assert main(shlex.split(line)) == 0
        return capfd.readouterr()

    return run


def records(output):
    return [json.loads(line) for line in output.out.splitlines()]


def test_train_evaluate_and_info(run, trigrams):
    assert f"perplexity {trigrams.perplexity(DEV):.3f}" in run("train lm corpus.txt --order 3 --dev dev.txt").out
    assert records(run("evaluate corpus.wren dev.txt --json")) == [pytest.approx(trigrams.evaluate(DEV))]
    assert "kneser-ney" in run("info corpus.wren").out
    assert records(run("info b.arpa --json"))[0]["ngrams"] == [9, 8]


def test_several_files_straight_to_arpa(run):
    run("train lm corpus.txt dev.txt -o both.arpa.gz")
    assert {"horse", "fox,"} <= set(load("both.arpa.gz").vocabulary_)


def test_tune_keeps_the_lowest_perplexity(run):
    output = run("tune lm corpus.txt --grid order=1,3 --threads 1 -o t.wren")
    assert load("t.wren").info()["order"] == 3
    assert output.err.count("discounts") == 1


def test_predict(run, trigrams):
    found = records(run("predict a.wren dev.txt"))
    assert [each["text"] for each in found] == DEV
    assert [each["logprob"] for each in found] == pytest.approx(trigrams.logprob(DEV), abs=1e-5)
    [found] = records(run("predict a.wren --text 'the dog' --top 1 --explain"))
    assert [each["word"] for each in found["next"] + found["words"]] == ["is", "the", "dog", "</s>"]


def test_an_impossible_line_is_null_in_json(run):
    run("train lm corpus.txt --model mle")
    assert records(run("evaluate corpus.wren dev.txt --json"))[0]["perplexity"] is None
    assert records(run("predict corpus.wren --text zebra"))[0]["logprob"] is None


def test_generate(run, trigrams):
    wanted = [f"the dog {text}" for text in trigrams.generate("the dog", count=3, seed=1)]
    assert run("generate a.wren --prompt 'the dog' --count 3 --seed 1").out.splitlines() == wanted


def test_rerank(run):
    found = records(run("rerank a.wren lists.txt"))
    assert [(each["id"], each["rank"], each["score"]) for each in found] == [("7", 1, -2), ("7", 2, -1)]
    assert [each["score"] for each in records(run("rerank a.wren lists.txt --best --lm-weight 0"))] == [-1]
    Path("true.txt").write_text("the dog is eating\n")
    assert "from 50.00% to 0.00%" in run("rerank a.wren lists.txt --references true.txt").err


def test_rerank_joins_several_text_columns(run):
    Path("lists.csv").write_text("id,start,end,score\n1,the dog,is eating,0\n")
    (found,) = records(run("rerank a.wren lists.csv --text-column start --text-column end"))
    assert found["logprob"] == pytest.approx(load("a.wren").logprob("the dog is eating"), abs=1e-5)


def test_mix_and_convert(run):
    run("mix a.wren b.arpa --dev dev.txt -o ab.wren")
    report = run("convert ab.wren -o ab.arpa --data dev.txt").out
    assert (
        "{:.3f} before, {:.3f} after".format(*(load(f"ab.{end}").perplexity(DEV) for end in ("wren", "arpa"))) in report
    )
    assert "--data" in run("convert ab.wren -o ab.arpa").err
    run("convert ab.arpa -o back.wren")
    assert load("back.wren").perplexity(DEV) == load("ab.arpa").perplexity(DEV)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train lm a.wren -o x.wren", "binary"),
        ("train lm corpus.txt --model lstm --order 3", "--order"),
        ("train lm corpus.txt --model lstm -o x.arpa", ".wren"),
        ("train lm corpus.txt --vocabulary none.txt", "none.txt"),
        ("train lm corpus.txt --vocabulary dev.txt -o dev.txt", "dev.txt"),
        ("predict a.wren --text a --min-probability 0.5", "--min-probability"),
        ("generate a.wren --beam 2 --seed 1", "--seed"),
        ("rerank a.wren corpus.txt", "line 1"),
        ("rerank a.wren lists.txt --references dev.txt", "3 references"),
        ("mix a.wren b.arpa -o x.wren", "--dev"),
        ("mix a.wren b.arpa --dev dev.txt -o a.wren", "a.wren"),
        ("convert a.wren -o x.model", ".arpa"),
        ("convert corpus.txt -o x.arpa", "isn't a textwren model"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(capfd, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 1
    assert message in capfd.readouterr().err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_classifier_cant_generate(capfd, toy):
    Classifier().fit(*toy(12)).save("c.wren")
    assert main(["generate", "c.wren"]) == 1
    assert "needs a language model" in capfd.readouterr().err


def test_rerank_writes_the_winners_as_plain_lines(run):
    assert "Wrote best.txt." in run("rerank a.wren lists.txt --best -o best.txt").err
    assert Path("best.txt").read_text() == "the dog is eating\n"


@pytest.mark.parametrize("piped", [b"the\tdog\nthe\tcat\n", b'{"text": "the\\tdog"}\n{"text": "the\\tcat"}\n'])
def test_standard_input_is_lines_or_json(run, monkeypatch, piped):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert [json.loads(line)["text"] for line in run("predict a.wren").out.splitlines()] == ["the\tdog", "the\tcat"]
