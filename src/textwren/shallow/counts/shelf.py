"""Room for the arrays between two stages: in memory up to a budget, and on disk beyond it."""

import tempfile
import threading
from typing import IO, Any, NamedTuple, Self

import numpy as np

from textwren.kernel.compile import kernel


class _OnDisk(NamedTuple):
    position: int
    shape: tuple[int, int]


class Shelf:
    """Holds matrices of 32-bit numbers. Threads may share it."""

    def __init__(self, budget: float) -> None:
        self._budget, self._lock = budget, threading.Lock()
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def put(self, rows: np.ndarray) -> Any:
        with self._lock:
            if rows.nbytes <= self._budget:
                self._budget -= rows.nbytes
                return rows
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - closed with the shelf
            position = self._file.seek(0, 2)
            self._file.write(rows.reshape(-1).data)
            return _OnDisk(position, rows.shape)

    def get(self, item: Any, start: int = 0, stop: int | None = None) -> np.ndarray:
        if isinstance(item, np.ndarray):
            return item[start:stop]
        rows = np.empty(((item.shape[0] if stop is None else stop) - start, item.shape[1]), np.uint32)
        with self._lock:
            file: Any = self._file
            file.seek(item.position + 4 * start * item.shape[1])
            file.readinto(rows.reshape(-1))
        return rows


@kernel
def _deal(ids: np.ndarray, lasts: np.ndarray, extras: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    mask, order = len(bounds) - 2, out.shape[1] - extras.shape[1]
    for last in lasts:
        bounds[(ids[last - 1] & mask) + 1] += 1
    places = np.empty(len(bounds), np.int64)
    for part in range(mask + 1):
        places[part] = bounds[part]
        bounds[part + 1] += bounds[part]
    for i in range(len(lasts)):
        part = ids[lasts[i] - 1] & mask
        row = np.uint64(places[part])
        places[part] += 1
        for j in range(order):
            out[row, j] = ids[np.uint64(max(lasts[i] - j, 0))]
        for j in range(extras.shape[1]):
            out[row, order + j] = extras[i, j]


class Buckets:
    """Records of one order, sorted into the table's parts. A record is its words, last first, and then any extras."""

    def __init__(self, shelf: Shelf, parts: int, order: int, extras: int = 0) -> None:
        self.shelf, self.parts, self.order, self.width = shelf, parts, order, order + extras
        self._runs: list[tuple[Any, np.ndarray]] = []

    def sorted_run(self, ids: np.ndarray, lasts: np.ndarray, extras: np.ndarray | None = None) -> Any:
        """The n-grams that end at `lasts`. Threads may call this; the runs are then added in a fixed order."""
        extras = (
            np.empty((len(lasts), 0), np.uint32) if extras is None else np.ascontiguousarray(extras).view(np.uint32)
        )
        bounds, out = np.zeros(self.parts + 1, np.int64), np.empty((len(lasts), self.width), np.uint32)
        _deal(ids, lasts, extras, bounds, out)
        return self.shelf.put(out), bounds.astype(np.uint32)

    def run_of(self, words: np.ndarray, extras: np.ndarray) -> Any:
        """The same for a row of words for each n-gram."""
        return self.sorted_run(
            np.ascontiguousarray(words).ravel(), np.arange(self.order - 1, words.size, self.order), extras
        )

    def add(self, run: Any) -> None:
        self._runs.append(run)

    def sizes(self) -> np.ndarray:
        return sum((np.diff(bounds) for _, bounds in self._runs), np.zeros(self.parts, np.int64))

    def take(self, part: int) -> np.ndarray:
        spans = ((item, *bounds[part : part + 2].tolist()) for item, bounds in self._runs)
        pieces = [self.shelf.get(item, start, stop) for item, start, stop in spans if start < stop]
        return np.concatenate([np.empty((0, self.width), np.uint32), *pieces])
