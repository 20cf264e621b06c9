import bz2
import gzip
import io
import lzma
import os
import re
import sys
from unittest import mock

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError, OptionError
from textwren.formats import streams
from textwren.formats.streams import check_output, line_blocks, replacing

CSV = "text,label\n" + "".join(f"café number {i},{i % 2}\n" for i in range(200))
ROWS = [(f"café number {i}", str(i % 2)) for i in range(200)]
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes, links and pipes")


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_files_and_pipes(extension, save, examples, monkeypatch):
    packed = PACKERS[extension](CSV.encode())
    assert examples(save(f"A.CSV.{extension.upper()}", packed)).rows == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert examples("-").rows == ROWS
    with pytest.raises(DataError, match="cut short or damaged"):
        examples(save(f"a.csv.{extension}", packed[:-20]))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_undecodable_bytes_name_their_line(end, save, examples):
    path = save("a.csv", f"text,label{end}tea time,a{end}café noir,b{end}".encode("latin-1"))
    with pytest.raises(DataError, match=r"a\.csv, line 3: .*--encoding"):
        examples(path)
    assert examples(path, encoding="latin-1").rows[1] == ("café noir", "b")


def test_utf16_needs_its_option(save, examples):
    path = save("a.csv", CSV.encode("utf-16"))
    with pytest.raises(DataError, match="--encoding utf-16"):
        examples(path)
    assert examples(path, encoding="utf-16").rows == ROWS
    with pytest.raises(OptionError, match="--encoding"):
        examples(path, encoding="klingon")


@settings(derandomize=True, deadline=None)
@given(st.text("aé城\r\n\u2028\x85"), st.integers(1, 9))
def test_lines_do_not_depend_on_block_size(text, size):
    with mock.patch.object(streams, "BLOCK_BYTES", size):
        blocks = list(line_blocks(io.BytesIO(text.encode("utf-8-sig")), "a"))
    assert [line for block in blocks for line in block] == re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def test_an_interrupted_write_leaves_the_old_file(save):
    path = save("out", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert os.listdir(path.parent) == ["out"]


@posix
def test_replacing_keeps_links_modes_and_pipes(save):
    path = save("real", "old")
    path.chmod(0o640)
    link, pipe, new = (path.parent / name for name in ("link", "pipe", "new"))
    link.symlink_to(path)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for target in (link, pipe, new):
            with replacing(target) as stream:
                stream.write(b"new")
        assert reader.read() == b"new"
    assert link.is_symlink() and pipe.is_fifo()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert new.stat().st_mode == save("plain", "").stat().st_mode


def test_check_output(save):
    path = save("in.csv", CSV)
    os.link(path, path.parent / "alias.csv")
    for output, problem in [("alias.csv", "also an input"), (".", "is a folder"), ("no/out.csv", "doesn't exist")]:
        with pytest.raises(OptionError, match=problem):
            check_output(path.parent / output, [None, "-", path])
    with pytest.raises(OptionError, match="also an input"):
        check_output(path, [path.parent])
    check_output(path.parent / "out.csv", [path])
