import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError

TEXT, WORDS = "Ada flew to New York", ["Ada", "flew", "to", "New", "York"]
SPANS, OVER_WORDS = [(0, 3, "PER"), (12, 20, "LOC")], [(0, 1, "PER"), (3, 5, "LOC")]
TAGS, NAMES, NUMBERS = ["B-PER", "O", "O", "B-LOC", "I-LOC"], ["O", "B-PER", "B-LOC", "I-LOC"], [1, 0, 0, 2, 3]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def objects(spans, *keys):
    return [dict(zip(keys or ("start", "end", "label"), span, strict=True)) for span in spans]


def values(spans):
    return [{"start": start, "end": end, "text": TEXT[start:end], "labels": [label]} for start, end, label in spans]


def annotation(spans, **more):
    return {"result": [{"type": "relation"}, *({"to_name": "t", "value": value} for value in values(spans))], **more}


@pytest.mark.parametrize("layout", [lines, lambda *rows: json.dumps(rows), lambda *rows: json.dumps(rows, indent=1)])
@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "row",
    [
        [TEXT, {"entities": SPANS}],
        {"text": TEXT, "ents": objects(SPANS), "sents": [{"start": 0, "end": 20}], "tokens": [{"start": 0, "end": 3}]},
        {"text": TEXT, "spans": objects(SPANS), "tokens": [{"text": word} for word in WORDS], "answer": "accept"},
        {"id": 1, "data": TEXT, "label": SPANS},
        {"text": TEXT, "entities": objects(SPANS, "start_offset", "end_offset", "label"), "relations": []},
        {"text": TEXT, "tokens": WORDS, "spans": objects(SPANS)},
        {"body": TEXT, "found": {"start": [0, 12], "end": [3, 20], "type": ["PER", " LOC"]}},
        {"id": 1, "data": {"text": TEXT}, "annotations": [annotation(SPANS)], "predictions": []},
        {"text": TEXT, "label": values(SPANS), "annotation_id": 4, "created_at": "2024-01-01T10:00:00Z"},
    ],
)
def test_character_spans(tagged, layout, count, row):
    read = tagged("export", layout(*[row] * count))
    assert [(record.text, record.words, record.spans) for record in read.records] == [(TEXT, None, SPANS)] * count
    assert not read.notices


@pytest.mark.parametrize(
    "row",
    [
        {"tokens": WORDS, "entity_mentions": objects(OVER_WORDS, "start", "end", "entity_type")},
        {"words": WORDS, "tags": TAGS, "spans": objects(OVER_WORDS)},
        {"text": TEXT, "tokens": WORDS, "spans": objects(OVER_WORDS)},
        {"tokens": WORDS, "spans": objects([(0, 0, "PER"), (3, 4, "LOC")], "token_start", "token_end", "label")},
    ],
)
def test_spans_over_words(tagged, row):
    read = tagged("a.jsonl", lines(row))
    assert (read.words, read.spans) == ([WORDS], [OVER_WORDS])


def test_tag_lists_and_their_names(tagged, save):
    rows = [{"tokens": WORDS, "pos_tags": [7] * 5, "ner_tags": NUMBERS, "doc_id": key} for key in "xxy"]
    bare, named = tagged("a.json", lines(*rows)), tagged("a.json", lines(*rows), tag_names=[",".join(NAMES)])
    assert (bare.tags[0], bare.documents) == ([NUMBERS], [0, 0, 1])
    assert "--tag-names" in bare.notices and not named.notices
    assert named.tags[0] == tagged("b.json", lines(*rows), named.layout).tags[0] == [TAGS]
    other = tagged("a.json", lines(*rows), tag_column=["pos_tags"]).layout
    assert tagged("b.json", lines(*rows), other).tags[0] == [[7] * 5]
    info = {"info": {"features": {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}}}}}
    pq.write_table(pa.Table.from_pylist(rows, metadata={"huggingface": json.dumps(info)}), path := save("a.parquet"))
    assert tagged(path).tags[0] == [TAGS]
    assert tagged("a.csv", f'tokens,tags\n"{WORDS}","{TAGS}"\n').tags == [[TAGS]]
    assert tagged("a.json", lines({"tokens": ["a", "b"], "tags": [-100, 2]})).tags == [[[None, 2]]]


