"""Word-vector files: word2vec's text and binary, GloVe, and fastText's `.vec`, told apart by content."""

import codecs
import io
import re
from itertools import chain, islice, takewhile
from statistics import mode

import numpy as np

from textwren.errors import DataError
from textwren.formats.streams import (
    BLOCK_BYTES,
    Rewound,
    StrPath,
    check_encoding,
    display_name,
    line_blocks,
    open_bytes,
)

# Not str.split's white space: a no-break space is a key, or part of one.
BLANKS = " \t\r\n"
FIELD = re.compile(r"[^ \t\r\n]+")
NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.ASCII | re.IGNORECASE)
HEADER = re.compile(r"[ \t]*(\d{1,18})[ \t]+(\d{1,18})\s*", re.ASCII)
SAMPLE_LINES = 20


def read_vectors(path: StrPath, encoding: str = "utf-8") -> tuple[list[str], np.ndarray]:
    """The keys in the file's order, and a float32 matrix with a row for each. A repeated key is returned each time."""
    check_encoding(encoding)
    name = display_name(path)
    with open_bytes(path) as opened:
        head = opened.read(BLOCK_BYTES)
        stream: io.BufferedReader = io.BufferedReader(Rewound(head, opened), BLOCK_BYTES)
        if not is_word2vec_binary(head):
            return read_text(stream, name, encoding)
        words, matrix = read_word2vec_binary(stream, name)
    return checked(words, matrix, name, encoding)


def checked(words: list[bytes], matrix: np.ndarray, name: str, encoding: str) -> tuple[list[str], np.ndarray]:
    # These programs cut long words in the middle of a character. Escapes keep such keys distinct.
    keys = [word.decode(encoding, "surrogateescape") for word in words]
    finite = np.isfinite(matrix.sum(axis=1, dtype=np.float64))
    if not finite.all():
        row = int(finite.argmin())
        raise DataError(
            f"{name}, vector {row + 1} ({keys[row]!r}): a value is NaN or infinite. Train or copy it again."
        )
    return keys, matrix


def is_vectors(path: StrPath) -> bool:
    """Whether a file starts like one of vectors, and not like some other text that was named by mistake."""
    with open_bytes(path) as stream:
        head = stream.read(1 << 17)
    lines = head.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"").decode("latin-1").lstrip("\xff\xfe \r\n")
    first = re.split("[\r\n]", lines, maxsplit=1)[0]
    return bool(HEADER.fullmatch(first)) or count_numbers(FIELD.findall(first)) >= 2


def is_word2vec_binary(head: bytes) -> bool:
    """Text and binary share their header, so the first vector decides."""
    first, _, rest = head.partition(b"\n")
    header = HEADER.fullmatch(first.decode("latin-1"))
    if not header:
        return False
    line = rest.lstrip(b"\r\n").partition(b"\n")[0].decode("latin-1")
    if count_numbers(FIELD.findall(line)) >= min(int(header[2]), 2):
        return False
    return re.search(rb"[^\t\r\n -~]", rest.partition(b" ")[2][:4096]) is not None


def read_word2vec_binary(stream: io.BufferedReader, name: str) -> tuple[list[bytes], np.ndarray]:
    """Memory grows with the bytes that arrive, never with a size that the file claims."""

    def damaged(reason: str) -> DataError:
        return DataError(f"{name} is cut short or damaged: {reason}. Copy or download it again.")

    count, dimension = map(int, stream.readline().split())
    if not count or not dimension:
        raise damaged("its header promises no vectors")
    words, values, data, at = [], bytearray(), b"", 0
    for number in range(1, count + 1):
        while (space := data.find(b" ", at)) < 0 or len(data) <= space + 4 * dimension:
            if not (more := stream.read(max(BLOCK_BYTES, len(data) - at))):
                raise damaged(f"it ends inside vector {number} of {count}")
            data, at = data[at:] + more, 0
        words.append(data[at:space].lstrip(b"\n"))  # some writers end each vector with a line break
        at = space + 1 + 4 * dimension
        values += data[space + 1 : at]
    if (data[at:] + stream.read(BLOCK_BYTES)).strip():
        raise damaged(f"it goes on after the {count} vectors that its header promises")
    return words, np.frombuffer(values, "<f4").reshape(count, dimension)


