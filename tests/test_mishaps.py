"""A full disk, Ctrl-C, too little memory, and the cache of compiled code."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter

from textwren import Classifier, DataError
from textwren.cli.main import main
from textwren.formats import streams
from textwren.kernel.compile import _CacheFile

resource = pytest.importorskip("resource")
MODEL = str(Path(__file__).parent / "models" / "v1-classifier-linear.wren")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("".join(f"my card {number}\n" for number in range(200)))


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("name", "limit"),
    [*((f"out.{each}", 100) for each in ("jsonl", "json.gz", "jsonl.zst", "csv", "parquet")), ("out.csv", 9000),
     ("out.xlsx", 9000), ("out.xlsx", 30_000)],
)  # fmt: skip
def test_a_full_disk_names_the_file_and_keeps_the_old_one(capsys, name, limit):
    assert main(["predict", MODEL, "in.txt", "-o", name]) == 0
    Path("in.txt").write_text(Path("in.txt").read_text() * (1 + 9 * name.endswith("csv")))
    before, usual = {path: path.read_bytes() for path in Path().iterdir()}, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        status = main(["predict", MODEL, "in.txt", "-o", name])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (status, capsys.readouterr().err.splitlines()[-1]) == (1, f"textwren: {name}: File too large.")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_standard_output_on_a_full_disk():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "textwren", "predict", MODEL, "--text", "card", "-q"]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=environment)
    assert (done.returncode, done.stderr) == (1, "textwren: No space left on device.\n")


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_ctrl_c_keeps_the_old_file(monkeypatch, name):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    Path(name).write_text("old")
    monkeypatch.setattr(Classifier, "results", interrupt)
    assert main(["predict", MODEL, "in.txt", "-o", name]) == 130
    assert (sorted(os.listdir()), Path(name).read_text()) == (["in.txt", name], "old")


def test_a_network_that_runs_out_of_memory(monkeypatch, capsys):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(Classifier, "results", lambda *_, **__: torch.empty(2**60, dtype=torch.uint8))
    assert main(["predict", MODEL, "in.txt"]) == 1
    assert "The memory ran out" in capsys.readouterr().err


def test_a_line_past_the_limit_is_refused_before_it_is_all_read(monkeypatch):
    monkeypatch.setattr(streams, "MAX_TEXT_BYTES", 100)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 10)
    source = io.BytesIO((b"a" * 100 + b"\n") * 2 + b"a" * 10_000)
    with pytest.raises(DataError, match="line 3: the line is over the limit"):
        list(streams.line_blocks(source, "a"))
    assert source.tell() < 400
    assert list(streams.line_blocks(io.BytesIO(b"[" * 1000), "a")) == [["[" * 1000]]


def test_a_stray_cell_at_the_end_of_a_sheet(capsys):
    with xlsxwriter.Workbook("a.xlsx") as book:
        (sheet := book.add_worksheet()).write_column("A1", ["text", "my card"])
        sheet.write("XFD1048576", "x")
    assert main(["predict", MODEL, "a.xlsx"]) == 1
    assert "spans too many cells" in capsys.readouterr().err


def test_a_full_disk_after_an_upgrade_does_not_bring_back_old_code(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "full")

    _CacheFile(".", "f", b"old").save("int", "old code")
    monkeypatch.setattr(new := _CacheFile(".", "f", b"new"), "_save_data", refuse)
    with pytest.raises(OSError):
        new.save("int", "new code")
    assert new.load("int") is None


def test_two_first_runs_do_not_swap_their_code(monkeypatch):
    first, second = _CacheFile(".", "f", b""), _CacheFile(".", "f", b"")
    save = first._save_index
    monkeypatch.setattr(first, "_save_index", lambda index: (second.save("float", "for floats"), save(index)))
    first.save("int", "for ints")
    assert second.load("int") == "for ints" and second.load("float") in (None, "for floats")
