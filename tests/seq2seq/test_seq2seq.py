import json
import math
import pickle
import sqlite3

import numpy as np
import penman
import pytest
import sacrebleu
import torch
from hypothesis import given
from hypothesis import strategies as st

import textwren
from textwren import DataError, OptionError, Seq2Seq
from textwren.cli.main import main
from textwren.neural.layers import Layout
from textwren.text.subwords import marked

TINY = {"dimensions": 32, "layers": 1, "dropout": 0, "learning_rate": 0.02, "threads": 1}


def test_translates_and_copies_names_that_it_never_saw(translator, pairs, tmp_path):
    seen = {source.split()[0] for source in pairs()[0]}
    sources, targets = zip(
        *(pair for pair in zip(*pairs(60, 2), strict=True) if pair[0].split()[0] not in seen), strict=True
    )
    found = translator.predict(sources)
    assert np.mean([said == true for said, true in zip(found, targets, strict=True)]) > 0.9
    assert list(map(translator.predict, sources[:8])) == found[:8]
    translator.save(tmp_path / "model.wren")
    for copy in (textwren.load(tmp_path / "model.wren"), pickle.loads(pickle.dumps(translator))):
        assert copy.predict(sources) == found


@given(st.text(st.characters(exclude_characters="\ufdd0\ufdd1", exclude_categories=["Cs"]) | st.sampled_from(' ."▁a')))
def test_subwords_lose_nothing_but_spacing(translator, text):
    from textwren.training.text_scores import plain

    subwords = translator._scorer.subwords
    assert subwords.decode(subwords.encode([marked(text)])[0]) == plain(text)


@torch.inference_mode()
def next_chances(model, source, prefix):
    """From the whole prefix, with no kept state, adding up each piece's ways by hand."""
    scorer, cpu = model._scorer, torch.device("cpu")
    network, read = scorer.network, [*scorer.subwords.encode([marked(source)])[0], 2]
    memory = network.encode(network.words[read], Layout(np.array([len(read)]), cpu))
    predictions = network.decode(
        network.words[[1, *prefix]], layout := Layout(np.array([1 + len(prefix)]), cpu), memory
    )
    written = scorer.written.tolist()
    scores = [
        network.words[written] @ predictions[-1] + network.bias[written],
        network.copy_scores(predictions, layout, memory, np.equal.outer([1, *prefix], read))[-1],
    ]
    return np.bincount(written + read, torch.cat(scores).softmax(dim=0).numpy())


@pytest.mark.parametrize("source", ["Bado has two red cats.", "Zoë Zoë has has 北京"])
def test_a_beam_of_one_is_greedy_and_scores_as_the_network_does(translator, source):
    ids, total = [], 0
    while ids[-1:] != [2] and len(ids) < 13:
        ids.append(int((chances := next_chances(translator, source, ids)).argmax()))
        total += math.log10(chances.max())
    (found,) = translator.outputs(source, beam=1, max_length=12)
    assert found.text == translator._scorer.subwords.decode(ids[:-1])
    assert found.score == pytest.approx(total / len(ids), abs=1e-4)


def test_the_best_few_differ_and_are_in_order(translator):
    found = translator.outputs("Bado has two red cats.", top=4, beam=8)
    assert len({each.text for each in found}) == 4 and found == sorted(found, key=lambda each: -each.score)
    with pytest.raises(OptionError, match="Raise --beam"):
        translator.outputs("Bado", top=3, beam=2)


def test_odd_sources_get_a_result_each(translator, caplog):
    results = translator.results(["", None, "a " * 2000, "x" * 10**6, "Bado has\ntwo red cats.", "\ud800"])
    assert [each["output"] for each in results[:5]] == ["", "", None, None, 'Katzen rot zwei von "Bado"']
    assert results[2]["too_long"] and math.isfinite(results[5]["score"])
    with pytest.raises(DataError, match=r"over 1,000 subwords.*item 1"):
        translator.predict(["a", "a " * 2000])
    assert translator.outputs("Bado has two red cats.", max_length=2)[0].truncated
    assert translator.predict("Bado has two red cats.", max_length=2) and "hit the limit" in caplog.text


def test_a_language_model_adds_its_weighted_score_and_can_decide(translator, pairs):
    source, other = "Bado has two red cats.", 'Katzen blau zwei von "Bado"'
    lm = textwren.LanguageModel(order=2, threads=1).fit([other] * 50 + pairs()[1][:1])
    alone, guided = (translator.outputs(source, **options)[0] for options in ({}, {"lm": lm, "lm_weight": 0.01}))
    pieces = len(translator._scorer.subwords.encode([marked(alone.text)])[0]) + 1
    assert guided.text == alone.text
    assert (guided.score - alone.score) * pieces == pytest.approx(0.01 * lm.logprob(alone.text), abs=1e-4)
    assert translator.predict(source, lm=lm, lm_weight=3, beam=20) == other


