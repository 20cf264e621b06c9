import datetime
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from textwren.errors import DataError

RECORDS = [{"text": "good\u2028day", "label": 1}, {"text": "bad day", "label": 0}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize(
    "content",
    [LINES, "\n" + LINES + "\n", json.dumps(RECORDS), json.dumps({"data": RECORDS}), json.dumps(RECORDS, indent=1)],
)
def test_json_layouts(name, content, save, examples):
    assert examples(save(name, content)).rows == [("good\u2028day", 1), ("bad day", 0)]


def test_json_labels_keep_their_types(save, examples):
    labels = [1, True, 1.5, "1", 2**70 + 1, ["a", 2], [], {"a": 0.25, "b": 0.75}]
    content = "\n".join(json.dumps({"text": "a b", "label": label}) for label in [*labels, None, float("nan")])
    read = examples(save("a.jsonl", content))
    assert repr(read.labels) == repr(labels)
    assert "lines 9, 10" in read.notices


@pytest.mark.parametrize("line", ['{"text": "cut', "[1]", '{"text": "a", "label": {"a": "b"}}', '{"label": [[1]]}'])
def test_json_errors_name_the_line(line, save, examples):
    with pytest.raises(DataError, match="line 3"):
        examples(save("a.jsonl", LINES + line + "\n"))


def test_fasttext_lines(save, examples):
    read = examples(save("a.txt", "__label__a one, two\n\n__label__a __label__b both\nlast __label__c\nnone\n"))
    assert read.rows == [("one, two", "a"), ("both", ["a", "b"]), ("last", "c")]
    assert "line 5" in read.notices


def test_labelled_lines(save, examples):
    assert examples(save("a.dev", "0 dull , slow\n1 fine , fun\n")).rows == [("dull , slow", "0"), ("fine , fun", "1")]
    assert examples(save("a.txt", "pos so good\nneg so bad\n" * 2)).labels == ["pos", "neg"] * 2
    with pytest.raises(DataError, match="--format"):
        examples(save("a.txt", "Once upon a time\nThere was a wren\nIt sang\n"))


def test_parquet(save, examples):
    path = save("a.parquet")
    pq.write_table(pa.table({"review": ["so good", None, "so bad"], "tags": [["a", "b"], ["a"], []]}), path)
    assert examples(path).rows == [("so good", ["a", "b"]), ("so bad", [])]
    with pytest.raises(DataError, match="cut short"):
        examples(save("b.parquet", path.read_bytes()[:-9]))


def test_parquet_times_keep_their_nanoseconds(save, inputs):
    path = save("a.parquet")
    times = {name: pa.array([value], pa.timestamp("ns")) for name, value in [("fine", 1), ("round", 1000)]}
    pq.write_table(pa.table({"text": ["a b"], **times}), path)
    [record] = inputs(path).records
    assert record["fine"] == "1970-01-01 00:00:00.000000001"
    assert record["round"] == datetime.datetime(1970, 1, 1, microsecond=1)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows, 1):
                sheet.write_row(index, 1, row)
    return path


def test_workbooks(save, examples):
    rows = [["Export"], [], ["text", "label"], [2024, 101], ["so good", datetime.date(2024, 3, 1)], ["so bad", 1.5]]
    read = examples(workbook(save("a.xlsx"), Notes=[["Read me"]], Blank=[], Data=rows))
    assert read.rows == [("2024", "101"), ("so good", "2024-03-01"), ("so bad", "1.5")]
    assert read.lines == [5, 6, 7]
    path = workbook(save("a.xlsx"), Train=rows, Test=rows[:4])
    with pytest.raises(DataError, match=r"'Train', 'Test'.*--sheet"):
        examples(path)
    assert examples(path, sheet="test").labels == ["101"]
    with pytest.raises(DataError, match="damaged"):
        examples(save("b.xlsx", path.read_bytes()[:900]))


def test_a_merged_label_covers_its_rows(save, examples):
    path = save("a.xlsx")
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["text", "so good", "so fine"])
        sheet.write("C2", "label")
        sheet.merge_range("C3:C4", "pos")
    assert examples(path).rows == [("so good", "pos"), ("so fine", "pos")]


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_a_folder_per_label(archive, save, examples):
    files = {"pos/1.txt": "so good", "neg/old/2": "so bad", "neg/.DS_Store": "\0", ".git/x": "x", "README": "about"}
    root = tree(save("set"), files)
    read = examples(shutil.make_archive(root, archive, root.parent, "set") if archive else root)
    assert sorted(read.rows) == [("so bad", "neg"), ("so good", "pos")]
    assert "README" in read.notices


def test_splits_are_not_labels(save, examples):
    root = tree(save("set"), {f"{split}/{label}/1": split for split in ("train", "test") for label in "ab"})
    archive = shutil.make_archive(root, "gztar", root)
    with pytest.raises(DataError, match="several sets"):
        examples(archive)
    assert sorted(examples(f"{archive}/train").rows) == [("train", "a"), ("train", "b")]
    with pytest.raises(DataError, match="no folder per label"):
        examples(root / "train" / "a")
