import bz2
import gzip
import json
import lzma
import random
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textwren import DataError, Tagger, filter_corpus, load, predict_corpus, sample_corpus
from textwren.cli.main import main
from textwren.corpus.histogram import bars, fine_bins

PACKERS = {
    ".gz": (gzip.compress, gzip.decompress),
    ".zst": (
        lambda data: pa.compress(data, "zstd", True),
        lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read(),
    ),
    ".bz2": (bz2.compress, bz2.decompress),
    ".xz": (lzma.compress, lzma.decompress),
}


def command(line):
    return main(line.split())


def chances(models, texts):
    return models.topics.predict_proba(texts)[:, 0]


def chosen(shards, is_kept):
    return {name: b"".join(compress(lines, is_kept(texts))) for name, (lines, texts) in shards.items()}


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_come_out_unchanged_and_in_order(models, write_corpus, contents, threads):
    shards = write_corpus()
    summary = filter_corpus("topics.wren", "crawl", "kept", label="card", rejects="rest", threads=threads)
    assert contents("kept") == chosen(shards, lambda texts: chances(models, texts) >= 0.5)
    assert contents("rest") == chosen(shards, lambda texts: chances(models, texts) < 0.5)
    assert (summary["rows"], summary["kept"], summary["rejected"]) == (450, 150, 300)
    scores = np.concatenate([chances(models, texts) for _, texts in shards.values()])
    assert [bar["rows"] for bar in summary["models"][0]["histogram"]] == np.histogram(scores, 10, (0, 1))[0].tolist()


@pytest.mark.parametrize("ending", PACKERS)
def test_compression_is_kept_and_a_cut_is_found(models, write_corpus, contents, ending):
    (pack, unpack), shards = PACKERS[ending], write_corpus(["a.jsonl"])
    data = pack(Path("crawl/a.jsonl").read_bytes())
    for name, content in {"whole": data, "cut": data[:-20], "nothing": b"", "empty": pack(b"")}.items():
        Path(f"crawl/{name}.json{ending}").write_bytes(content)
    with pytest.raises(DataError, match="cut short") as caught:
        filter_corpus(models.topics, "crawl/*.json.*", "kept", label="card")
    assert list(caught.value.summary["failed"]) == [f"cut.json{ending}", f"nothing.json{ending}"]
    wanted = chosen(shards, lambda texts: chances(models, texts) >= 0.5)["a.jsonl"]
    found = {name: unpack(data) for name, data in contents("kept").items()}
    assert found == {f"whole.json{ending}": wanted, f"empty.json{ending}": b""}


def test_several_models_on_the_command_line(models, write_corpus, contents, capfd):
    shards = write_corpus()
    line = "filter topics.wren crawl --label card --max 0.5 --and lm.wren --max 25 --and lengths.wren --min 5.9 -o kept"
    assert main([*line.split(), "--json", "--threads", "2"]) == 0
    assert contents("kept") == chosen(
        shards,
        lambda texts: (
            (chances(models, texts) <= 0.5) & (models.lm.predict(texts) <= 25) & (models.lengths.predict(texts) >= 5.9)
        ),
    )
    summary = json.loads(capfd.readouterr().out)
    scored = [model["scored"] for model in summary["models"]]
    assert 450 == scored[0] > scored[1] > scored[2] > summary["kept"] > 0
    assert command(line) == 0
    assert f"Kept {summary['kept']} of 450 rows" in capfd.readouterr().out


def test_a_kenlm_model_gets_its_own_preparation(contents, capfd):
    pytest.importorskip("sentencepiece")
    folder = Path(__file__).parents[1] / "lm" / "kenlm"
    path, pieces, text = (str(folder / name) for name in ("pieces.arpa.bin", "pieces.model", "text.txt"))
    lines = Path(text).read_bytes().splitlines(keepends=True)
    scores = load(path, sentencepiece=pieces, normalize="datatrove").predict([line.decode()[:-1] for line in lines])
    line = ["filter", "lengths.wren", text, "--min", "0", "--and", path, "--max", str(np.median(scores)), "-o", "kept"]
    assert main(line) == 1 and "--sentencepiece" in capfd.readouterr().err and not Path("kept").exists()
    assert main([*line, "--sentencepiece", pieces, "--normalize", "datatrove"]) == 0
    assert contents("kept") == {"text.txt": b"".join(compress(lines, scores <= np.median(scores)))}


