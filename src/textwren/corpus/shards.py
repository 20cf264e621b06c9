"""Finding the files of a corpus."""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textwren.corpus import storage
from textwren.errors import DataError, OptionError
from textwren.formats.detect import EXTENSIONS
from textwren.formats.folders import is_hidden
from textwren.formats.streams import StrPath, extensions

STATE = ".textwren"
"""The folder, inside an output folder, that says what has been done."""
INSIDE_MARK = f"{STATE}/inside-its-input"
_KINDS = {name: kind for name, kind in EXTENSIONS.items() if kind in ("jsonl", "parquet")}
_KINDS |= {".json": "jsonl", ".txt": "text", ".text": "text"}
_WILDCARD = re.compile(r"[*?[]")
_ONE_DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\{\s*\n)")


class Shard(NamedTuple):
    path: str
    name: str
    """Its path inside the corpus."""
    kind: str
    size: int
    stamp: str


class Corpus(NamedTuple):
    root: str
    shards: list[Shard]
    skipped: list[str]
    """The names of the files and folders that aren't read."""


def is_pattern(path: str) -> bool:
    return bool(_WILDCARD.search(path)) and (storage.is_url(path) or not os.path.exists(path))


def _expanded(given: str) -> tuple[str, list[str]]:
    """The folder from which names start, and the files and folders that an input stands for."""
    given = given.removeprefix("file://").replace(os.sep, "/")
    if is_pattern(given):
        start = _WILDCARD.split(given)[0].rfind("/") + 1
        root = storage.located(given[:start])
        if not (names := storage.matches(root, given[start:])):
            raise DataError(f"No file matches {given}. Check the pattern and the folder.")
        return root, [f"{root}/{name}".rstrip("/") for name in names]
    if storage.is_folder(given):
        return storage.located(given), [storage.located(given)]
    if not storage.exists(given):
        raise DataError(f"{given} doesn't exist. Give a folder, a file or a pattern such as 'crawl/*.jsonl.gz'.")
    start = given.rfind("/") + 1  # a link keeps its own name
    return (root := storage.located(given[:start])), [f"{root}/{given[start:]}"]


def _is_earlier_output(folder: str) -> bool:
    return storage.exists(f"{folder}/{INSIDE_MARK}")


def _walk(folder: str, outputs: Sequence[str], above: tuple[str, ...] = ()) -> Iterator[tuple[str, bool]]:
    """Each path, and whether it may be read."""
    real = storage.located(folder)
    if real in above or real in outputs:
        return
    for name, is_folder in storage.children(folder):
        path = f"{folder}/{name}"
        if name == STATE or (is_folder and storage.located(path) in outputs):
            continue
        if is_hidden(name) or (is_folder and _is_earlier_output(path)):
            yield path, False
        else:
            yield from _walk(path, outputs, (*above, real)) if is_folder else [(path, True)]


def _kind(path: str) -> str | None:
    if extensions(path) == (".json", "") and storage.is_file(path):
        with storage.open_file(path) as file:
            if _ONE_DOCUMENT.match(file.read(256)):
                return None
    return _KINDS.get(extensions(path)[0])


def find_corpus(inputs: StrPath | Sequence[StrPath], kind: str | None, outputs: Sequence[str] = ()) -> Corpus:
    """The shards in files, folders and patterns, in the order of their names. `outputs` are folders to leave out."""
    given = [os.fspath(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    expanded = list(map(_expanded, given))
    if len({root.partition("://")[0] if storage.is_url(root) else "" for root, _ in expanded}) != 1:
        raise OptionError("Give one or more inputs, all on the same kind of storage.")
    root = "/".join(os.path.commonprefix([root.split("/") for root, _ in expanded]))  # noqa: RUF071 - it is given lists
    if clash := [folder for folder in outputs for each, _ in expanded if each == folder]:
        raise OptionError(f"The output {clash[0]} is also the input's folder. Give another one.")
    inner = [folder for folder in outputs if storage.is_inside(folder, root)]
    found: dict[str, bool] = {}
    is_output = functools.cache(_is_earlier_output)
    for start, path in ((start, path) for start, paths in expanded for path in paths):
        if STATE in path.split("/") or any(storage.is_inside(path, folder) for folder in inner):
            continue
        steps = itertools.accumulate(path[len(start) :].split("/")[1:], "{}/{}".format, initial=start)
        folders = list(steps)[1 : None if (is_folder := storage.is_folder(path)) else -1]
        if earlier := next(filter(is_output, folders), None):  # a pattern led into it
            found[earlier] = False
        else:
            found.update(_walk(path, outputs) if is_folder else [(path, True)])
    corpus = Corpus(root, [], [])
    for path in sorted(found):
        name = path[len(root) :].lstrip("/")
        if not (found[path] and (its_kind := kind or _kind(path))):
            corpus.skipped.append(name)
        else:  # a broken link is a shard that will fail, and not one to pass over
            corpus.shards.append(
                Shard(path, name, its_kind, *storage.stamp(path) if storage.is_file(path) else (0, ""))
            )
    if not corpus.shards:
        raise DataError(
            f"{', '.join(given[:3])} holds no JSON Lines, Parquet or text files"
            + (f", only others such as {corpus.skipped[0]}. " if corpus.skipped else ". ")
            + "Names must end in .jsonl, .parquet or .txt, perhaps with .gz or .zst, unless --format is given."
        )
    return corpus
