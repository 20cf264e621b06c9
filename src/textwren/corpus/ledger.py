"""An output folder, and its record of which files it was given and from what.

A record is renamed into place just before its file, and removed just after it. So whenever a run is killed, a file
without a record is the user's own, and a record without a file is work still to do.
"""

import contextlib
import errno
import hashlib
import os
from collections.abc import Collection, Iterator
from typing import Any

import orjson

from textwren.corpus import storage
from textwren.corpus.shards import STATE
from textwren.errors import OptionError
from textwren.progress import Listener
from textwren.version import __version__


def fingerprint(*facts: Any) -> str:
    return hashlib.sha256(repr((__version__, facts)).encode(errors="backslashreplace")).hexdigest()


class OutputFolder:
    def __init__(self, path: str) -> None:
        self.path, self.state = path, f"{path}/{STATE}"
        self.records, self.logs = f"{self.state}/done", f"{self.state}/malformed"
        # A worker that outlives its run finds this folder gone, and so can't add to the next run's output.
        self.parts = f"{self.state}/parts/{os.urandom(6).hex()}"

    def _recorded(self) -> list[str]:
        return [name.removesuffix(".done") for name in storage.names_under(self.records) if name.endswith(".done")]

    def check(self, names: Collection[str], inputs: Collection[str]) -> None:
        """Refuse to start if that would replace or remove a file that isn't this folder's to lose."""
        if storage.exists(self.path) and not storage.is_folder(self.path):
            raise OptionError(f"The output {self.path} is a file. Give the name of a folder.")
        recorded = set(self._recorded())
        for name in sorted({*names, *recorded}):
            path = f"{self.path}/{name}"
            if storage.located(path) in inputs:
                raise OptionError(f"{path} is an input, and would be lost. Give another output folder.")
            if name not in recorded and storage.exists(path):
                raise OptionError(f"{path} exists, and textwren didn't write it. Move it, or give another folder.")

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other runs out, and clear away unfinished files before and after."""
        storage.make_folder(self.state)
        with contextlib.ExitStack() as stack:
            if os.name == "posix" and not storage.is_url(self.path):
                import fcntl

                try:
                    fcntl.lockf(stack.enter_context(open(f"{self.state}/lock", "wb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                except OSError as error:  # some network file systems have no locks
                    if error.errno == errno.EAGAIN:
                        raise OptionError(f"Another run is writing to {self.path}. Wait for it, or stop it.") from None
            storage.remove_folder(f"{self.state}/parts")
            stack.callback(storage.remove_folder, f"{self.state}/parts")
            storage.make_folder(self.parts)
            yield

    def survey(self, wanted: dict[str, str], listener: Listener | None) -> set[str]:
        """The names of the files that have the wanted fingerprints. Every other file of ours is removed."""
        done, stale = set(), 0
        for name in self._recorded():
            path, record = f"{self.path}/{name}", self._read(name)
            size = storage.stamp(path)[0] if storage.is_file(path) else None
            is_intact = size is not None and size == record.get("size")
            if is_intact and record["fingerprint"] == wanted.get(name):
                done.add(name)
                continue
            if is_intact or name in wanted:
                stale += is_intact
                storage.remove(self.path, name)
            elif size is not None and listener:
                listener.notice(f"{path} is left from an earlier run. It was changed since, so it isn't removed.")
            storage.remove(self.logs, f"{name}.log")
            storage.remove(self.records, f"{name}.done")
        if stale and listener:
            listener.notice(
                f"Removed {stale:,} of the files in {self.path}: their input, model or options had changed."
            )
        return done

    def tally(self, name: str) -> Any:
        return self._read(name)["tally"]

    def _read(self, name: str) -> dict[str, Any]:
        with storage.open_file(f"{self.records}/{name}.done") as file, contextlib.suppress(orjson.JSONDecodeError):
            return orjson.loads(file.read())
        return {}  # a power cut can leave it empty

    @contextlib.contextmanager
    def part(self) -> Iterator[str]:
        """A name to write under until the file is whole."""
        name = f"{os.urandom(6).hex()}.part"
        try:
            yield f"{self.parts}/{name}"
        finally:
            storage.remove(self.parts, name)

    def commit(self, name: str, part: str, mark: str, tally: Any, log: str | None) -> None:
        with self.part() as record:
            with storage.open_file(record, "wb") as file:
                file.write(orjson.dumps({"fingerprint": mark, "size": storage.stamp(part)[0], "tally": tally}))
            storage.rename(record, f"{self.records}/{name}.done")
        if log:
            storage.rename(log, f"{self.logs}/{name}.log")
        storage.rename(part, f"{self.path}/{name}")
