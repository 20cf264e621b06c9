"""fastText's `.bin` models: versions 11 and 12, and the older layout that has no magic number."""

import io
import struct
from typing import Any, NamedTuple

import numpy as np

from textwren.errors import DataError
from textwren.formats.streams import BLOCK_BYTES
from textwren.kernel.compile import kernel

MAGIC = struct.pack("<i", 793712314)
SETTINGS = "<12id"
SUPERVISED = 3
END_OF_LINE = b"</s>"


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
        return self.dimension > 0 and 1 <= self.loss <= 4 and 1 <= self.model <= 3 and self.buckets >= 0


class Fields:
    """Reads one field after another. Memory grows with the bytes that arrive, never with a size that a file claims."""

    def __init__(self, stream: io.BufferedReader, name: str) -> None:
        self.stream, self.name = stream, name

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is cut short or damaged: {reason}. Copy or download it again.")

    def take(self, size: int, part: str) -> bytearray:
        data = bytearray()
        while len(data) < size:
            block = self.stream.read(min(size - len(data), BLOCK_BYTES))
            if not block:
                raise self.damaged(f"it ends inside {part}")
            data += block
        return data

    def skip(self, size: int, part: str) -> None:
        for start in range(0, size, BLOCK_BYTES):
            self.take(min(size - start, BLOCK_BYTES), part)

    def unpack(self, layout: str, part: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout), part))

    def until(self, mark: bytes, part: str) -> bytes:
        """The bytes before `mark`, which is read too."""
        data = bytearray()
        while (byte := self.stream.read(1)) != mark:
            if not byte:
                raise self.damaged(f"it ends inside {part}")
            data += byte
        return bytes(data)


def is_fasttext(head: bytes) -> bool:
    if head.startswith(MAGIC):
        return True
    # The old layout starts with the settings, whose small numbers no text has.
    return len(head) >= struct.calcsize(SETTINGS) and Settings(*struct.unpack_from(SETTINGS, head)).is_plausible()


def read_word_vectors(fields: Fields) -> tuple[list[bytes], np.ndarray]:
    """The vocabulary without its labels, and for each word the mean of its own row and its subwords' rows."""
    versioned, settings = read_settings(fields)
    words = read_vocabulary(fields, versioned)
    if versioned and fields.unpack("<?", "the input matrix")[0]:
        raise DataError(
            f"{fields.name} is a quantised fastText model (.ftz), whose word vectors can't be read. "
            "Give the .bin or .vec file that it was made from."
        )
    shape = fields.unpack("<2q", "the input matrix")
    if shape != (len(words) + settings.buckets, settings.dimension):
        raise fields.damaged("its input matrix doesn't fit its vocabulary and settings")
    table = np.frombuffer(fields.take(4 * shape[0] * shape[1], "the input matrix"), "<f4").reshape(shape)

    # The output matrix isn't needed, but a file without it is a broken copy.
    rows, columns = fields.unpack("<x2q" if versioned else "<2q", "the output matrix")
    fields.skip(4 * rows * columns, "the output matrix")

    # The end-of-line word has no subwords, except in the old layout.
    marked = [b"" if versioned and word == END_OF_LINE else b"<" + word + b">" for word in words]
    offsets = np.cumsum([0, *map(len, marked)], dtype=np.int64)
    letters = np.frombuffer(b"".join(marked), np.int8)
    vectors = table[: len(words)].copy()
    if settings.buckets and settings.longest > 0:
        average_subwords(letters, offsets, settings.shortest, settings.longest, table[len(words) :], vectors)
    return words, vectors


def read_settings(fields: Fields) -> tuple[bool, Settings]:
    """Whether the file has a version, and its settings."""
    start, version = fields.take(4, "the header"), None
    if start == MAGIC:
        (version,) = fields.unpack("<i", "the header")
        if version not in (11, 12):
            raise DataError(
                f"{fields.name} is a fastText model of version {version}, but only 11 and 12 can be read. "
                "Give its .vec file instead."
            )
        start = bytearray()
    start += fields.take(struct.calcsize(SETTINGS) - len(start), "the header")
    settings = Settings(*struct.unpack(SETTINGS, start))
    if not settings.is_plausible():
        raise fields.damaged("its settings are impossible")
    if settings.model == SUPERVISED and version != 12:
        # Older classifiers store subword lengths that they never used.
        settings = settings._replace(longest=0)
    return version is not None, settings


def read_vocabulary(fields: Fields, versioned: bool) -> list[bytes]:
    part = "the vocabulary"
    size, word_count, label_count, _ = fields.unpack("<3iq", part)
    if word_count < 1 or label_count < 0 or size != word_count + label_count:
        raise fields.damaged("its counts of words and labels don't add up")
    pruned = fields.unpack("<q", part)[0] if versioned else 0
    entries = []
    for index in range(size):
        entries.append(fields.until(b"\0", part))
        _, kind = fields.unpack("<qb", part)
        if kind != (index >= word_count):
            raise fields.damaged(f"entry {index + 1} of its vocabulary is of the wrong kind")
    fields.skip(8 * pruned, part)  # only a quantised model is pruned; the others store -1
    return entries[:word_count]


@kernel
def average_subwords(
    letters: np.ndarray, offsets: np.ndarray, shortest: int, longest: int, buckets: np.ndarray, vectors: np.ndarray
) -> None:
    """Replace each word's row in `vectors` by its mean with the rows in `buckets` of its character n-grams."""
    for word in range(len(vectors)):
        first, last, count = offsets[word], offsets[word + 1], 1
        for start in range(first, last):
            if letters[start] & 0xC0 == 0x80:  # inside a UTF-8 character
                continue
            code, length = 2166136261, 0
            for at in range(start, last):
                # FNV-1a, but on signed bytes, as fastText has it.
                code = ((code ^ letters[at]) * 16777619) & 0xFFFFFFFF
                if at + 1 < last and letters[at + 1] & 0xC0 == 0x80:
                    continue
                length += 1
                lone_bracket = length == 1 and (start == first or at + 1 == last)
                if length >= shortest and not lone_bracket:
                    row = code % len(buckets)
                    for column in range(vectors.shape[1]):
                        vectors[word, column] += buckets[row, column]
                    count += 1
                if length == longest:
                    break
        for column in range(vectors.shape[1]):
            vectors[word, column] /= count