def read_text(stream: io.BufferedReader, name: str, encoding: str) -> tuple[list[str], np.ndarray]:
    blocks = line_blocks(stream, name, encoding)
    start: list[str] = []
    while len(start) < SAMPLE_LINES and (block := next(blocks, None)):
        start += block
    filled = [index for index, line in enumerate(start) if line.strip(BLANKS)]
    if not filled:
        raise DataError(f"{name} holds no vectors. Give a word2vec, GloVe or fastText file.")
    header = HEADER.fullmatch(start[filled[0]])
    if header:
        done, dimension = filled[0] + 1, int(header[2])
    else:
        # Several lines vote, so that an odd first one is the one that is blamed.
        done, dimension = 0, mode(count_numbers(FIELD.findall(start[index])) for index in filled[:SAMPLE_LINES])
    if not dimension:
        raise DataError(
            f"{name}, line {filled[0] + 1}: this isn't a key followed by numbers, with spaces between them. "
            "Give a word2vec, GloVe or fastText file."
        )

    keys: list[str] = []
    values = bytearray()  # grows in place, where joining blocks at the end would need twice the memory
    for lines in chain([start[done:]], blocks):
        found, numbers = parse_plain_lines(lines, dimension) or parse_lines(lines, dimension, name, done + 1)
        keys += found
        values += numbers
        done += len(lines)
    if header and len(keys) != int(header[1]):
        raise DataError(
            f"{name}, line {done}: the file ends after {len(keys)} vectors, but its header promises {header[1]}. "
            "If it is cut short, copy or download it again. If it was edited, correct the header."
        )
    if not keys:
        raise DataError(f"{name} holds no vectors. Give a word2vec, GloVe or fastText file.")
    return keys, np.frombuffer(values, np.float32).reshape(len(keys), dimension)


def parse_plain_lines(lines: list[str], dimension: int) -> tuple[list[str], bytes] | None:
    """The fast way, for a block in which every line is one word and finite numbers. None for any other block."""
    import pyarrow as pa
    from pyarrow import csv

    pairs = [line.rstrip(BLANKS).replace("\t", " ").partition(" ") for line in lines]
    if not pairs or not all(key and numbers for key, _, numbers in pairs) or pairs[0][2].count(" ") != dimension - 1:
        return None
    text = "\n".join(numbers for _, _, numbers in pairs).encode(errors="replace")
    columns = dict.fromkeys(map(str, range(dimension)), pa.float32())
    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=list(columns), use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter=" ", quote_char=False),
            csv.ConvertOptions(column_types=columns, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    matrix = np.concatenate([batch.to_tensor().to_numpy() for batch in table.to_batches()])
    return ([key for key, _, _ in pairs], matrix.tobytes()) if np.isfinite(matrix).all() else None


def parse_lines(lines: list[str], dimension: int, name: str, first_line: int) -> tuple[list[str], bytes]:
    keys, rows = [], []
    for number, line in enumerate(lines, first_line):
        if line.strip(BLANKS):
            key, row = parse_line(line, dimension, f"{name}, line {number}")
            keys.append(key)
            rows.append(row.tobytes())
    return keys, b"".join(rows)


def parse_line(line: str, dimension: int, where: str) -> tuple[str, np.ndarray]:
    """The last `dimension` fields are the vector, and all before them is the key."""
    fields = FIELD.findall(line)
    count, numbers = count_numbers(fields), fields[-dimension:]
    if count < dimension < len(fields):
        raise DataError(f"{where}: {fields[-count - 1][:40]!r} stands where a number is expected. Correct the line.")
    # In `apollo 11 0.5 0.25` the 11 is written unlike the values, so it belongs to the key.
    numbered_key = all(map(str.isdigit, fields[-count:-dimension])) and not any(map(str.isdigit, numbers))
    if count < dimension or (count > dimension and not numbered_key):
        raise DataError(f"{where}: the vector has {count} values, where {dimension} are expected. Correct the line.")
    with np.errstate(over="ignore"):
        row = np.array(numbers, np.float32)
    if not np.isfinite(row).all():
        value = numbers[np.isfinite(row).argmin()]
        raise DataError(f"{where}: {value[:40]} isn't a finite 32-bit number. Correct or remove the line.")
    words = list(islice(FIELD.finditer(line), len(fields) - dimension))
    return line[words[0].start() : words[-1].end()], row


def count_numbers(fields: list[str]) -> int:
    """How many numbers end a line. The first field is a key, whatever it looks like."""
    return len(list(takewhile(NUMBER.fullmatch, fields[:0:-1])))
