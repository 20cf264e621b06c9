"""A batch of texts, and arrays that move to disk when they grow large."""

import io
import itertools
import mmap
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from textwren.errors import DataError

SEPARATOR = "\x1f"
"""Stands between a row's text columns. It is ASCII's unit separator, which the tokenizer reads as a space."""
MAX_TEXT_BYTES = 100_000_000
SPILL_BYTES = 64 << 20
_BYTE, _INT64 = np.dtype(np.uint8), np.dtype(np.int64)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles read-only and writable arrays apart, and mapped ones are read-only."""
    view = array.view()
    view.flags.writeable = False
    return view


class Spool:
    """An array that is written once, piece by piece. Past `SPILL_BYTES` it lives in a temporary file."""

    def __init__(self, dtype: Any, limit: int | None = None) -> None:
        self._dtype, self._limit = dtype, limit or SPILL_BYTES
        self._file: IO[bytes] = io.BytesIO()

    def append(self, values: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).data)
        if isinstance(held := self._file, io.BytesIO) and held.tell() > self._limit:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - `array` closes it
            self._file.write(held.getbuffer())

    def array(self) -> np.ndarray:
        with self._file as file:
            if isinstance(file, io.BytesIO):
                return np.frombuffer(file.getvalue(), self._dtype)
            file.flush()
            return np.asarray(np.memmap(file, self._dtype, "r"))


def release(array: np.ndarray) -> None:
    """If an array is mapped from a file, stop counting the pages that have been read as this process's memory."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def cuts(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Runs of rows that each span about `size`, given the rows' running totals."""
    inner = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    return list(itertools.pairwise(sorted({0, *inner.tolist(), len(offsets) - 1})))


def offsets_of(lengths: Any) -> np.ndarray:
    """Running totals that start at zero."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The indexes `start, start + 1, ...` of every run, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


class Texts:
    """Texts as one UTF-8 buffer: text `i` is `buffer[offsets[i]:offsets[i + 1]]`."""

    __slots__ = ("buffer", "offsets")

    def __init__(self, buffer: np.ndarray, offsets: np.ndarray) -> None:
        self.buffer = buffer
        self.offsets = offsets

    @classmethod
    def pack(cls, texts: Sequence[Any]) -> "Texts":
        """From Python strings. A missing value is an empty text."""
        try:
            encoded = list(map(str.encode, texts))
        except (TypeError, UnicodeEncodeError):
            encoded = [as_text(text).encode("utf-8", "surrogatepass") for text in texts]
        buffer = b"".join(encoded)
        if len(buffer) > MAX_TEXT_BYTES and (longest := max(map(len, encoded))) > MAX_TEXT_BYTES:
            raise DataError(f"A text has {longest:,} bytes, and the limit is {MAX_TEXT_BYTES:,}. Split it into parts.")
        return cls(np.frombuffer(buffer, np.uint8), offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded))))

    @classmethod
    def one(cls, text: str) -> "Texts":
        """The same for one string, in a fraction of the time."""
        buffer = text.encode("utf-8", "surrogatepass")
        if len(buffer) > MAX_TEXT_BYTES:
            return cls.pack([text])
        offsets = np.zeros(2, _INT64)
        offsets[1] = len(buffer)
        return cls(np.frombuffer(buffer, _BYTE), offsets)

    @classmethod
    def checked(cls, letters: np.ndarray, offsets: np.ndarray) -> "Texts":
        """From a saved model's arrays."""
        fits = letters.dtype == np.uint8 and offsets.dtype == np.int64 and letters.ndim == offsets.ndim == 1
        if not (fits and len(offsets) and (np.diff(offsets, prepend=0, append=len(letters)) >= 0).all()):
            raise ValueError("its vocabulary points outside its letters")
        str(letters.data, "utf-8", "surrogatepass")  # so that spelling a word can't fail later
        if (letters[offsets[offsets < len(letters)]] >> 6 == 2).any():
            raise ValueError("its vocabulary is impossible")
        return cls(frozen(letters), offsets.copy())

    @classmethod
    def join(cls, batches: Iterable["Texts"]) -> "Texts":
        """Many batches as one, on disk if it is large."""
        spool, lengths = Spool(np.uint8), [np.zeros(0, np.int64)]
        for batch in batches:
            for part in batch.chunks(16 << 20):
                spool.append(part.buffer[part.offsets[0] : part.offsets[-1]])
            lengths.append(np.diff(batch.offsets))
        return cls(spool.array(), offsets_of(np.concatenate(lengths)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[str]:
        return (self.decode(start, end) for start, end in itertools.pairwise(self.offsets.tolist()))

    def __getitem__(self, rows: slice | np.ndarray) -> "Texts":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            return Texts(self.buffer, self.offsets[start : stop + 1])
        return self.cut(self.offsets[rows], self.offsets[rows + 1])

    @property
    def size(self) -> int:
        """The number of bytes."""
        return int(self.offsets[-1] - self.offsets[0])

    def decode(self, start: int, end: int) -> str:
        return str(self.buffer[start:end].data, "utf-8", "surrogatepass")

    def cut(self, starts: np.ndarray, ends: np.ndarray) -> "Texts":
        """Pieces of the buffer as texts of their own."""
        offsets = offsets_of(ends - starts)
        if (
            offsets[-1] < 24 * len(starts) > 1000
        ):  # for many words, an index to each byte is quicker than a slice of each
            return Texts(frozen(self.buffer[ranges(starts, ends - starts)]), offsets)
        view = self.buffer.data
        joined = b"".join([view[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)])
        return Texts(np.frombuffer(joined, np.uint8), offsets)

    def chunks(self, size: int) -> list["Texts"]:
        """Runs of texts with about `size` bytes each."""
        return [self[start:stop] for start, stop in cuts(self.offsets, size)]


def is_missing(value: Any) -> bool:
    """None, NaN or one of pandas' marks."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if np.ndim(value) == 0 and is_missing(value):
        return ""
    raise DataError(f"Texts must be strings, but one is of type {type(value).__name__}: {value!r:.60}")


class Rows(NamedTuple):
    """A sparse matrix by rows, in the types that kernels are compiled for."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def build(cls, offsets: Any, columns: Any, values: Any) -> "Rows":
        unsigned = np.ascontiguousarray(columns, np.int32).view(np.uint32)  # so kernels don't test for wrap-around
        offsets, values = np.asarray(offsets, np.int64), np.ascontiguousarray(values, np.float32)
        return cls(frozen(offsets), frozen(unsigned), frozen(values))

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        """From a SciPy CSR matrix."""
        return cls.build(matrix.indptr, matrix.indices, matrix.data)

    def matrix(self, width: int) -> Any:
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.values, self.columns.view(np.int32), offsets), (len(offsets) - 1, width))

    def checked_matrix(self, height: int, width: int) -> Any:
        """For rows from a file: SciPy checks no bounds either."""
        matrix = self.matrix(width).copy()
        matrix.check_format()
        if matrix.shape[0] != height:
            raise ValueError("a matrix has the wrong number of rows")
        return matrix