@pytest.mark.parametrize(("percent", "count"), [(0, 0), (0.5, 2), (33.3, 150), (71, 320), (100, 450)])
@pytest.mark.parametrize("name", ["lengths", "lm"])
def test_the_best_percent_is_exact_with_ties_to_the_earliest(models, write_corpus, contents, name, percent, count):
    lines, texts = write_corpus(["0.jsonl"])["0.jsonl"]
    for copy in (1, 2):
        Path(f"crawl/{copy}.jsonl").write_bytes(b"".join(lines))
    scores = np.tile(getattr(models, name).predict(texts) * (1 if name == "lm" else -1), 3)
    kept = (np.argsort(np.argsort(scores, kind="stable")) < count).reshape(3, -1)
    assert filter_corpus(f"{name}.wren", "crawl", "kept", best=percent, threads=2)["kept"] == count
    assert contents("kept") == {f"{copy}.jsonl": b"".join(compress(lines, kept[copy])) for copy in range(3)}


def test_a_percentage_is_of_all_rows_even_after_another_model(models, write_corpus, contents):
    shards = write_corpus(["a.jsonl"])
    filter_corpus("topics.wren", "crawl", "kept", label="card", also=[{"model": models.lm, "best": 40}])
    ranks = np.argsort(np.argsort(models.lm.predict(shards["a.jsonl"][1]), kind="stable"))
    assert contents("kept") == chosen(shards, lambda texts: (chances(models, texts) >= 0.5) & (ranks < 60))


def test_malformed_rows_are_set_aside_and_odd_ones_are_not(write_corpus, contents, caplog):
    lines = write_corpus(["a.jsonl"])["a.jsonl"][0]
    bad = [b'{"text": "card\n', b'{"text": "\xff"}\n', b'{"id": 1}\n', b'{"text": 5}\n', b'{"text": null}\n', b"[1]\n"]
    odd = [
        b'\xef\xbb\xbf{"text": "card pin", "x": NaN}\r\n',
        b'{"text": "hotel", "text": "card pin \\ud800"}\n',
        b'{"text": "' + b"card pin " * 2000 + b'"}\n',
        b'{"text": "card\xe2\x80\xa8pin"}',
    ]
    Path("crawl/a.jsonl").write_bytes(b"".join([*lines, b" \n", *bad, *odd]))
    summary = filter_corpus("topics.wren", "crawl", "kept", label="card", threads=2)
    assert (summary["rows"], summary["malformed"]) == (154, 6)
    assert contents("kept")["a.jsonl"].endswith(b"}\n" + b"".join(odd))
    aside = list(map(json.loads, Path("kept/.textwren/malformed/a.jsonl.log").read_text().splitlines()))
    assert [(row["file"], row["line"]) for row in aside] == [("a.jsonl", line) for line in range(152, 158)]
    assert aside[3]["row"] == '{"text": 5}' and "a.jsonl, line 152: not valid JSON" in caplog.text


def test_a_file_that_ends_inside_a_row_fails_alone(write_corpus, contents, capfd):
    write_corpus()
    Path("crawl/a.jsonl").write_bytes(Path("crawl/a.jsonl").read_bytes()[:-9])
    assert command("filter topics.wren crawl --label card -o kept") == 1
    printed = capfd.readouterr()
    assert "a.jsonl is cut short" in printed.err and "Kept 100 of 300" in printed.out
    assert contents("kept").keys() == {"en/b.jsonl", "en/c.jsonl"}