def test_records_that_are_skipped_are_counted(tagged):
    rows = [{"text": TEXT, "spans": SPANS, "answer": answer} for answer in ("accept", "reject", "ignore")]
    read = tagged("a.jsonl", lines(*rows, {"text": TEXT, "answer": "accept"}, {"text": TEXT}, {"spans": []}))
    assert read.spans == [SPANS, []]
    for notice in ("2 records rejected or ignored in Prodigy, skipped (line 2, line 3)", "no annotation", "no text"):
        assert notice in read.notices


def test_label_studio_tasks(tagged):
    made = [
        [],
        [annotation(SPANS, was_cancelled=True)],
        [annotation([])],
        [annotation(SPANS, updated_at="2024-02"), annotation(SPANS[:1], updated_at="2024-01")],
        [annotation(SPANS[:1], ground_truth=True), annotation(SPANS)],
        [annotation(SPANS), annotation(SPANS[::-1])],
    ]
    read = tagged("a.json", json.dumps([{"data": {"note": TEXT}, "annotations": each} for each in made]))
    assert read.spans == [[], SPANS, SPANS[:1], SPANS[::-1]]
    assert "2 tasks not annotated or cancelled, skipped (record 1, record 2)" in read.notices
    assert "is taken (record 4, record 5)" in read.notices
    short = [{"id": 1, "label": values(spans), "annotation_id": 1} for spans in (SPANS[:1], SPANS)]
    short += [{"id": 2, "annotation_id": 3}, {"id": 3}]
    assert tagged("a.json", json.dumps([{"text": TEXT, **row} for row in short])).spans == [SPANS, []]


def test_brat(tagged, untagged, save):
    folder = save("a.txt", "Ada flew to New\nYork").parent
    notes = "T1\tPER 0 3\tAda\r\nR1\tIn Arg1:T1 Arg2:T2\r\nT2\tLOC 12 15;16 20\tNew York\r\n#1\tNote T1\tx"
    for name, content in {"a.ann": notes, "b.txt": "No one", "b.ann": "", "c.txt": "Later", "tools.conf": "x"}.items():
        (folder / name).write_bytes(content.encode())
    read = tagged(folder)
    assert (read.spans, read.documents) == ([SPANS, []], [0, 1])
    assert "1 text with no .ann file" in read.notices
    assert tagged(folder / "a.ann").spans == [SPANS]
    assert untagged(folder, format="brat").items == ["Ada flew to New\nYork", "No one", "Later"]
    assert untagged(folder / "a.ann").items == ["Ada flew to New\nYork"]
    (folder / "a.ann").write_text("T1\tPER 0 3\tAda\nT2\tX 0 3;9 11\tAda to\n")
    with pytest.raises(DataError, match=r"a\.ann, line 2: the span is discontinuous"):
        tagged(folder)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"tokens": WORDS, "tags": TAGS[1:]}, "line 1: 5 words have 4 tags"),
        ({"tokens": WORDS, "a": TAGS, "b": TAGS}, "'a', 'b' with --tag-column"),
        ({"text": TEXT, "label": "travel"}, "which field holds the tags"),
        ({"text": TEXT, "spans": [{"start": 0, "end": 3}]}, "lacks a start, an end or a label"),
        ({"text": TEXT, "spans": [[0, 2.5, "X"]]}, "whole numbers"),
        ({"text": TEXT, "spans": [[12, 2**70, "X"]]}, "no part of a text of 20"),
        ({"text": TEXT, "spans": [[-1, 3, "X"]]}, "no part of a text"),
        ({"text": TEXT, "spans": [{"start": 4, "end": 8, "label": "X", "text": "Ada"}]}, "'flew', not 'Ada'"),
        ({"tokens": WORDS, "spans": [[4, 6, "X"]]}, r"1 span whose offsets miss the words \(line 1\)"),
        ({"tokens": WORDS, "spans": [[0, 0, "X"]]}, "--offsets inclusive"),
    ],
)
def test_mistakes(tagged, row, message):
    with pytest.raises(DataError, match=message):
        tagged("a.jsonl", lines(row))


