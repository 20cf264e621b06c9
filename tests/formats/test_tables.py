import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError
from textwren.formats import streams
from textwren.formats.table import Columns

ROWS = [("Great film, truly", "pos"), ("A dull mess", "neg"), ("I loved it all", "pos"), ("Never again", "neg")]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


CLEAN = table([("text", "label"), *ROWS])
SAVED = {
    "clean": CLEAN,
    "bom, cr, no last end": "\ufeff" + CLEAN.replace("\r\n", "\r").rstrip(),
    "semicolons": table([("text", "label"), *ROWS], delimiter=";"),
    "tabs": table([("text", "label"), *ROWS], delimiter="\t"),
    "sep line": "sep=;\n" + table([("text", "label"), *ROWS], delimiter=";"),
    "spaces": "text, label\n" + "".join(f'"{text}", "{label}"\n' for text, label in ROWS),
    "empty rows": "\n,\n" + CLEAN.replace("\r\n", "\n\n,\n  \n"),
    "title": "Reviews\nExported today,by Ann\n\n" + CLEAN,
    "padded title": "Feedback,\n,\n" + CLEAN,
    "order and case": table([("ID", "Sentiment", "Review")] + [(i, y, x) for i, (x, y) in enumerate(ROWS)]),
    "pandas index": table([("", "text", "label")] + [(i, *row) for i, row in enumerate(ROWS)]),
    "unfamiliar names": table([("Meinung", "Urteil"), *ROWS]),
    "no header": table(ROWS),
    "no header, ids": table([(i, y, x) for i, (x, y) in enumerate(ROWS)]),
    "joined files": table([("text", "label"), *ROWS[:2], ("text", "label"), *ROWS[2:]]),
}


@pytest.mark.parametrize("name", ["a.csv", "a.dat"])
@pytest.mark.parametrize("kind", SAVED)
def test_tables_as_people_save_them(kind, name, save, examples):
    assert examples(save(name, SAVED[kind])).rows == ROWS


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text('a ,;"\r\n\u2028é'), min_size=1, max_size=6), st.sampled_from(",;\t"), st.integers(1, 40))
def test_any_text_survives_quoting_and_block_ends(save, examples, texts, separator, size):
    rows = [(text, f"y{i}") for i, text in enumerate(texts)]
    path = save("a.csv", table([("text", "label"), *rows], delimiter=separator))
    with (
        mock.patch.multiple(streams, BLOCK_BYTES=size, BLOCK_ROWS=2),
        mock.patch("textwren.formats.detect.SAMPLE_ROWS", 1),
    ):
        assert examples(path, training=False).rows == rows


def test_tsv_quotes(save, examples):
    raw = 'text\tlabel\n"Never closed\ta\nplain one\tb\nsix feet 2"\ta\n"Hi" she said\tb\n"open again\ta\n'
    texts = ['"Never closed', "plain one", 'six feet 2"', '"Hi" she said', '"open again']
    assert [text for text, _ in examples(save("a.tsv", raw)).rows] == texts
    read = examples(save("a.tsv", 'label\ttext\na\t"two\n\n""lines"""\nb\t"a\ttab"\n'))
    assert (read.rows, read.lines) == ([('two\n\n"lines"', "a"), ("a\ttab", "b")], [2, 5])


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("text,label\n", "no rows below"),
        (bytes(range(256)), "binary file"),
        ('text,label\nfine,a\n"open,b\nmore,a\n', "line 3: .*never closes"),
        ('text,label\n"two\nlines",a\n"Hi" she said,b\n', "line 4: .*quote"),
        ("text,label\nfine,a\nwell, then,b\nmore,a\n", "line 3: 3 cells"),
        ("text,label\nno label here,\n", "no row with both"),
        ("subject,body,label\nhi there,long text,a\n", "'subject', 'body'.*--text-column"),
        ("review,sentiment,stars\nvery good,pos,5\n", "'sentiment', 'stars'.*--label-column"),
        ("review,sentiment,date\n,pos,2024-03-01\n", "no row with both"),
        ("id,text\n1,very good\n2,very bad\n", "--label-column"),
    ],
)
def test_errors_name_the_cause(content, problem, save, examples):
    with pytest.raises(DataError, match=problem):
        examples(save("a.csv", content))


def test_cells_stay_as_typed(save, examples):
    rows = [(word, word) for word in ("NA", "null", "None", "007", "1.0", "城市", "Returns, refunds")]
    rows.append(("word " * 300_000, "long"))
    read = examples(save("a.csv", table([("text", "label"), *rows, ("x", " cafe\u0301 ")])))
    assert (read.rows, read.notices) == ([*rows, ("x", "café")], "")


