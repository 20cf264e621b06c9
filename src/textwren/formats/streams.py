"""Bytes in and out: standard input, compression, text encodings, and files that are replaced whole or not at all."""

import bz2
import codecs
import errno
import gzip
import io
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from textwren.data import MAX_TEXT_BYTES
from textwren.errors import DataError, OptionError

StrPath = str | os.PathLike[str]

BLOCK_BYTES = 1 << 20
BLOCK_ROWS = 1 << 14
COMPRESSIONS = {
    ".gz": re.compile(rb"\x1f\x8b"),
    ".zst": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    ".bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    ".xz": re.compile(rb"\xfd7zXZ\x00"),
}
_OPENS_JSON = re.compile(r'[\s\ufeff]*[\[{"]')


def display_name(path: StrPath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def extensions(path: StrPath) -> tuple[str, str]:
    """The format's extension and the compression's, in lower case: (".csv", ".gz"). Either may be empty."""
    stem, last = os.path.splitext(os.fspath(path).lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def stem(name: str) -> str:
    """A name without those two."""
    return name[: len(name) - len("".join(extensions(name)))]


class Rewound(io.RawIOBase):
    """A stream with the bytes that were already taken from it put back: pipes can't seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self.head, self.rest = memoryview(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.head:
            data, self.head = bytes(self.head[: len(buffer)]), self.head[len(buffer) :]
        else:
            data = self.rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Unpacked(io.RawIOBase):
    """Decompressed bytes, with each library's own errors turned into one that names the file."""

    def __init__(self, stream: Any, compression: str, name: str) -> None:
        self.stream, self.name = compressed(stream, compression, "rb"), name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self.stream.readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise DataError(f"{self.name} is cut short or damaged ({error}). Copy or download it again.") from None


def compressed(stream: Any, compression: str, mode: str) -> Any:
    """A stream that unpacks what is read from `stream` (mode "rb") or packs what is written to it ("wb")."""
    if compression == ".gz":
        # No name and no time, so that the same records give the same file.
        return gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0)
    if compression == ".zst":
        import pyarrow as pa

        kind = pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream
        return kind(pa.PythonFile(stream, mode=mode[0]), "zstd")
    return (bz2 if compression == ".bz2" else lzma).open(stream, mode)


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for "-". Compression is known by its first bytes, whatever the name."""
    name = display_name(path)
    with ExitStack() as stack:
        try:
            stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            head = stream.read1(BLOCK_BYTES)
        except FileNotFoundError:
            raise DataError(f"{name} doesn't exist. Check its name and folder.") from None
        except IsADirectoryError:
            raise DataError(f"{name} is a folder, where a file is expected.") from None
        except OSError as error:
            raise DataError(f"{name} can't be read: {error.strerror}.") from None
        if path != "-" and stream.seekable():
            stream.seek(0)
        else:
            # An empty first read was the end, and a terminal would wait for a second one.
            stream = io.BufferedReader(Rewound(head, stream if head else io.BytesIO()), BLOCK_BYTES)
        for compression, magic in COMPRESSIONS.items():
            if magic.match(head):
                stream = io.BufferedReader(Unpacked(stream, compression, name), BLOCK_BYTES)
        yield stream


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise OptionError(f"--encoding can't be {encoding!r}. Give a name such as utf-8, latin-1 or utf-16.") from None


def check_text(start: bytes, name: str, encoding: str) -> None:
    """Refuse a binary file. A stray control character doesn't make a text one."""
    start = start[:2048]
    if b"\0" in start and b"\0" not in "a".encode(encoding) and 50 * sum(byte < 9 for byte in start) > len(start):
        raise DataError(
            f"{name} looks like a binary file from line 1, not like {encoding} text. "
            "If it is text, give its encoding, such as --encoding utf-16."
        )


def undecodable(error: UnicodeError, name: str, encoding: str, lines_before: int = 0) -> DataError:
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    line = lines_before + len(re.findall(r"\r\n|\r|\n", before.decode(encoding, "replace"))) + 1
    return DataError(
        f"{name}, line {line}: the bytes aren't valid {encoding}. "
        "Give the file's encoding with --encoding, such as --encoding cp1252, latin-1 or utf-16."
    )


def line_blocks(stream: io.BufferedReader, name: str, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Lines with their ends, in blocks of what has arrived so far, so that a slow pipe is never waited for."""
    decoder = codecs.getincrementaldecoder(encoding)()
    unfinished: list[str] = []
    count, waiting, more = 0, 0, True
    while more:
        data = stream.read1(BLOCK_BYTES)
        more = bool(data)
        if not count and not unfinished:
            check_text(data, name, encoding)
        try:
            text = decoder.decode(data, final=not more)
        except UnicodeError as error:
            raise undecodable(error, name, encoding, count + "".join(unfinished).count("\r")) from None
        unfinished.append(text)
        if more and "\n" not in text and "\r" not in text:
            # JSON may hold a whole data set on one line.
            if (waiting := waiting + len(text)) > MAX_TEXT_BYTES and not _OPENS_JSON.match("".join(unfinished[:2])):
                raise DataError(
                    f"{name}, line {count + 1}: the line is over the limit of {MAX_TEXT_BYTES:,} bytes. "
                    "Split it into parts."
                )
            continue
        text, waiting = "".join(unfinished), 0
        # Unlike str.splitlines, this leaves Unicode's line and paragraph separators inside their line.
        lines = io.StringIO(text if count else text.removeprefix("\ufeff"), newline="").readlines()
        # A last CR waits too: it may be half of a CRLF.
        unfinished = [lines.pop()] if more and not lines[-1].endswith("\n") else []
        count += len(lines)
        for start in range(0, len(lines), BLOCK_ROWS):
            yield lines[start : start + BLOCK_ROWS]


def is_special(path: StrPath) -> bool:
    """Whether the path is a device or a pipe, which is written to and never replaced."""
    if os.fspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_output(path: StrPath | None, inputs: Iterable[StrPath | None] = (), option: str = "-o") -> None:
    """Refuse, before any work is done, an output that would destroy an input or can't be written."""
    if path is None or path == "-" or is_special(path):
        return
    name, target = os.fspath(path), os.path.realpath(path)
    folder = os.path.dirname(target)
    if os.path.isdir(target) or name.endswith(("/", os.sep)):
        raise OptionError(f"The output {name} is a folder. Give {option} the name of a file.")
    if not os.path.isdir(folder):
        raise OptionError(f"{name} can't be written: the folder {folder} doesn't exist. Make it, or change {option}.")
    for source in inputs:
        # A missing input is the reader's to report, and standard input may have no descriptor.
        try:
            same = source is not None and os.path.samestat(
                os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source), os.stat(target)
            )
        except OSError:
            continue
        if same or (source and os.path.isdir(source) and Path(target).is_relative_to(os.path.realpath(source))):
            raise OptionError(
                f"The output {name} is also an input, and would be overwritten. Give {option} another name."
            )
    if not os.access(folder, os.W_OK | os.X_OK) or (os.path.exists(target) and not os.access(target, os.W_OK)):
        raise OptionError(f"{name} can't be written: it or its folder is read-only for you. Change {option}.")


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Write beside `path` and rename on success, so that a failure or Ctrl-C leaves what was there."""
    if is_special(path):
        with open(path, "ab") as device:
            yield device
        return
    check_output(path)
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".textwren-{os.urandom(6).hex()}.part")
    try:
        with open(temporary, "xb") as stream:
            with suppress(OSError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(temporary, target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


@contextmanager
def writing(path: StrPath | None) -> Iterator[BinaryIO]:
    """Standard output for None or "-". Otherwise a file that is packed as its name asks, and replaced whole."""
    if path is None or path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    with ExitStack() as stack:
        stream, compression = stack.enter_context(replacing(path)), extensions(path)[1]
        yield stack.enter_context(compressed(stream, compression, "wb")) if compression else stream