def test_scores_are_sacrebleus(translator, pairs):
    sources, targets = pairs(20, 3)
    targets = [target.upper() if at % 2 else target + " !" * (at < 9) for at, target in enumerate(targets)]
    said, scores = translator.predict(sources), translator.evaluate(sources, targets)
    assert scores["bleu"] == sacrebleu.corpus_bleu(said, [targets]).score < 60
    assert scores["lowercase_bleu"] == sacrebleu.corpus_bleu(said, [targets], lowercase=True).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(said, [targets]).score
    assert scores["exact_match"] == sum(map(str.__eq__, said, targets)) / 20


def test_a_database_prefers_what_compiles_and_scores_by_rows(tmp_path):
    with sqlite3.connect(path := tmp_path / "a.db") as database:
        database.executescript("CREATE TABLE pets (name); INSERT INTO pets VALUES ('Bo')")
    data = ["list them"] * 12, ["SELECT name FROM gone"] * 9 + ["SELECT name FROM pets"] * 3
    model = Seq2Seq(epochs=25, **TINY).fit(*data, dev=data)
    assert model.predict("list them") == "SELECT name FROM gone"
    assert model.predict("list them", database=path) == "SELECT name FROM pets"
    assert pickle.loads(pickle.dumps(model.set_decoding(database=path))).predict("list them").endswith("pets")
    scores = model.evaluate(["list them"] * 2, ["SELECT 'Bo'", "SELECT 'Ada'"], database=path)
    assert (scores["execution_accuracy"], scores["exact_match"]) == (0.5, 0)


def test_graphs_from_the_command_line(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    graph = "# ::id {0}\n# ::snt the {0} wants to go\n(w / want-01\n :ARG0 (b / {0})\n :ARG1 (g / go-02 :ARG0 b))\n\n"
    (tmp_path / "a.txt").write_text("".join(map(graph.format, ["boy", "fox", "king", "rose"] * 5)))
    options = [part for name, value in TINY.items() for part in (f"--{name.replace('_', '-')}", str(value))]
    assert main(["train", "seq2seq", "a.txt", "--dev", "a.txt", "--epochs", "15", *options]) == 0
    assert main(["predict", "a.wren", "a.txt", "-o", "out.amr"]) == 0
    found = penman.load("out.amr")[1]
    assert found.metadata == {"id": "fox", "snt": "the fox wants to go"} and len(found.reentrancies()) == 1
    capfd.readouterr()
    assert main(["evaluate", "a.wren", "a.txt", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["smatch"] == 1
    assert all(
        penman.decode(each).top for each in textwren.load("a.wren").predict(["", ") ( ?", "to go"], max_length=5)
    )


def test_the_output_follows_a_source_of_vectors():
    random = np.random.default_rng(0)
    sources = [random.normal(size=(2 + at % 3, 6)) for at in range(8)]
    targets = [f"picture of {name}" for name in ["a", "b", "c", "d", "e", "f", "g", "h"]]
    model = Seq2Seq(epochs=30, **TINY).fit(sources * 4, targets * 4, dev=(sources, targets))
    assert model.predict(sources[::-1]) == targets[::-1]
    for wrong, message in ((["text"], "reads vectors"), (np.zeros((1, 2, 5)), "have 5"), ([[[np.nan] * 6]], "finite")):
        with pytest.raises(DataError, match=message):
            model.predict(wrong)


def test_the_commands(translator, pairs, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    sources, targets = pairs(20, 1)
    for name, lines in (("a.en", ["", *sources]), ("a.de", ["leer", *targets])):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    assert main(["train", "seq2seq", "a.en", "a.de", "--epochs", "1", "--dimensions", "8", "--threads", "1"]) == 0
    assert "1 pair with an empty side, left out (line 1)" in capfd.readouterr().err
    translator.save("a.wren")
    assert main(["predict", "a.wren", "a.en", "-o", "out.de", "--beam", "2"]) == 0
    assert (tmp_path / "out.de").read_text().splitlines() == ["", *translator.predict(sources, beam=2)]
    assert main(["predict", "a.wren", "--text", sources[0], "--top", "2", "--max-length", "3"]) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["truncated"] and len(json.loads(out)["top"]) == 2 and "hit the limit" in err
    (tmp_path / "a.tsv").write_text(f"source\tother\n{sources[0]}\t{sources[1]}\n")
    assert main(["predict", "a.wren", "a.tsv", "--source-column", "other"]) == 0
    assert json.loads(capfd.readouterr().out)["output"] == translator.predict(sources[1])
    assert main(["evaluate", "a.wren", "a.en", "a.de", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["bleu"] > 80
    assert (
        main(["predict", "a.wren", "a.en", "--lm", "a.wren"]) == main(["predict", "a.wren", "a.en", "--explain"]) == 1
    )


def test_names_are_copied_whole_though_training_lacked_their_letters(translator):
    names = ["Zoë", "Łuka", "Søren", "Dóra", "北京"]
    found = translator.predict([f"{name} has two red cats." for name in names])
    assert sum(said == f'Katzen rot zwei von "{name}"' for said, name in zip(found, names, strict=True)) >= 4
