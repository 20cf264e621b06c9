"""A SQLite database that generated SQL is tried on: it can only be read, and only for so long."""

import os
import re
import sqlite3
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, Self

import psutil

from textwren.errors import DataError
from textwren.formats.streams import StrPath

MOST_RESULT_BYTES = 1 << 27
_MOST_WORKING_BYTES = 1 << 29
_MOST_VALUE_BYTES = 1 << 24
_MOST_PATTERN_BYTES = 1000
_STEPS_BETWEEN_CHECKS = 50
_SECONDS_BETWEEN_MEMORY_CHECKS = 0.005
_TOKEN = re.compile(r"""(--[^\n]*|/\*.*?(?:\*/|\Z))|('[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|\w+|\S)""", re.DOTALL)
# Python refuses a second statement, a NUL or a broken surrogate before SQLite sees it.
_REFUSALS = (sqlite3.Error, ValueError, MemoryError)


def _outer_tokens(sql: str) -> list[str]:
    """What stands outside all brackets, without comments and in capitals."""
    depth, tokens = 0, []
    for _, token in _TOKEN.findall(sql):
        depth += (token == "(") - (token == ")")
        if token and not depth:
            tokens.append(token.upper())
    return tokens


def _is_ordered(sql: str) -> bool:
    return "ORDER" in _outer_tokens(sql)  # a reserved word, so BY follows


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    allowed = (
        action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
        or (action == sqlite3.SQLITE_FUNCTION and second not in ("load_extension", "fts3_tokenizer"))
        # SQLite asks for these itself, and changes nothing, when a query uses json_each or a full-text table.
        or (action, first) == (sqlite3.SQLITE_UPDATE, "sqlite_master")
        or (action, first, second) == (sqlite3.SQLITE_PRAGMA, "data_version", None)
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _address(path: StrPath) -> str:
    name, file = os.fspath(path), Path(os.path.realpath(path))
    try:
        with open(file, "rb") as stream:
            header = stream.read(20)
    except FileNotFoundError:
        raise DataError(f"The database {name} doesn't exist. Check its name and folder.") from None
    except OSError as error:
        raise DataError(f"The database {name} can't be read: {error.strerror}.") from None
    if not header.startswith(b"SQLite format 3\0"):
        raise DataError(f"{name} isn't a SQLite database. To make one from SQL text, run: sqlite3 new.db < tables.sql")
    # Even a reader makes two files beside a database in WAL mode, unless it is told that nothing will change.
    log = Path(f"{file}-wal")
    if header[19:] == b"\2" and not (log.exists() and log.stat().st_size):
        return f"{file.as_uri()}?mode=ro&immutable=1"
    if header[19:] == b"\2" and not Path(f"{file}-shm").exists():
        raise DataError(f"Part of the database {name} is still in {log.name}. To merge it, run: sqlite3 {name} .tables")
    return f"{file.as_uri()}?mode=ro&readonly_shm=1"


class _Watch:
    """Tells SQLite to stop once a query has had its time, or its memory for sorting and grouping."""

    def __init__(self, seconds: float) -> None:
        # SQLite's own heap limit would bind every connection in the process, for good.
        self.process, self.has_stopped = psutil.Process(), False
        self.most_bytes = self.process.memory_info().rss + _MOST_WORKING_BYTES
        self.checked = time.monotonic()
        self.deadline = self.checked + seconds

    def __call__(self) -> bool:
        now = time.monotonic()
        if now > self.deadline:
            self.has_stopped = True
        elif now > self.checked + _SECONDS_BETWEEN_MEMORY_CHECKS:
            self.checked, self.has_stopped = now, self.process.memory_info().rss > self.most_bytes
        return self.has_stopped


class Database:
    """Threads take turns, and a query's seconds start with its turn."""

    def __init__(self, path: StrPath, seconds: float) -> None:
        self.seconds, self._turn = seconds, threading.Lock()
        try:
            self._connection = sqlite3.connect(_address(path), uri=True, check_same_thread=False, isolation_level=None)
            self._connection.execute("PRAGMA temp_store = MEMORY")
            self._connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.Error as error:
            raise DataError(
                f"The database {os.fspath(path)} can't be opened ({error}). Close what writes to it, or copy it again."
            ) from None
        self._connection.text_factory = lambda text: text.decode("utf-8", "surrogateescape")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, _MOST_PATTERN_BYTES)
        self._connection.set_authorizer(_authorize)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def compiles(self, sql: str) -> bool:
        """Whether this is one query that SQLite can plan. It isn't run."""
        with self._turn:
            return self._program(sql) is not None

    def rows(self, sql: str) -> list[tuple[Any, ...]] | None:
        """None if the query fails, or needs too much time or memory."""
        with self._turn:
            program = self._program(sql)
            # SQLite can be stopped only between rows, so the values that one row's steps make must fit together.
            return self._fetch(sql, min(_MOST_VALUE_BYTES, _MOST_WORKING_BYTES // len(program))) if program else None

    def execution_scores(self, predicted: list[str], references: list[str]) -> dict[str, Any]:
        """A prediction is right if it gives its reference's rows, and in their order if the reference asks for one."""
        right = compiled = failed = 0
        for said, reference in zip(predicted, references, strict=True):
            true = self.rows(reference)
            failed += true is None
            compiled += self.compiles(said)
            if said == reference:
                right += 1
            elif true is not None and (found := self.rows(said)) is not None:
                right += found == true if _is_ordered(reference) else Counter(found) == Counter(true)
        count = max(len(references), 1)
        return {"execution_accuracy": right / count, "compiled": compiled / count, "failed_references": failed}

    def _program(self, sql: str) -> list[tuple[Any, ...]] | None:
        # The authorizer isn't asked about some statements, such as VACUUM, until they run.
        if _outer_tokens(sql)[:1] not in (["SELECT"], ["WITH"], ["VALUES"]):
            return None
        return self._fetch(f"EXPLAIN {sql}", _MOST_VALUE_BYTES)

    def _fetch(self, sql: str, most_value_bytes: int) -> list[tuple[Any, ...]] | None:
        watch, cursor = _Watch(self.seconds), self._connection.cursor()
        self._connection.set_progress_handler(watch, _STEPS_BETWEEN_CHECKS)
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, most_value_bytes)
        rows, size = [], 0
        try:
            for row in cursor.execute(sql):
                rows.append(row)
                size += sys.getsizeof(row) + sum(map(sys.getsizeof, row))
                if size > MOST_RESULT_BYTES:
                    return None
        except _REFUSALS as error:
            # sqlite3 swallows what is raised inside the watch, which is where Ctrl-C lands during a query.
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT and not watch.has_stopped:
                raise KeyboardInterrupt from None
            return None
        finally:
            cursor.close()
        return rows