def test_text_files_encodings_and_other_files(contents, caplog):
    Path("crawl").mkdir()
    Path("crawl/a.TXT").write_bytes(b"card pin \xe9\r\nhotel flight\n\nmy card pin\rcard, pin")
    for name in ("a.csv", "info.json", ".hidden.jsonl"):
        Path("crawl", name).write_text('{\n  "text": "card"\n}\n')
    summary = filter_corpus("topics.wren", "crawl", "kept", label="card", min=0.9)
    assert contents("kept") == {"a.TXT": b"my card pin\rcard, pin"} and summary["malformed"] == 1
    assert summary["skipped"] == [".hidden.jsonl", "a.csv", "info.json"] and "a.csv, info.json" in caplog.text
    filter_corpus("topics.wren", "crawl", "kept", label="card", min=0.9, encoding="latin-1")
    assert contents("kept") == {"a.TXT": b"card pin \xe9\r\nmy card pin\rcard, pin"}


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet(models, toy, kind):
    texts = toy(200)[0]
    columns = {"content": pa.array([*texts, None]).cast(kind), "label": [{"n": [row]} for row in range(201)]}
    table = pa.table(columns, metadata={"source": "here"})
    Path("crawl").mkdir()
    pq.write_table(table, "crawl/a.parquet", row_group_size=70, compression="zstd")
    Path("crawl/cut.parquet").write_bytes(Path("crawl/a.parquet").read_bytes()[:-50])
    with pytest.raises(DataError, match=r"cut\.parquet") as caught:
        filter_corpus("topics.wren", "crawl", "kept", label="card")
    kept = pq.ParquetFile("kept/a.parquet")
    assert kept.read().to_pylist() == list(compress(table.to_pylist(), chances(models, texts) >= 0.5))
    assert kept.schema_arrow.equals(pq.read_schema("crawl/a.parquet"), check_metadata=True)
    assert kept.metadata.row_group(0).column(0).compression == "ZSTD" and caught.value.summary["malformed"] == 1
    predict_corpus("topics.wren", "crawl/a.parquet", "out", threads=2)
    assert pq.read_table("out/a.parquet")["predicted_label"].to_pylist() == models.topics.predict(texts).tolist()


def test_parquet_results_whose_type_shows_late():
    tagger = Tagger(model="gazetteer").fit([["Ada", "flew"]] * 4, [["B-PER", "O"]] * 4)
    pq.write_table(pa.table({"text": ["it flew"] * 50 + ["Ada flew"]}), "a.parquet", row_group_size=10)
    predict_corpus(tagger, "a.parquet", "out", threads=1)
    assert [len(spans) for spans in pq.read_table("out/a.parquet")["spans"].to_pylist()] == [0] * 50 + [1]


def test_predict_writes_each_shard_with_its_results(models, write_corpus, contents, capfd):
    shards = write_corpus()
    Path("crawl/z.jsonl").write_text('{"text": "hotel", "label": "mine"}\n')
    Path("crawl/notes.txt.gz").write_bytes(gzip.compress(b"hotel\n"))
    assert command("predict topics.wren crawl -o out/ --top 2 --threads 2") == 0
    found = contents("out")
    for name, (lines, texts) in shards.items():
        wanted = [
            json.loads(line) | more for line, more in zip(lines, models.topics.results(texts, top=2), strict=True)
        ]
        assert list(map(json.loads, found[name].splitlines())) == wanted and found[name].startswith(lines[0][:-2])
    assert json.loads(found["z.jsonl"]).items() >= {"label": "mine", "predicted_label": "travel"}.items()
    assert json.loads(gzip.decompress(found["notes.txt.jsonl.gz"]))["label"] == "travel"
    assert command("predict lm.wren crawl/en/b.jsonl crawl/en/c.jsonl -o both") == 0
    assert contents("both").keys() == {"b.jsonl", "c.jsonl"}


def test_predict_on_a_folder_with_one_output_still_reads_a_text_a_file():
    Path("inbox").mkdir()
    Path("inbox/a.txt").write_text("hotel\nflight\n")
    assert command("predict topics.wren inbox -o out.jsonl") == 0
    assert json.loads(Path("out.jsonl").read_text())["label"] == "travel"


