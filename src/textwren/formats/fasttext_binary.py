"""fastText's `.bin` and quantised `.ftz` models: versions 11 and 12, and the older layout that has no magic number."""

import mmap
import os
import struct
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, frozen, release
from textwren.errors import DataError
from textwren.formats.streams import StrPath, display_name, open_bytes
from textwren.kernel.compile import kernel

MAGIC = struct.pack("<i", 793712314)
SETTINGS = "<12id"
SUPERVISED, LONGEST_NGRAM, MOST_BUCKETS = 3, 64, 1 << 28
LOSSES = {1: "hierarchical softmax", 2: "negative sampling", 3: "softmax", 4: "one-vs-all"}
_CENTROIDS, _ENTRY_TAIL, _BLOCK_VALUES = 256, 10, 1 << 20


class Settings(NamedTuple):
    """The training settings, in the order in which they are stored."""

    dimension: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int
    update_rate: int
    sampling: float

    def is_plausible(self) -> bool:
        return self.dimension > 0 and self.loss in LOSSES and 1 <= self.model <= 3 and self.buckets >= 0


class Quantised(NamedTuple):
    """A row is cut into pieces, and each piece is the number of a centroid. Rows may have their lengths apart."""

    codes: np.ndarray
    centroids: list[np.ndarray]
    lengths: Any
    shape: tuple[int, int]

    def rows(self, start: int, stop: int) -> np.ndarray:
        rows = np.hstack([each[self.codes[start:stop, piece]] for piece, each in enumerate(self.centroids)])
        return rows if self.lengths is None else rows * self.lengths.rows(start, stop)


def rows_of(matrix: Any, start: int = 0, stop: int | None = None, times: np.ndarray | None = None) -> np.ndarray:
    """A copy of some rows of either kind of matrix, perhaps multiplied by another, made a block at a time."""
    stop, width = matrix.shape[0] if stop is None else stop, matrix.shape[1]
    out, step = (
        np.empty((stop - start, width if times is None else times.shape[1]), np.float32),
        1 + _BLOCK_VALUES // width,
    )
    for first in range(start, stop, step):
        last = min(first + step, stop)
        block = matrix.rows(first, last) if isinstance(matrix, Quantised) else matrix[first:last]
        out[first - start : last - start] = block if times is None else np.require(block, requirements="A") @ times
        if (first - start) // step % 16 == 15 or last == stop:
            release(block)
    return out


class FastTextFile(NamedTuple):
    settings: Settings
    is_versioned: bool
    words: Texts
    """Any bytes: fastText doesn't ask for UTF-8."""
    labels: list[bytes]
    label_counts: list[int]
    kept: np.ndarray | None
    """Of a pruned model, pairs of a bucket and its row after the words' rows."""
    inputs: Any
    outputs: Any


class _Cursor:
    def __init__(self, data: Any, name: str) -> None:
        self.bytes, self.name, self.at = np.frombuffer(data, np.uint8), name, 0

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is cut short or damaged: {reason}. Copy or download it again.")

    def array(self, kind: str, shape: tuple[int, ...], part: str) -> np.ndarray:
        size = np.dtype(kind).itemsize * shape[0] * (shape[1] if len(shape) > 1 else 1)
        if min(shape) < 0 or size > len(self.bytes) - self.at or max(shape) > 2**40:
            raise self.damaged(f"it ends inside {part}")
        self.at += size
        return self.bytes[self.at - size : self.at].view(kind).reshape(shape)

    def unpack(self, layout: str, part: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.array("u1", (struct.calcsize(layout),), part).tobytes())


def is_fasttext(path: StrPath) -> bool:
    with open_bytes(path) as stream:
        head = stream.read(struct.calcsize(SETTINGS))
    if head.startswith(MAGIC):
        return True
    # The old layout starts with the settings, whose small numbers no text has.
    return len(head) >= struct.calcsize(SETTINGS) and Settings(*struct.unpack_from(SETTINGS, head)).is_plausible()