def test_a_large_sorted_file_comes_in_batches(save, examples):
    rows = [(f"text number {i}", "question" if i < 30_000 else "other", f"e{i:x}z") for i in range(40_000)]
    read = examples(save("a.tsv", table(rows, delimiter="\t")))
    assert read.columns == Columns(["1"], "2")
    assert read.rows == [row[:2] for row in rows]
    assert read.lines == list(range(1, 40_001))
    assert len(read.batches) > 2


def test_options_then_memory_then_inference(save, examples):
    path = save("a.csv", "Subject,Body,team,mood\nhi there,all is well,x,glad\nbye now,all is lost,y,sad\n")
    remembered = Columns(["subject", "body"], "mood")
    assert examples(path, remembered=remembered).rows[0] == ("hi there", "all is well", "glad")
    assert examples(path, remembered=remembered, text_column=["2"], label_column="TEAM").rows[0] == ("all is well", "x")
    assert "text from column 'text'" in examples(save("b.csv", CLEAN), remembered=remembered).reports
    with pytest.raises(DataError, match=r"no column 'nope'.*'Subject'"):
        examples(path, label_column="nope")


@pytest.mark.parametrize("block", [1, 3, 100])
@pytest.mark.parametrize(
    ("stars", "after", "kept"),
    [
        ("1,5|2|4", "Total;7,5\n\n", []),
        ("1|2|4", " TOTAL: ;7", []),
        ("1|2|4", "Total;5\n", [5]),
        ("1|2|4", "Total;7\nfine;1\n", [7, 1]),
        ("1|2|4", "total mess;7\n", [7]),
        ("0|1|0", "total;1\n", [1]),
    ],
)
def test_only_a_last_row_of_true_sums_is_a_total(save, examples, monkeypatch, block, stars, after, kept):
    monkeypatch.setattr(streams, "BLOCK_ROWS", block)
    rows = "".join(f"a film;{each}\n" for each in stars.split("|"))
    read = examples(save("a.csv", f"text;stars\n{rows}{after}"), numeric=True)
    assert read.labels[3:] == kept and ("line 5 adds up" in read.notices) == (not kept)


def test_thousands_beside_decimals(save, examples):
    content = "text;value\na b;1,200.25\nc d;-1.200.300,5\ne f;1 200,25\ng h;1.200\n"
    assert examples(save("a.csv", content), numeric=True).labels == [1200.25, -1200300.5, 1200.25, 1.2]


def test_quotes_that_run_through_every_line_are_searched_once(save, examples):
    fetched, reader = [], csv.reader

    def counting(lines, **dialect):
        return reader((fetched.append(line) or line for line in lines), **dialect)

    with mock.patch("csv.reader", counting):
        assert examples(save("a.tsv", "text\tlabel\n" + 'a"\t"b\n' * 500)).rows == [('a"', '"b')] * 500
    assert len(fetched) < 10_000


def test_the_header_option(save, examples):
    path = save("a.csv", "good day,topic\nbad day,other\n")
    assert examples(path, header="no").labels == ["topic", "other"]
    assert examples(path, header="yes").labels == ["other"]


def test_rows_with_no_label_or_text(save, examples):
    path = save("a.csv", 'text,label\n"two\nlines",a\nunlabelled,\n ,b\nshort\nlast,b\n')
    read = examples(path)
    assert read.lines == [2, 7]
    assert "2 rows with no label, skipped (lines 4, 6)" in read.notices
    assert "1 row with no text, skipped (line 5)" in read.notices
    assert examples(path, training=False).lines == [2, 5, 7]


def test_several_labels_in_a_cell(save, examples):
    path = save("a.csv", "text,label\none,a\ntwo,\"a, b\"\nthree,b\nfour,\nfive,\"['b', 'a']\"\n")
    assert '--label-separator ","' in examples(path).notices
    read = examples(path, label_separator=",")
    assert read.labels == [["a"], ["a", "b"], ["b"], [], ["b", "a"]]
    assert "line 5" in read.notices
    assert examples(path, remembered=read.columns).labels == read.labels


def test_numbers_and_weights(save, examples):
    read = examples(save("a.csv", "text;value;w\na b;3,5;2\nc d; -1e2;0.5\n"), numeric=True, weight_column="w")
    assert (read.labels, read.weights) == ([3.5, -100.0], [2.0, 0.5])
    for cell in ("1,234", "nan", "inf", "1_0", "good"):
        with pytest.raises(DataError, match=f"line 3, column 'label': .*{cell}"):
            examples(save("a.csv", f"text;label\na b;1\nc d;{cell}\n"), numeric=True)
    with pytest.raises(DataError, match="line 2, column 'w'"):
        examples(save("a.csv", "text,label,w\na b,x,-1\n"), weight_column="w")