@pytest.mark.parametrize("budget", [1 << 25, 1 << 18])
def test_a_sample_is_fair_to_rows_and_writes_nothing(monkeypatch, capfd, budget):
    monkeypatch.setattr("textwren.corpus.sampling._LEAST_BYTES", budget)
    monkeypatch.setattr("textwren.corpus.sampling._BYTES_A_ROW", 1)
    monkeypatch.setattr("textwren.corpus.line_shards._WINDOW_BYTES", 4000)
    monkeypatch.setattr("textwren.corpus.line_shards.BLOCK_BYTES", 1 << 16)
    Path("crawl").mkdir()
    short, long = b'{"text": "card pin"}\n', b'{"text": "%b"}\n' % (b"hotel flight " * 15)
    Path("crawl/sorted.jsonl").write_bytes(long * 6000 + short * 3000)
    Path("crawl/small.jsonl").write_bytes(short * 1000)
    sample = sample_corpus("topics.wren", "crawl", 800, label="card")
    assert sample["sampled"] == 800 and sample["kept_share"] == pytest.approx(0.4, abs=0.06)
    assert sample["estimated_rows"] == pytest.approx(10_000, rel=0.1)
    assert sample["models"][0]["quantiles"][50] < 0.5 < sample["models"][0]["quantiles"][75]
    assert command("filter lm.wren crawl --sample 50 -o kept") == 0
    assert "Projected time" in capfd.readouterr().out and not Path("kept").exists()


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("perplexity", 3, 1e9), ("perplexity", 90, 700), ("value", -3, 4), ("value", 1990, 2020)]
)
def test_histograms_count_what_their_edges_say(kind, low, high):
    chance = random.Random(0)
    scores = np.array([chance.uniform(low, high) for _ in range(500)] + [low, high])
    found = bars(fine_bins(scores, kind), kind)
    assert 3 < len(found) < 20 and sum(bar["rows"] for bar in found) == len(scores)
    assert all(bar["rows"] == ((scores >= bar["from"]) & (scores < bar["to"])).sum() for bar in found)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("filter topics.wren crawl -o kept", "card, refund, travel"),
        ("filter topics.wren crawl --label hq -o kept", "no label 'hq'"),
        ("filter topics.wren crawl --label card --min 50 -o kept", "from 0 to 1"),
        ("filter topics.wren crawl --label card", "-o FOLDER"),
        ("filter topics.wren crawl --label card --normalize datatrove -o kept", "--normalize is for language models"),
        ("filter lm.wren crawl -o kept", "cut-off"),
        ("filter lm.wren crawl --label card -o kept", "--label is for classifiers"),
        ("filter lm.wren crawl --best 101 -o kept", "at most 100"),
        ("filter lm.wren crawl --max 9 -o crawl", "also the input"),
        ("filter lm.wren crawl --max 9 -o lm.wren", "is a file"),
        ("filter lm.wren crawl --max 9 -o kept --rejects kept/", "a folder each"),
        ("filter lm.wren crawl --max 9 --text-column body -o kept", "no column 'body'"),
        ("filter lm.wren crawl --max 9 --encoding utf-16 -o kept", "UTF-8"),
        ("filter lm.wren crawl/*.gz --max 9 -o kept", "No file matches"),
        ("filter lm.wren lm.wren --max 9 -o kept", "holds no JSON Lines"),
        ("filter missing.wren crawl --max 9 -o kept", "missing.wren"),
        ("predict lm.wren crawl/*.jsonl -o kept.jsonl", "-o FOLDER/"),
        ("predict lm.wren crawl --min-probability 0.5 -o kept/", "--min-probability"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(write_corpus, capfd, line, message):
    write_corpus(["a.jsonl"], 5)
    assert command(line) == 1
    assert message in capfd.readouterr().err and not Path("kept").exists()
