"""KenLM's probing binary, format version 5.

After the header come a hash table from words' hashes to their numbers, each word's score and back-off, a hash table for
each higher order, and perhaps the words' spellings. A table's size follows from its count and the multiplier.
"""

import mmap
import struct
from typing import NamedTuple

import numpy as np

from textwren.errors import ModelFileError
from textwren.formats.streams import StrPath, open_bytes

_OPENING = b"mmap lm http://kheafield.com/code "
# The known numbers after the version show the byte order and the sizes of types.
_VERSION = _OPENING + b"format version 5\n"
_START = struct.pack("<56s3f3IQ", _VERSION, 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
_SETTINGS = struct.Struct("<B3xfI?3xI")
_VARIANTS = {
    1: "probing binary with rest costs (build_binary -r)",
    2: "trie binary",
    3: "quantised trie binary (build_binary -q)",
    4: "trie binary with compressed pointers (build_binary -a)",
    5: "quantised trie binary with compressed pointers (build_binary -q -a)",
}
_REMEDY = "Give the ARPA file that it was built from, or run: build_binary probing model.arpa model.binary"
_WORD = np.dtype([("hash", "<u8"), ("number", "<u4")])


class KenlmFile(NamedTuple):
    """All in the file's own word numbers, of which 0 is the unknown word."""

    counts: list[int]
    hashes: np.ndarray
    """Each word's. The unknown word has none."""
    unigrams: np.ndarray
    """Each word's score and back-off. The sign of every score in the file is a flag, and not part of the number."""
    entries: np.ndarray
    """The tables as 32-bit numbers. An entry is two for the key, the score, and below the top order the back-off."""
    regions: np.ndarray
    """Each table's start in `entries`, and its slots."""
    spellings: bytes | None
    """Each ends in a zero byte."""


def is_kenlm(path: StrPath) -> bool:
    with open_bytes(path) as stream:
        return stream.read(len(_OPENING)) == _OPENING


def broken(path: StrPath, cause: object) -> ModelFileError:
    return ModelFileError(f"{path} is cut short or damaged: {cause}. Copy or download it again.")


def _header(data: mmap.mmap, path: StrPath) -> tuple[list[int], float, bool, int]:
    """The counts, the multiplier, whether the file has spellings, and the header's size."""
    head = data[:4096]
    if not head.startswith(_OPENING):
        raise ModelFileError(f"{path} is a compressed KenLM binary. It is queried in place, so unpack it first.")
    if head.startswith(_OPENING + b"incomplete"):
        raise ModelFileError(f"{path} is a KenLM binary that build_binary never finished. Build it again.")
    if not _START.startswith(head[: len(_START)]):
        raise ModelFileError(f"{path} is a KenLM binary of another format version or byte order. {_REMEDY}")
    try:
        order, multiplier, variant, is_spelled, version = _SETTINGS.unpack_from(head, len(_START))
        counts = list(struct.unpack_from(f"<{order}Q", head, len(_START) + _SETTINGS.size))
    except struct.error:
        raise broken(path, "it ends inside its header") from None
    if variant in _VARIANTS:
        raise ModelFileError(f"{path} is a KenLM {_VARIANTS[variant]}, and only plain probing is read. {_REMEDY}")
    if variant or version or order < 2 or not 1 <= multiplier < 1e9:
        raise broken(path, "its header is impossible")
    return counts, multiplier, is_spelled, (len(_START) + _SETTINGS.size + 8 * order + 7) // 8 * 8


def read_kenlm(path: StrPath) -> KenlmFile:
    """The n-grams are mapped, not read."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    counts, multiplier, is_spelled, start = _header(data, path)
    # The product must be rounded to 32 bits, as it was when the file was made.
    slots = [max(count + 1, int(np.float32(multiplier) * np.float32(count))) for count in counts]
    widths = [*(4 * size for size in slots[1:-1]), 3 * slots[-1]]
    first_unigram = start + 8 + _WORD.itemsize * slots[0]
    first_entry = first_unigram + 8 * (counts[0] + 1)
    end = first_entry + 4 * sum(widths)
    if end > len(data):
        raise broken(path, f"its tables need {end:,} bytes, and it has {len(data):,}")
    if max(slots) >= 2**32:
        raise ModelFileError(f"{path} has a table of {max(slots):,} slots, and the limit is {2**32 - 1:,}.")
    if data[end : end + 6] != b"<unk>\0" * is_spelled:
        raise broken(path, "its tables don't end where its header says")
    size = struct.unpack_from("<4xI", data, start)[0]
    words = np.frombuffer(data, _WORD, slots[0], start + 8)
    words = words[words["hash"] != 0]
    if not size == len(words) + 1 <= counts[0] + 1 or (words["number"] >= size).any():
        raise broken(path, "its vocabulary doesn't fit its header")
    hashes = np.zeros(size, np.uint64)
    hashes[words["number"]] = words["hash"]
    spellings = data[end:] if is_spelled else None
    if not hashes[1:].all() or (spellings and spellings.count(0) != size):
        raise broken(path, "some of its words are missing")
    return KenlmFile(
        counts,
        hashes,
        np.frombuffer(data, "<f4", 2 * size, first_unigram).reshape(size, 2),
        np.frombuffer(data, "<u4", sum(widths), first_entry),
        np.stack([np.cumsum([0, *widths[:-1]]), slots[1:]], axis=1, dtype=np.int64),
        spellings,
    )
