import json

import pytest

from textwren import DataError, read_parallel
from textwren.formats.parallel import open_sources
from textwren.formats.table import Columns
from textwren.options.reading import SourceReadOptions
from textwren.progress import Listener

SOURCES, TARGETS = ["Hello, how are you?", 'She said "no".'], ["Hallo, wie geht's?", "Sie sagte „nein“."]


def rows(separator, *header):
    def cell(text):
        return '"' + text.replace('"', '""') + '"'

    lines = [header] * bool(header) + [map(cell, pair) for pair in zip(SOURCES, TARGETS, strict=True)]
    return "\r\n".join(map(separator.join, lines))


def records(make):
    return "\n".join(json.dumps(make(at, *pair)) for at, pair in enumerate(zip(SOURCES, TARGETS, strict=True)))


@pytest.fixture
def read(tmp_path):
    def reading(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode())
        return read_parallel(*(tmp_path / name for name in files), **options)

    return reading


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.en": "\ufeff" + "\r\n".join(SOURCES), "a.de": "\n".join(TARGETS) + "\n\n\n"}, {}),
        ({"a.txt": "\n".join(map("{}\t{}".format, SOURCES, TARGETS))}, {}),
        ({"a.csv": rows(",")}, {}),
        ({"a.csv": rows(";", "en", "de")}, {}),
        ({"a.tsv": rows("\t", "Source", "Target")}, {}),
        ({"a.jsonl": records(lambda at, en, de: {"id": at, "sql": de, "question": en, "note": "x y"})}, {}),
        ({"a.jsonl": records(lambda at, en, de: {"id": at, "translation": {"en": en, "de": de}})}, {}),
        ({"a.jsonl": records(lambda at, en, de: {"de": de, "en": en})}, {"source_column": "en"}),
        (
            {"a.jsonl": records(lambda at, en, de: {"de": de, "fr": de, "en": en})},
            {"source_column": "3", "target_column": "de"},
        ),
    ],
)
def test_every_layout_gives_the_same_pairs(read, files, options):
    data = read(files, **options)
    assert (data.sources, data.targets) == (SOURCES, TARGETS)


def test_only_line_ends_end_a_line(read):
    assert read({"a": "x\u2028y\tz\n", "b": "1\x852\n"}).sources == ["x\u2028y\tz"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "x\ny\nz\n", "b": "x\ny\n"}, "a has 3 lines and .*b has 2"),
        ({"a.en": "Well, yes\nWell, no\n"}, "Give the file of targets"),
        (
            {"a.jsonl": records(lambda at, en, de: {"de": de, "fr": de, "en": en})},
            "--source-column and --target-column",
        ),
        ({"a": "", "b": ""}, "is empty"),
        ({"a.csv": rows(","), "b.csv": rows(",")}, "a.csv is named like a table"),
        ({"a.csv": "source\nHello there\n"}, "has one column"),
        ({"a.csv": "id,de\n1,Hallo du\n2,Guten Tag\n"}, "isn't clear"),
        ({"a.csv": "text,output,score,truncated\nHello there,Hallo du,-1,false\n"}, "isn't clear"),
    ],
)
def test_what_is_unclear_is_refused(read, files, message):
    with pytest.raises(DataError, match=message):
        read(files)


def test_images_are_found_beside_their_table(read, tmp_path):
    files = {"a.csv": "image,caption\ncat.JPG,A cat.\n"}
    assert read(files).sources == [tmp_path / "cat.JPG"]
    assert read(files, images=str(tmp_path / "all")).sources == [tmp_path / "all" / "cat.JPG"]


def test_predicted_outputs_are_not_the_targets(read):
    content = records(lambda at, en, de: {"en": en, "de": de, "output": "x y", "score": -1.5, "truncated": False})
    assert read({"a.jsonl": content}).targets == TARGETS


TABBED = "\n".join(map("{}\t{}".format, SOURCES, TARGETS))


@pytest.mark.parametrize(
    ("name", "content", "remembered", "wanted"),
    [
        ("a.txt", TABBED, Columns(["en"], "de"), SOURCES),
        ("a.txt", TABBED, None, TABBED.split("\n")),
        ("a.txt", "text\n\nWell, no\n", Columns(["text"], "de"), ["text", "", "Well, no"]),
        ("a.tsv", "Go\tGeh\n" + TABBED, Columns(["1"], "2"), ["Go", *SOURCES]),
        ("a.csv", rows(",", "src", "tgt"), None, SOURCES),
        ("a.csv", rows(",", "sql", "question"), None, TARGETS),
        ("a.csv", rows(",", "en", "de"), None, SOURCES),
        ("a.csv", rows(",", "en", "de"), Columns(["de"], "en"), TARGETS),
        ("a.csv", "source\nHello\nNo\n", None, ["Hello", "No"]),
        ("a.jsonl", records(lambda at, en, de: {"id": at, "translation": {"en": en, "de": de}}), None, SOURCES),
    ],
)
def test_sources_to_predict_are_found_as_in_training(tmp_path, caplog, name, content, remembered, wanted):
    (tmp_path / name).write_bytes(content.encode())
    with open_sources(tmp_path / name, SourceReadOptions(), Listener(), remembered) as reader:
        (batch,) = reader
    assert batch.fields == [wanted]
    assert ("taken as the header" in caplog.text) == (content.startswith("en,") and not remembered)
    assert ("id" in batch.records[0]) == name.endswith(".jsonl")
