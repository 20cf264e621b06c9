import os
import sys

import pytest

from textwren.formats.inputs import open_inputs
from textwren.formats.table import Columns
from textwren.options.reading import ReadOptions
from textwren.progress import Listener


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, world", "", "  Well, then ", '"Quoted", he said'],
        ["One, two", "Three, four", "Five, six"],
        ["Question, please", "where is it, my card"],
        ["[NAME] is great", "{sigh} fine"],
        ["text", "more text"],
        ["", ""],
    ],
)
def test_plain_text_is_one_text_a_line(lines, save, inputs):
    read = inputs(save("a.txt", "\r\n".join(lines) + "\r\n"))
    assert (read.texts, read.records) == (lines, [{"text": line} for line in lines])


def test_records_keep_their_fields(save, inputs):
    read = inputs(save("a.jsonl", '{"id": 123456789012345678901, "text": "a b"}\n{"text": null}\n{"x": [1]}\n'))
    assert read.texts == ["a b", "", ""]
    assert read.records == [{"id": 123456789012345678901, "text": "a b"}, {"text": None}, {"x": [1]}]
    read = inputs(save("a.csv", "id,note,note,Body\n007, x,y,a b\n008,,,\n"), remembered=Columns(["body"], "label"))
    assert read.texts == ["a b", ""]
    assert read.records[0] == {"id": "007", "note": " x", "note_3": "y", "Body": "a b"}


def test_a_table_of_one_column(save, inputs):
    assert inputs(save("a.csv", 'text\nHi, you\n""\n"a, b"\n')).texts == ["Hi, you", "", "a, b"]
    assert inputs(save("a.csv", "my card is lost\nhelp\n")).texts == ["my card is lost", "help"]


def test_a_title_above_one_column(save, inputs):
    read = inputs(save("a.csv", "Inbox, March\n\ntext\nhelp me\n"))
    assert read.texts == ["help me"]
    assert "header is at line 3" in read.notices


def test_a_remembered_position_is_not_a_name(save, inputs):
    assert inputs(save("a.csv", ",text\n0,help me\n"), remembered=Columns(["1"], "2")).texts == ["help me"]


def test_labels_are_taken_out_of_fasttext_lines(save, inputs):
    assert inputs(save("a.txt", "__label__a one\n\n__label__a __label__b two\n")).texts == ["one", "", "two"]


def test_a_folder_gives_a_record_a_file(save, inputs):
    path = save("a.txt", "one\ntwo")
    assert inputs(path.parent).records == [{"path": str(path), "text": "one\ntwo"}]


@pytest.mark.skipif(os.name != "posix", reason="needs select on a pipe")
@pytest.mark.parametrize(
    ("first", "second"),
    [("a b\n", "c d\n"), ('{"text": "a b"}\n', '{"text": "c d"}\n'), ("id,text\n1,a b\n", "2,c d\n")],
)
def test_a_slow_pipe_is_answered_line_by_line(first, second, monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(first.encode())
        with open_inputs("-", ReadOptions(), Listener()) as reader:
            batches = iter(reader)
            assert next(batches).fields == [["a b"]]
            pipe.write(second.encode())
            assert next(batches).fields == [["c d"]]