def test_slips_are_mended_and_counted(tagged):
    slips = [[(3, 9, "X")], [(0, 2, "X"), (13, 20, "Y")], [(3, 4, "X")], SPANS]
    read = tagged("a.jsonl", lines(*({"text": TEXT, "spans": spans} for spans in slips)))
    assert read.spans == [[(4, 8, "X")], [(0, 3, "X"), (12, 20, "Y")], [], SPANS]
    for notice in ("1 span trimmed of spaces (line 1)", "2 spans widened to whole words (line 2)", "out (line 3)"):
        assert notice in read.notices


def test_offsets_that_miss_all_through_need_the_option(tagged):
    content = lines(*[{"text": TEXT, "spans": [[5, 7, "X"]]}] * 6)
    with pytest.raises(DataError, match=r"6 spans whose offsets miss.*--offsets characters"):
        tagged("a.jsonl", content)
    read = tagged("a.jsonl", content, offsets="characters")
    assert read.spans[0] == [(4, 8, "X")] and "6 spans widened" in read.notices


COUNTS = {
    "characters": len,
    "utf16": lambda text: len(text.encode("utf-16-le")) // 2,
    "utf8": lambda text: len(text.encode()),
    "crlf-as-one": lambda text: len(text.replace("\r\n", "\n")),
    "utf16-crlf-as-one": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    "lf-as-two": lambda text: len(text.replace("\r\n", "\n").replace("\n", "\r\n")),
}


@pytest.mark.parametrize("quote", [False, True])
@pytest.mark.parametrize(
    ("unit", "before"),
    [
        ("utf16", "😀 "),
        ("utf8", "é "),
        ("crlf-as-one", "a\r\n"),
        ("utf16-crlf-as-one", "😀😀\r\n"),
        ("lf-as-two", "a\n"),
    ],
)
def test_another_way_of_counting_is_named(tagged, unit, before, quote):
    start = COUNTS[unit](before)
    span = {"start": start, "end": start + 3, "label": "PER", "text": "Ada" if quote else None}
    rows = [{"text": TEXT, "spans": SPANS}] * 50 + [{"text": before + TEXT, "spans": [span]}]
    with pytest.raises(DataError, match=rf"\(line 51\).*--offsets {unit}\."):
        tagged("a.jsonl", lines(*rows))


PIECE = st.tuples(
    st.sampled_from(["Ada", "😀", "城", "İstanbul", "ﬁn", "e\u0301te\u0301", "a\u200db", "."]),
    st.sampled_from([" ", "  ", "\n", "\r\n", "\u00a0"]),
)


@settings(max_examples=40)
@given(st.lists(st.lists(PIECE, min_size=1, max_size=6), min_size=1, max_size=4), st.sampled_from(list(COUNTS)))
def test_each_way_of_counting_finds_the_words(tagged, texts, unit):
    rows = []
    for pieces in texts:
        rows.append(row := {"text": "", "spans": []})
        for word, gap in pieces:
            row["spans"].append([COUNTS[unit](row["text"]), COUNTS[unit](row["text"] + word), "X"])
            row["text"] += word + gap
    read = tagged("a.jsonl", lines(*rows), offsets=unit)
    found = [[record.text[start:end] for start, end, _ in record.spans] for record in read.records]
    assert found == [[word for word, _ in pieces] for pieces in texts] and not read.notices
