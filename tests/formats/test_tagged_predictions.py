import gzip
import json
import os
import sys
import textwrap
from types import SimpleNamespace

import pytest

from textwren.formats.tagged import inputs
from textwren.formats.tagged.inputs import fields_of, open_untagged
from textwren.formats.tagged.outputs import column_kind, open_columns_output
from textwren.formats.tagged.records import Record
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener

WORDS = [["Ada", "flew", "."], ["Oslo", "froze"]]
PROSE = (
    "The ferry left the harbour an hour late, and by then the wind had turned. Most of the passengers went below to "
    "sleep, but Ada stayed on the deck with a notebook that she had bought in Bergen. She counted the lights along the "
    "coast until there were none left to count. Nobody asked her what she was writing."
)
TREEBANK = (
    "# text = Du pain\r\n1-2|Du|_|_|_|_|_|_|_|_\r\n1|De|de|{}|{}|_|3|case|_|{}\r\n1.1|x|_|V|_|_|_|_|_|_\r\n"
    "2|le|le|{}|{}|_|3|det|_|A=b{}\r\n\r\n\r\n# the end"
).replace("|", "\t")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Ada\nflew\n.\n\nOslo\nfroze\n"),
        ("a.txt", "Ada B-PER\nflew O\n. O\n\nOslo B-LOC\nfroze O"),
        ("a.tsv", "Ada\tPROPN\nflew\tVERB\n.\tPUNCT\n\nOslo\tPROPN\nfroze\tVERB\n"),
        ("a", "1 Ada NNP\n2 flew VBD\n3 . .\n\n1 Oslo NNP\n2 froze VBD\n"),
        ("a.jsonl", "".join(json.dumps({"tokens": words}) + "\n" for words in WORDS)),
        ("a.csv", "sentence_id,word\n1,Ada\n1,flew\n1,.\n2,Oslo\n2,froze\n"),
    ],
)
def test_words_to_tag(untagged, name, content):
    assert untagged(name, content).items == WORDS


@pytest.mark.parametrize(
    "content",
    [
        "Ada flew\n",
        "Ada Lovelace\nAlan Turing\n\nGrace Hopper\nKaren Jones\n",
        "I love NY\nWe left LA\n",
        "Ada flew home .\nBob went out .\n\nIt was late .\nWe all slept .\n",
        "Oslo\nBergen\n",
        "我们明天去北京。\n他住在上海。\n\n今天天气很好。\n她在大学工作。\n",
        "Hello.\n\nGoodbye.\n",
        "(Photo (AP Images)) The ferry left late.\n",
        "(see (page 3) (figure 2))\nThe ferry left late.\n",
        "".join(f"please book a table for {count} people at the usual place\n" for count in range(20)),
        PROSE.replace(". ", ".\n") + "\n",
    ],
)
def test_lines_of_prose_are_texts(untagged, content):
    assert untagged("a.txt", content).items == content.splitlines()


@pytest.mark.parametrize("width", [40, 60, 72, 80, 100])
def test_wrapped_prose_is_one_text(untagged, width):
    content = (textwrap.fill(PROSE, width) + "\n\n").replace("\n", "\r\n") * 2
    read = untagged("a.txt", content)
    assert read.items == [content] and "--format text" in read.reports
    assert untagged("a.txt", content, format="text").items == content.splitlines()
    assert untagged("a.txt", "a\nb", format="document").items == ["a\nb"]


def test_fields_are_kept(untagged):
    assert fields_of(untagged("a.csv", "id,body\n7,Ada flew home\n").records[0]) == {"id": "7", "body": "Ada flew home"}
    assert fields_of(untagged("a.conll", "Ada\n").records[0]) == {"words": ["Ada"]}
    assert untagged("a.json", json.dumps([{"id": 1, "data": {"text": "Ada flew"}}])).items == ["Ada flew"]
    both = json.dumps({"text": "Ada flew", "tokens": ["Ada", "flew"]})
    assert untagged("a.jsonl", both).items == [["Ada", "flew"]]
    assert untagged("a.jsonl", both, {"text_column": "text"}).items == ["Ada flew"]


