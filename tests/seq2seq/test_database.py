import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from textwren.errors import DataError
from textwren.formats import database as module
from textwren.formats.database import Database

TABLES = """CREATE TABLE city (name TEXT, state TEXT, people INT);
INSERT INTO city VALUES ('austin', 'texas', 9), ('dallas', 'texas', 12), ('reno', 'nevada', 2);"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def make(path, more=""):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(more + TABLES)
    return path


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def database(tmp_path):
    with Database(make(tmp_path / "a #1 %41?mode=rw é.db"), 30) as database:
        yield database


def test_queries_run_as_corpora_write_them(database):
    assert database.rows('SELECT c.name FROM city AS c WHERE c.state = "nevada" ;') == [("reno",)]
    assert database.rows("/* a */ -- b\n select name from city where people > 99") == []
    assert database.rows("SELECT value FROM json_each('[4]')") == [(4,)]
    assert database.rows("SELECT CAST(x'ff' AS TEXT)") == [("\udcff",)]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_nothing_but_one_query_runs_and_no_file_changes(tmp_path, mode):
    path = make(tmp_path / "a.db", f"PRAGMA journal_mode = {mode};")
    before = contents(tmp_path)
    refused = [
        *("", ";", "SELECT", "SELECT nope FROM city", "SELECT ?", "SELECT 1\0", "SELECT '\ud800'", "BEGIN"),
        *("DELETE FROM city", "DROP TABLE city", "CREATE TEMP TABLE t (a)", "WITH a AS (SELECT 1) DELETE FROM city"),
        *("SELECT 1; SELECT 2", "PRAGMA data_version", "EXPLAIN SELECT 1", "QUERY PLAN SELECT 1"),
        *(f"ATTACH '{tmp_path}/b.db' AS b", f"VACUUM INTO '{tmp_path}/c.db'", f"SELECT load_extension('{tmp_path}/x')"),
        "WITH a AS (SELECT 1) UPDATE sqlite_master SET name = 'x'",
    ]
    with Database(path, 30) as database:
        assert [sql for sql in refused if database.compiles(sql) or database.rows(sql) is not None] == []
        assert database.rows("SELECT count(*) FROM city") == [(3,)]
        assert contents(tmp_path) == before


def test_rows_that_are_still_in_the_log_are_never_missed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as writer:
        writer.executescript("PRAGMA journal_mode = wal;" + TABLES)
        for end in ("", "-wal"):
            shutil.copy(tmp_path / f"a.db{end}", tmp_path / f"b.db{end}")
        with Database(tmp_path / "a.db", 30) as database:
            assert database.rows("SELECT count(*) FROM city") == [(3,)]
    with pytest.raises(DataError, match=r"still in b\.db-wal"):
        Database(tmp_path / "b.db", 30)


def test_an_endless_query_compiles_and_is_stopped(database):
    database.seconds = 0.05
    assert database.compiles(ENDLESS + "SELECT count(*) FROM n")
    assert database.rows(ENDLESS + "SELECT count(*) FROM n") is None
    database.seconds = 30
    assert database.rows("SELECT 1") == [(1,)]


def test_memory_is_bounded(database, monkeypatch):
    assert database.rows("SELECT zeroblob(900000000)") is None
    assert database.rows("SELECT " + ", ".join(["zeroblob(1000000)"] * 1000)) is None
    many = ENDLESS + "SELECT zeroblob(100000) FROM (SELECT i FROM n LIMIT 30)"
    sorted_many = ENDLESS + "SELECT count(*) FROM (SELECT DISTINCT randomblob(20000) FROM (SELECT i FROM n LIMIT 9000))"
    assert len(database.rows(many)) == 30
    monkeypatch.setattr(module, "MOST_RESULT_BYTES", 1 << 20)
    monkeypatch.setattr(module, "_MOST_WORKING_BYTES", 1 << 24)
    assert database.rows(many) is None
    assert database.rows(sorted_many) is None


def test_ctrl_c_is_not_taken_for_a_failed_query(database, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(module._Watch, "__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        database.rows(ENDLESS + "SELECT count(*) FROM n")


def test_threads_get_their_own_rows(database):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(database.rows, [f"SELECT count(*) + {more} FROM city" for more in range(40)]))
    assert found == [[(3 + more,)] for more in range(40)]


@pytest.mark.parametrize(
    ("reference", "right"),
    [
        ("SELECT state FROM city", 1),
        ("SELECT DISTINCT state FROM city", 0),
        ("SELECT state FROM city order\nby state DESC", 0),
        ("SELECT state FROM city ORDER BY people", 1),
        ("SELECT state FROM (SELECT * FROM city ORDER BY state DESC LIMIT 9)", 1),
        ("SELECT state FROM city WHERE name != 'ORDER BY' -- ORDER BY", 1),
        ("SELECT state FROM city WHERE name != '(' ORDER BY state DESC", 0),
    ],
)
def test_order_counts_only_where_the_reference_asks(database, reference, right):
    assert database.execution_scores(["SELECT state FROM city ORDER BY 1"], [reference])["execution_accuracy"] == right


def test_failures_count_among_all_pairs(database):
    pairs = [("SELECT x", "SELECT x"), ("SELECT y", "SELECT x"), ("SELECT x", "SELECT 1"), ("SELECT 2 - 1", "SELECT 1")]
    scores = database.execution_scores(*map(list, zip(*pairs, strict=True)))
    assert scores == {"execution_accuracy": 0.5, "compiled": 0.25, "failed_references": 2}


@pytest.mark.parametrize(
    ("data", "message"),
    [(None, "doesn't exist"), (b"", "isn't a SQLite"), (b"a,b", "isn't a SQLite"), (b"SQLite format 3\0x", "opened")],
)
def test_other_files_are_refused(tmp_path, data, message):
    if data is not None:
        (tmp_path / "a.db").write_bytes(data)
    with pytest.raises(DataError, match=rf"a\.db.*{message}"):
        Database(tmp_path / "a.db", 1)
    assert contents(tmp_path) == ({} if data is None else {"a.db": data})
