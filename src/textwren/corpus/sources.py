"""The models of a run: what identifies them, and loading them once in each process."""

import hashlib
import json
import os
import shutil
import tempfile
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.corpus import storage
from textwren.corpus.ledger import fingerprint
from textwren.errors import ModelFileError, OptionError
from textwren.options.declare import declared
from textwren.options.language import PreparationOptions
from textwren.progress import Listener
from textwren.tasks.loading import load

LOAD_OPTIONS = tuple(declared(PreparationOptions))
_END_BYTES = 1 << 20
_loading = threading.Lock()
_on_this_worker: dict[str, list[Any]] = {}


def _sketch(path: str) -> str:
    """A digest of a file's size and two ends. Unlike its stamp, this is the same for a copy on another machine."""
    if not storage.is_file(path):
        raise ModelFileError(f"The model {path} can't be opened: there is no such file.")
    with storage.open_file(path) as file:
        digest, size = hashlib.sha256(file.read(_END_BYTES)), storage.stamp(path)[0]
        file.seek(max(size - _END_BYTES, 0))
        digest.update(file.read())
    return f"{size} {digest.hexdigest()}"


def _digest(value: Any) -> str:
    return f"{value.dtype} {value.shape} {hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()}"


@dataclass
class Source:
    """A model as `load` takes it."""

    files: dict[str, str]
    options: dict[str, Any]

    def sketch(self) -> list[Any]:
        return [*map(_sketch, self.files.values()), self.options]

    def load(self, **options: Any) -> Any:
        # What is mapped from a copy outlasts the copy's name.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            files: dict[str, Any] = dict(self.files)
            for name, path in self.files.items():
                if storage.is_url(path):
                    files[name] = f"{folder}/{name}-{path.rpartition('/')[2]}"
                    with storage.open_file(path) as remote, open(files[name], "wb") as copy:
                        shutil.copyfileobj(remote, copy)
            return load(**(files | self.options | options))


class Models:
    """Pickling leaves the models behind, and a cluster's worker loads them from their files."""

    def __init__(
        self, given: list[dict[str, Any]], threads: int | None, device: str | None, listener: Listener
    ) -> None:
        self._sources: dict[int, Source] = {}
        self._loaded, self._device, facts = list[Any](), device, list[Any]()
        for index, each in enumerate(given):
            model, options = each["model"], {name: each[name] for name in LOAD_OPTIONS if each.get(name) is not None}
            if isinstance(model, str | os.PathLike):
                files = {"path": model, "sentencepiece": options.pop("sentencepiece", None)}
                source = Source({name: storage.located(path) for name, path in files.items() if path}, options)
                facts.append([source.sketch(), *map(storage.stamp, source.files.values())])
                self._sources[index], model = source, source.load(threads=threads, device=device, listener=listener)
            elif options or not hasattr(model, "_state"):
                raise OptionError(
                    "Give a model's path, or a model that is trained or loaded already with all its options."
                )
            else:
                facts.append(json.dumps(model._state(), sort_keys=True, default=_digest))
            self._loaded.append(model)
        self.identity = fingerprint(facts)

    def share(self, folder: str) -> None:
        """Ready the models for a cluster. Those that have no file are saved in `folder`."""
        for index, model in enumerate(self._loaded):
            if index not in self._sources:
                self._sources[index] = Source({"path": (path := f"{folder}/{index}.wren")}, {})
                with tempfile.TemporaryDirectory() as local, storage.open_file(path, "wb") as shared:
                    model.save(f"{local}/model.wren")
                    with open(f"{local}/model.wren", "rb") as file:
                        shutil.copyfileobj(file, shared)
            if getattr(model, "_check", None) and not model._check.is_open:
                self._sources[index].options["allow_unknown"] = True  # the first rows have shown that the text fits
        self._sketches = {index: source.sketch() for index, source in self._sources.items()}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": []}

    def get(self) -> list[Any]:
        if self._loaded:
            return self._loaded
        with _loading:
            if self.identity not in _on_this_worker:
                _on_this_worker.clear()
                _on_this_worker[self.identity] = list(map(self._load_here, sorted(self._sources)))
            return _on_this_worker[self.identity]

    def _load_here(self, index: int) -> Any:
        source = self._sources[index]
        if source.sketch() != self._sketches[index]:
            raise ModelFileError(f"A worker has another file at {source.files['path']}. Give every worker the same.")
        return source.load(threads=1, device=self._device)