def test_batches_are_bounded(untagged, monkeypatch):
    monkeypatch.setattr(inputs, "BATCH_WORDS", 10)
    assert [len(batch) for batch in untagged("a.conll", "a\nb\n\n" * 12).batches] == [5, 5, 2]


@pytest.mark.skipif(os.name == "nt", reason="Windows can't watch a pipe")
@pytest.mark.parametrize("sent", ["Ada O\nflew O\n\n", "Ada flew\n", '{"tokens": ["Ada", "flew"]}\n'])
def test_a_slow_pipe_is_not_waited_for(monkeypatch, sent):
    ends = os.pipe()
    with open(ends[0], "rb") as source, open(ends[1], "wb", 0) as sink:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=source, fileno=source.fileno))
        sink.write(sent.encode())
        with open_untagged("-", TaggedReadOptions(), Listener()) as batches:
            (record,) = next(batches)
    assert (record.words or record.text.split()) == ["Ada", "flew"]


@pytest.fixture
def written(save):
    def write(name, records, sentences, remembered=None, entities=False):
        with open_columns_output(path := save(name), column_kind(path), remembered, entities) as output:
            output.write(records, sentences)
        return (gzip.decompress if name.endswith(".gz") else bytes)(path.read_bytes()).decode()

    return write


def test_conll_gains_a_column(untagged, written):
    content = "-DOCSTART- -X- O{}\n\n# id = 1\nAda N I-PER{}\n\n\nOslo N I-LOC{}\n\n-DOCSTART- -X- O{}\n"
    records = untagged("a", content.format(*[""] * 4)).records
    sentences = [[(["Ada"], [["B-PER"], ["B-X"]])], [(["Oslo"], [["B-a b"]])]]
    assert written("a.CONLL.gz", records, sentences) == content.format(" O O", " B-PER B-X", " B-a_b O", " O O")


def test_conllu_changes_in_one_column(untagged, written):
    records = untagged("a", TREEBANK.format("A", "B", "_", "C", "D", "")).records
    sentences, fine = [[(["De", "le"], [["B-X", "O"]])]], {"format": "conllu", "tag_column": ["xpos"]}
    assert written("a.conllu", records, sentences) == TREEBANK.format("B-X", "B", "_", "O", "D", "")
    assert written("a.conllu", records, sentences, fine) == TREEBANK.format("A", "B-X", "_", "C", "O", "")
    assert written("a.conllu", records, sentences, None, True) == TREEBANK.format(
        "A", "B", "NER=B-X", "C", "D", "|NER=O"
    )


def test_new_files_read_back(tagged, written):
    records = [Record("a", 0, text="Ada flew.\nOslo  froze"), Record("b", 1, text=""), Record("c", 2, ["# a"])]
    layers = [[["B-X", "O", "O"], ["B-X", "I-X", "O"]], [["B-X", "O"], ["O", "O"]], [["O"], ["O"]]]
    sentences = [list(zip(WORDS, layers, strict=False)), [], [(["# a"], layers[2])]]
    for name, columns in (("a.conll", None), ("a.conllu", ["ner", "ner2"])):
        read = tagged(name, written(name, records, sentences, entities=True), tag_column=columns)
        assert (read.words, read.tags, read.documents) == ([*WORDS, ["# a"]], layers, [1, 1, 2])
    assert [record.text for record in read.records] == ["Ada flew.", "Oslo froze", "# a"]


def test_a_failure_leaves_the_old_file(save):
    path = save("a.conll", "old")
    with pytest.raises(KeyboardInterrupt), open_columns_output(path, "conll", None) as output:
        output.write([Record("a", words=["a"])], [[(["a"], [["O"]])]])
        raise KeyboardInterrupt
    assert path.read_text() == "old" and len(list(path.parent.iterdir())) == 1
