import gzip
import io
import sys

import pytest

from textwren.errors import DataError, OptionError
from textwren.formats.name_lists import list_paths, read_name_lists
from textwren.progress import Listener

TABLE = {"LOC": ["Oslo", "Washington, D.C."], "ORG": ["Target"]}


def read(sources, encoding="utf-8"):
    return read_name_lists(sources, encoding, Listener())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("LOC.txt", "Oslo\nWashington, D.C.\n"),
        ("LOC", "\ufeff Oslo\t\r\n\r\nWashington, D.C."),
        ("LOC.TXT.GZ", gzip.compress(b"Oslo\rWashington, D.C.\r")),
        ("LOC.csv", "Oslo\nWashington, D.C.\n"),
        ("LOC.csv", 'Name\nOslo\n"Washington, D.C."\n'),
    ],
)
def test_lists(save, name, content):
    assert read(save(name, content)) == {"LOC": TABLE["LOC"]}


@pytest.mark.parametrize(
    "names",
    [
        ["Washington, D.C."],
        ["Austin, TX", "Dallas, TX"],
        ["1,2-dichloroethane", "N,N-dimethylamine"],
        ["Name", "#1", '"Weird Al" Yankovic', "NA", "a\u2028b"],
    ],
)
def test_lists_that_resemble_tables(save, names):
    assert read(save("x.txt", "\n".join(names))) == {"x": names}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Target\tORG\nOslo\tLOC\nWashington, D.C.\tLOC\n"),
        ("a.txt", "name\tlabel\nOslo\tLOC\n\nWashington, D.C.\tLOC\nTarget\tORG"),
        ("a.txt", "LOC\tOslo\nLOC\tWashington, D.C.\nORG\tTarget"),
        ("a.txt", 'Oslo,LOC\n"Washington, D.C.",LOC\nTarget,ORG'),
        ("a.CSV", 'Target, ORG\nOslo, LOC\n"Washington, D.C.", LOC\n'),
        ("a.csv", 'place,type\nOslo,LOC\n"Washington, D.C.",LOC\n,\nTarget,ORG'),
        ("a.csv", "sep=;\nOslo;LOC\nWashington, D.C.;LOC\nTarget;ORG"),
        ("a.csv", "Our names\nid;Type;Name\n1;LOC;Oslo\n2;LOC;Washington, D.C.\n3;ORG;Target"),
    ],
)
def test_tables(save, name, content):
    assert read(save(name, content)) == TABLE


def test_an_unfamiliar_header_is_pointed_out(save, caplog):
    assert read(save("a.csv", "Firma,Art\n" + "".join(f"F{i},ORG\n" for i in range(20))))["Art"] == ["Firma"]
    assert "line 1: Firma and Art" in caplog.text


def test_kinds_of_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    for name, content in {"d/PER.txt": "Ada", "d/.hidden": "x", "d/t.tsv": "Bo\tPER", "a=b.txt": "Oslo"}.items():
        (tmp_path / name).write_text(content)
    sources = ["a=b.txt", tmp_path / "d", "PER=a=b.txt"]
    assert list(read(sources).items()) == [("a=b", ["Oslo"]), ("PER", ["Ada", "Bo", "Oslo"])]
    assert list_paths(sources) == ["a=b.txt", str(tmp_path / "d/PER.txt"), str(tmp_path / "d/t.tsv"), "a=b.txt"]
    given = {" e\u0301": iter(["Ada ", ""]), "LOC": "a=b.txt"}
    assert list_paths(given) == ["a=b.txt"]
    assert read(given) == {"é": ["Ada"], "LOC": ["Oslo"]}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Ada\n")))
    assert read("PER=-") == {"PER": ["Ada"]}


def test_encoding(save):
    path = save("LOC.txt", "Oslo\nKöln".encode("latin-1"))
    assert read(path, "latin-1") == {"LOC": ["Oslo", "Köln"]}
    with pytest.raises(DataError, match=r"LOC.txt, line 2.*--encoding"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", None, "doesn't exist"),
        ("a.txt", "\n \n", "is empty"),
        ("a.txt", b"\0\1\2" * 50, "binary"),
        ("a.jsonl", '{"pattern": "Oslo"}', "CSV or TSV"),
        ("a.csv", "name,label\n", "no rows below"),
        ("a.csv", "name\n", "a header and no names"),
        ("a.tsv", "Oslo\tLOC\n\nAda\n", "line 3: a name or its label is missing"),
        ("a.csv", "Oslo,LOC\nRome,LOC\nWashington, D.C.,LOC\n", "line 3: 3 cells"),
    ],
)
def test_bad_files(save, name, content, message):
    with pytest.raises(DataError, match=message):
        read(save(name, content))


def test_bad_sources(save, tmp_path):
    for sources, message in [
        ({"LOC": "Oslo"}, "put it in a list"),
        ({"LOC": ["Oslo", None]}, "Name 2 of the list LOC"),
        ({"LOC": []}, "no names"),
        ({"LOC": save("a.tsv", "Oslo\t12\n")}, "several columns"),
        (tmp_path, "empty folder"),
    ]:
        with pytest.raises(DataError, match=message):
            read(sources)
    for sources in ({1: ["a"]}, {"A": 1}, [["Oslo"]], 3, "LOC=", "=a.txt"):
        with pytest.raises(OptionError):
            read(sources)