def read_fasttext(path: StrPath) -> FastTextFile:
    """Unless the file is compressed, its matrices are mapped and not read."""
    with open_bytes(path) as stream:
        is_plain = os.path.isfile(path) and stream.seekable()
        file = _Cursor(
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if is_plain else stream.read(), display_name(path)
        )
    is_versioned, settings = _settings(file)
    size, count, label_count, _ = file.unpack("<3iq", "the vocabulary")
    if count < 1 or label_count < 0 or size != count + label_count or size * _ENTRY_TAIL > len(file.bytes):
        raise file.damaged("its counts of words and labels don't add up")
    pruned = file.unpack("<q", "the vocabulary")[0] if is_versioned else -1
    letters, offsets, tails, length = _entries(frozen(file.bytes[file.at :]), size)
    file.array("u1", (length,), "the vocabulary")
    if (tails[:, -1] != (np.arange(size) >= count)).any():
        raise file.damaged("an entry of its vocabulary is of the wrong kind")
    labels = [letters[start:end].tobytes() for start, end in zip(offsets[count:], offsets[count + 1 :], strict=False)]
    label_counts = np.ascontiguousarray(tails[count:, 1:-1]).view("<i8").ravel().tolist()
    kept = file.array("<i4", (pruned, 2), "the vocabulary").copy() if pruned >= 0 else None

    is_quantised = is_versioned and file.unpack("<?", "the input matrix")[0]
    inputs = _matrix(file, is_quantised, "the input matrix")
    outputs = _matrix(
        file, is_versioned and file.unpack("<?", "the output matrix")[0] and is_quantised, "the output matrix"
    )
    fits = inputs.shape == (count + (settings.buckets if kept is None else pruned), settings.dimension)
    if not fits or outputs.shape != (label_count if settings.model == SUPERVISED else count, settings.dimension):
        raise file.damaged("its matrices don't fit its vocabulary and settings")
    if kept is not None and settings.buckets > MOST_BUCKETS:
        raise file.damaged("it has an impossible number of buckets")
    if kept is not None and not ((kept >= 0) & (kept < [settings.buckets, pruned])).all():
        raise file.damaged("its pruned n-grams don't fit its matrix")
    words = Texts(frozen(letters), offsets[: count + 1])
    return FastTextFile(settings, is_versioned, words, labels, label_counts, kept, inputs, outputs)


def _settings(file: _Cursor) -> tuple[bool, Settings]:
    """Whether the file has a version, and its settings."""
    version = file.unpack("<4xi", "the header")[0] if file.bytes[:4].tobytes() == MAGIC else None
    if version not in (None, 11, 12):
        raise DataError(f"{file.name} is a fastText model of version {version}, but only 11 and 12 can be read.")
    settings = Settings(*file.unpack(SETTINGS, "the header"))
    if not settings.is_plausible():
        raise file.damaged("its settings are impossible")
    if max(settings.longest, abs(settings.shortest), settings.word_ngrams) > LONGEST_NGRAM:
        raise DataError(f"{file.name} has n-grams longer than the limit of {LONGEST_NGRAM}, or is damaged.")
    if settings.model == SUPERVISED and version != 12:
        settings = settings._replace(longest=0)  # older classifiers store subword lengths that they never used
    return version is not None, settings


@kernel
def _entries(data: np.ndarray, count: int) -> Any:
    """Their spellings and offsets; what follows each (a zero, a count and a kind); and the bytes that they take."""
    offsets, tails, at = np.zeros(count + 1, np.int64), np.zeros((count, _ENTRY_TAIL), np.uint8), 0
    for entry in range(count):
        while at < len(data) and data[at]:
            at += 1
        offsets[entry + 1] = at - entry * _ENTRY_TAIL
        at += _ENTRY_TAIL
    letters = np.empty(offsets[-1] * (at <= len(data)), np.uint8)
    for entry in range(count * (at <= len(data))):
        for place in range(offsets[entry], offsets[entry + 1]):
            letters[place] = data[place + entry * _ENTRY_TAIL]
        for place in range(_ENTRY_TAIL):
            tails[entry, place] = data[offsets[entry + 1] + entry * _ENTRY_TAIL + place]
    return letters, offsets, tails, at


def _matrix(file: _Cursor, is_quantised: bool, part: str) -> Any:
    if not is_quantised:
        return file.array("<f4", file.unpack("<2q", part), part)
    has_lengths, rows, columns, size = file.unpack("<?2qi", part)
    matrix = _quantised(file, file.array("u1", (size,), part), rows, columns, part)
    return (
        matrix._replace(lengths=_quantised(file, file.array("u1", (rows,), part), rows, 1, part))
        if has_lengths
        else matrix
    )


def _quantised(file: _Cursor, codes: np.ndarray, rows: int, columns: int, part: str) -> Quantised:
    width, pieces, size, last = file.unpack("<4i", part)
    if min(pieces, size, last) < 1 or not width == columns == (pieces - 1) * size + last or len(codes) != rows * pieces:
        raise file.damaged(f"the codes of {part} don't fit it")
    centroids = [file.array("<f4", (_CENTROIDS, size if piece < pieces - 1 else last), part) for piece in range(pieces)]
    return Quantised(codes.reshape(rows, pieces), centroids, None, (rows, columns))
