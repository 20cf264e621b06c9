"""One text a file, in a folder or in a zip or tar archive. The folders directly inside are the labels."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from textwren.errors import DataError
from textwren.formats.streams import BLOCK_BYTES, BLOCK_ROWS, check_text, extensions, open_bytes, undecodable
from textwren.formats.table import Block, Request, Table, sampled

ARCHIVES = (".zip", ".tar", ".tgz")
DATA_FILES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

Parts = tuple[str, ...]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def find_archive(path: str) -> Path | None:
    """The archive that the path names or leads into, as `news.tar.gz/train` does."""
    paths = [Path(path), *Path(path).parents]
    return next((each for each in paths if extensions(each)[0] in ARCHIVES and os.path.isfile(each)), None)


def walk(folder: str, parts: Parts = (), above: tuple[str, ...] = ()) -> Iterator[tuple[Parts, Any]]:
    real = os.path.realpath(folder)
    if real in above:  # a link that leads back up
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from walk(entry.path, (*parts, entry.name), (*above, real))
        else:
            yield (*parts, entry.name), entry.path


def read_file(path: str) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


def list_files(path: str, stack: ExitStack) -> tuple[dict[Parts, Any], Callable[[Any], bytes]]:
    """Each file's handle by the parts of its name, and a function from a handle to the file's bytes."""
    archive = find_archive(path)
    if archive is None:
        return dict(walk(path)), read_file
    members: dict[Parts, Any]
    read: Callable[[Any], bytes]
    if extensions(archive)[0] == ".zip":
        zipped = stack.enter_context(zipfile.ZipFile(archive))
        members = dict(sorted({Path(m.filename).parts: m for m in zipped.infolist() if not m.is_dir()}.items()))
        read = zipped.read
    else:
        # These stay in the archive's order, because going back means unpacking again from the start.
        tar: Any = stack.enter_context(tarfile.open(archive))  # noqa: SIM115
        members = {Path(member.name).parts: member for member in tar if member.isfile() or member.islnk()}
        read = lambda member: tar.extractfile(member).read()  # noqa: E731
    inside = Path(path).relative_to(archive).parts
    return {
        parts[len(inside) :]: member
        for parts, member in members.items()
        if parts[: len(inside)] == inside and len(parts) > len(inside) and not any(map(is_hidden, parts))
    }, read


def label_depth(files: list[Parts], path: str) -> int:
    """Which part of a file's name is its label: the first, unless one folder wraps all the others."""
    depth = 0
    while True:
        nested = [parts for parts in files if len(parts) > depth + 1]
        folders = sorted({parts[depth] for parts in nested})
        inner = {parts[depth : depth + 2] for parts in nested if len(parts) > depth + 2}
        if not folders:
            raise DataError(f"{path} is a folder with no folder per label inside. Give a data file, or make those.")
        if len(folders) > 1 or not inner:
            break
        depth += 1
    if len({pair[1] for pair in inner}) < len(inner) and any("train" in name.lower() for name in folders):
        example = os.path.join(path, *nested[0][:depth], next(name for name in folders if "train" in name.lower()))
        raise DataError(f"{path} holds several sets ({', '.join(folders)}). Give one of them, such as {example}.")
    return depth


def decoded(data: bytes, name: str, encoding: str) -> str:
    check_text(data, name, encoding)
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise undecodable(error, name, encoding) from None


@contextmanager
def naming_damage(path: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise DataError(f"{path} can't be read, or is cut short or damaged ({error}).") from None


def file_blocks(path: str, request: Request, stack: ExitStack) -> Iterator[Block]:
    with naming_damage(path):
        files, read = list_files(path, stack)
        if any(extensions(parts[-1])[0] == ".ann" for parts in files):  # brat's other files aren't texts
            files = {parts: file for parts, file in files.items() if extensions(parts[-1])[0] == ".txt"}
        if not files:
            raise DataError(f"{path} is an empty folder or archive: there are no files to read.")
        if all(extensions(parts[-1])[0] in DATA_FILES for parts in files):
            example = os.path.join(*next(iter(files)))
            raise DataError(f"{path} is a folder or archive of data files, such as {example}. Give one such file.")
        depth = label_depth(list(files), path) if request.labelled else 0
        rows, size, encoding = [], 0, request.options.encoding
        for number, (parts, handle) in enumerate(files.items(), 1):
            name, data = os.path.join(path, *parts), read(handle)
            rows.append({"path": name, "text": decoded(data, name, encoding).removeprefix("\ufeff")})
            if request.labelled and len(parts) > depth + 1:
                rows[-1]["label"] = parts[depth]
            size += len(data)
            if size >= BLOCK_BYTES or len(rows) == BLOCK_ROWS or number == len(files):
                yield Block(rows, range(number - len(rows) + 1, number + 1))
                rows, size = [], 0


def read_folder(path: str, request: Request, stack: ExitStack) -> Table:
    sample, blocks = sampled(file_blocks(path, request, stack), request)
    layout = "a folder per label, and one text a file" if request.labelled else "one text a file"
    return Table(path, ["text", "label"][: 1 + request.labelled], sample, blocks, layout=layout, unit="file")
