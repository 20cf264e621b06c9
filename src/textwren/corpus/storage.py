"""Files by path or by URL. Paths use the operating system, and URLs fsspec."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator
from typing import Any

from textwren.errors import OptionError, import_extra
from textwren.formats.streams import StrPath


def is_url(path: str) -> bool:
    return "://" in path


def _system(url: str) -> Any:
    fsspec = import_extra("fsspec", f"{url} needs fsspec", "cluster")
    try:
        return fsspec.core.url_to_fs(url, use_listings_cache=False)[0]
    except (ImportError, ValueError) as error:
        raise OptionError(f"{url} can't be reached: {str(error).rstrip('.')}.") from None


def located(path: StrPath) -> str:
    """One spelling of a place, which means the same in any working folder."""
    path = os.fspath(path).removeprefix("file://")
    return path.rstrip("/") if is_url(path) else os.path.realpath(path).replace(os.sep, "/")


def is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def exists(path: str) -> bool:
    return _system(path).exists(path) if is_url(path) else os.path.lexists(path)


def is_folder(path: str) -> bool:
    return _system(path).isdir(path) if is_url(path) else os.path.isdir(path)


def is_file(path: str) -> bool:
    return _system(path).isfile(path) if is_url(path) else os.path.isfile(path)


def children(folder: str) -> list[tuple[str, bool]]:
    """The names in a folder, each with whether it is a folder too."""
    if not is_url(folder):
        return sorted((entry.name, entry.is_dir()) for entry in os.scandir(folder))
    system = _system(folder)
    found = {entry["name"].rstrip("/"): entry["type"] == "directory" for entry in system.ls(folder, detail=True)}
    found.pop(system.info(folder)["name"].rstrip("/"), None)  # object stores may list a marker for the folder itself
    return sorted((name.rpartition("/")[2], kind) for name, kind in found.items())


def names_under(folder: str) -> Iterator[str]:
    for name, has_more in children(folder) if is_folder(folder) else ():
        yield from (f"{name}/{each}" for each in names_under(f"{folder}/{name}")) if has_more else [name]


def matches(folder: str, pattern: str) -> list[str]:
    """The names, from `folder`, that fit a pattern."""
    if not is_url(folder):
        return [name.replace(os.sep, "/").rstrip("/") for name in glob.glob(pattern, root_dir=folder, recursive=True)]
    system = _system(folder)
    found = system.glob(f"{folder}/{pattern}")
    start = len(system.info(folder)["name"].rstrip("/")) + 1 if found else 0
    return [name[start:] for name in found]


def stamp(path: str) -> tuple[int, str]:
    """A file's size, and a mark that changes whenever it does. Copying can keep a file's mtime, but not its ctime."""
    if is_url(path):
        return _system(path).size(path), str(_system(path).ukey(path))
    status = os.stat(path)
    return status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"


def open_file(path: str, mode: str = "rb") -> Any:
    return _system(path).open(path, mode) if is_url(path) else open(path, mode)


def make_folder(path: str) -> None:
    (_system(path) if is_url(path) else os).makedirs(path, exist_ok=True)


def rename(source: str, target: str) -> None:
    make_folder(target.rpartition("/")[0])
    (_system(source).mv if is_url(source) else os.replace)(source, target)


def remove(folder: str, name: str) -> None:
    """Remove a file if it is there, and the folders inside `folder` that this leaves empty."""
    with contextlib.suppress(FileNotFoundError):
        (_system(folder).rm_file if is_url(folder) else os.unlink)(f"{folder}/{name}")
        with contextlib.suppress(OSError):
            while not is_url(folder) and (name := name.rpartition("/")[0]):
                os.rmdir(f"{folder}/{name}")


def remove_folder(path: str) -> None:
    if not is_url(path):
        shutil.rmtree(path, ignore_errors=True)
    elif exists(path):
        _system(path).rm(path, recursive=True)
