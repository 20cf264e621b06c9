import datetime
import decimal
import json
import os

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError, OptionError
from textwren.formats import workbook
from textwren.formats.outputs import open_output

TEXT_FORMATS = ["jsonl", "json", "csv", "tsv", "csv.gz", "jsonl.zst", "tsv.bz2", "JSON.XZ"]


def write(path, *batches):
    with open_output(path) as writer:
        for records in batches:
            writer.write(records)
    return path


@pytest.mark.parametrize("extension", [*TEXT_FORMATS, "parquet", "xlsx"])
def test_a_late_field_is_kept(extension, save, inputs):
    late = {"text": "<r>城 & b</r>", "note": "007"}
    read = inputs(write(save(f"a.{extension}"), [{"text": 'a, "b"\nc'}], [], [late]))
    assert (read.texts[0], read.records[1]) == ('a, "b"\nc', late)


@pytest.mark.parametrize("extension", [*TEXT_FORMATS, "parquet", "xlsx"])
def test_a_failed_run_leaves_the_old_file(extension, save):
    path = save(f"a.{extension}", "old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as writer:
        writer.write([{"text": "new"}])
        raise KeyboardInterrupt
    assert (os.listdir(path.parent), path.read_text()) == ([path.name], "old")


def test_standard_output(capsys):
    record = {"day": datetime.date(2024, 3, 1), "raw": b"\xff", "sum": decimal.Decimal("1.10"), "text": "é\ud83d"}
    write(None, [record], [{"n": 2**70, "x": float("nan")}])
    assert capsys.readouterr().out.splitlines() == [
        '{"day":"2024-03-01","raw":"/w==","sum":"1.10","text":"é\\ud83d"}',
        '{"n":1180591620717411303424,"x":NaN}',
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_any_json_value_can_be_written(save, inputs, values):
    records = [{"text": "a b", "value": value} for value in values]
    batches = [[record] for record in records]
    assert json.dumps(inputs(write(save("a.jsonl"), *batches)).records) == json.dumps(records)
    for extension in ("csv", "parquet"):
        assert len(inputs(write(save(f"a.{extension}"), *batches)).records) == len(records)


def test_parquet_columns_hold_every_value(save):
    first = {"late": None, "wider": 1, "mixed": True, "long": 2**60 + 1, "list": []}
    second = {"late": "a", "wider": 0.5, "mixed": 2.5, "long": 0.5, "list": ["a"]}
    assert pq.read_table(write(save("a.parquet"), [first], [second])).to_pydict() == {
        "late": [None, "a"],
        "wider": [1.0, 0.5],
        "mixed": ["true", "2.5"],
        "long": [str(2**60 + 1), "0.5"],
        "list": [[], ["a"]],
    }


def test_text_never_becomes_a_formula(save, inputs):
    record = {"text": "=1+1", "@at": "-5", "tags": ["a"], "id": 2**60, "day": datetime.date(2024, 3, 1)}
    lines = write(save("a.csv"), [record]).read_text().splitlines()
    assert lines == ["text,'@at,tags,id,day", f'\'=1+1,-5,"[""a""]",{2**60},2024-03-01']
    assert inputs(write(save("a.xlsx"), [record])).records == [{**record, "tags": '["a"]', "id": str(2**60)}]


def test_workbook_limits_are_errors(save, monkeypatch):
    with pytest.raises(DataError, match="32,767 characters"):
        write(save("a.xlsx"), [{"text": "a" * 32_768}])
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    with pytest.raises(DataError, match="more than 2 rows"):
        write(save("a.xlsx"), [{"text": "a"}] * 3)


@pytest.mark.parametrize("name", ["a.txt", "a", "a.xlsx.gz"])
def test_an_unknown_extension_is_refused(name, save):
    with pytest.raises(OptionError, match=r"\.jsonl"):
        write(save(name))
