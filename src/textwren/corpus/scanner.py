"""From a block of lines to a batch of texts, with no Python object for a row.

The scanner vouches only for lines that are plainly right. It marks the rest as doubted, for a real parser to judge.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from textwren.data import Texts, frozen, offsets_of
from textwren.kernel.compile import helper, intrinsic, kernel

FOUND, ABSENT, BLANK, DOUBTED = range(4)
"""What a line is: sound and with the field, sound and without it, empty, or anything else."""
_WIDTH, _DEEPEST, _LONGEST_NUMBER = 32, 60, 100
_LF, _CR, _QUOTE, _BACKSLASH, _COMMA, _COLON, _BRACE, _BRACKET, _MINUS, _PLUS, _POINT, _ZERO = b'\n\r"\\,:{[-+.0'
_SMALL_A, _SMALL_E, _SMALL_U = b"aeu"
_TRUE, _FALSE, _NULL, _BOM = (np.frombuffer(word, np.uint8) for word in (b"true", b"false", b"null", b"\xef\xbb\xbf"))
_ESCAPES = np.zeros(256, np.uint8)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')


@intrinsic
def _move(typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """Copy `_WIDTH` bytes, and count those before the first quote, backslash, control or non-ASCII byte."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), _WIDTH)

        def address(which: int) -> Any:
            array = context.make_array(signature.args[which])(context, builder, arguments[which])
            return builder.bitcast(builder.gep(array.data, [arguments[which + 1]]), vector.as_pointer())

        values = builder.load(address(0), align=1)
        builder.store(values, address(2), align=1)
        special = builder.icmp_signed("<", values, vector([32] * _WIDTH))  # bytes from 128 are negative
        for byte in (_QUOTE, _BACKSLASH):
            special = builder.or_(special, builder.icmp_signed("==", values, vector([byte] * _WIDTH)))
        first = builder.cttz(builder.bitcast(special, ir.IntType(_WIDTH)), ir.IntType(1)(0))
        return builder.zext(first, ir.IntType(64))

    return types.int64(source, types.intp, target, types.intp), build


@helper
def _at(data: np.ndarray, i: int) -> Any:
    """Past the end, every byte is a line end."""
    return np.int64(data[np.uint64(i)]) if i < len(data) else np.int64(_LF)


@helper
def _spells(data: np.ndarray, i: int, word: np.ndarray) -> bool:
    k = 0
    while k < len(word) and _at(data, i + k) == word[k]:
        k += 1
    return k == len(word)


@helper
def _skip_spaces(data: np.ndarray, i: int) -> int:
    while _at(data, i) == 32 or _at(data, i) == 9:
        i += 1
    return i


@helper
def _skip_digits(data: np.ndarray, i: int) -> int:
    """Here and below, the place after what was read, or -1 if it is wrong."""
    start = i
    while 0 <= _at(data, i) - _ZERO < 10:
        i += 1
    return i if 0 < i - start < _LONGEST_NUMBER else -1


@helper
def _skip_scalar(data: np.ndarray, i: int) -> int:
    if _at(data, i) > _SMALL_A:
        return (
            i + 4 if _spells(data, i, _TRUE) or _spells(data, i, _NULL) else i + 5 if _spells(data, i, _FALSE) else -1
        )
    i += _at(data, i) == _MINUS
    i = i + 1 if _at(data, i) == _ZERO else _skip_digits(data, i)
    if i >= 0 and _at(data, i) == _POINT:
        i = _skip_digits(data, i + 1)
    if i >= 0 and _at(data, i) | 32 == _SMALL_E:
        i = _skip_digits(data, i + 1 + (_at(data, i + 1) == _MINUS or _at(data, i + 1) == _PLUS))
    return i


@helper
def _character_size(data: np.ndarray, i: int) -> int:
    """The bytes in a UTF-8 character beyond ASCII, or 0 if there is none."""
    first, second = _at(data, i), _at(data, i + 1)
    if first < 0xC2 or first > 0xF4 or second >> 6 != 2:
        return 0
    if first < 0xE0:
        return 2
    both = first << 8 | second
    if _at(data, i + 2) >> 6 != 2 or both < 0xE0A0 or 0xEDA0 <= both <= 0xEDBF:
        return 0
    return 3 if first < 0xF0 else 4 if _at(data, i + 3) >> 6 == 2 and 0xF090 <= both <= 0xF48F else 0


@helper
def _code_unit(data: np.ndarray, i: int) -> int:
    """The number in an escape of four hexadecimal digits, or a negative one."""
    unit = 0 if _at(data, i) == _BACKSLASH and _at(data, i + 1) == _SMALL_U else -1
    for k in range(i + 2, i + 6):
        digit, letter = _at(data, k) - _ZERO, (_at(data, k) | 32) - _SMALL_A
        unit = unit << 4 | (digit if 0 <= digit < 10 else letter + 10 if 0 <= letter < 6 else -1)
    return unit


@helper
def _unescape(data: np.ndarray, i: int, out: np.ndarray, j: int) -> tuple[int, int]:
    if _ESCAPES[_at(data, i + 1)]:
        out[j] = _ESCAPES[_at(data, i + 1)]
        return i + 2, j + 1
    code = _code_unit(data, i)
    if code >> 10 == 0x36 and _code_unit(data, i + 6) >> 10 == 0x37:
        code, i = 0x10000 + ((code & 0x3FF) << 10 | _code_unit(data, i + 6) & 0x3FF), i + 6
    if code < 0 or code >> 11 == 0x1B:  # half of a surrogate pair
        return -1, j
    more = np.int64(code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[j] = code >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for k in range(1, more + 1):
        out[j + k] = 0x80 | code >> 6 * (more - k) & 0x3F
    return i + 6, j + more + 1


@helper
def _copy_text(data: np.ndarray, i: int, out: np.ndarray, j: int, is_json: bool) -> tuple[int, int]:
    """The rest of a JSON string, unescaped, or of a plain line. Since `j` never passes `i`, `out` has room."""
    while i >= 0:
        if i + _WIDTH <= len(data):
            plain = _move(data, i, out, j)
            i, j = i + plain, j + plain
            if plain == _WIDTH:
                continue
        byte = _at(data, i)
        if is_json and byte == _QUOTE:
            return i + 1, j
        if is_json and byte == _BACKSLASH:
            i, j = _unescape(data, i, out, j)
        elif is_json and byte < 32:
            break
        elif byte == _LF or byte == _CR:  # noqa: SIM109 - a tuple is slower
            return i, j
        elif byte < 128:
            out[np.uint64(j)] = byte
            i, j = i + 1, j + 1
        else:
            start, size = i, 1
            while size:
                size = _character_size(data, i)
                i += size
            for k in range(np.uint64(i - start)):
                out[np.uint64(j) + k] = data[np.uint64(start) + k]
            i, j = i if i > start else -1, j + i - start
    return -1, j


@helper
def _read_object(data: np.ndarray, i: int, name: np.ndarray, out: np.ndarray, j: int) -> tuple[int, int, int]:
    """Check a JSON object and copy one field. Bit `k` of `objects` tells an object from an array, `k` levels up."""
    depth, objects, state, is_key, is_wanted = 0, 0, ABSENT, False, False
    while True:
        i = _skip_spaces(data, i)
        byte = _at(data, i)
        if byte == _QUOTE:
            i, end = _copy_text(data, i + 1, out, j, np.bool_(True))
            if is_key and i >= 0:
                is_key, is_wanted = False, depth == 1 and end - j == len(name) and _spells(out, j, name)
                i = _skip_spaces(data, i) + 1
                if _at(data, i - 1) != _COLON or (is_wanted and state == FOUND):
                    break
                continue
            if is_wanted:
                state, j = FOUND, end
        elif is_key or is_wanted or depth == _DEEPEST:
            break
        elif byte == _BRACE or byte == _BRACKET:  # noqa: SIM109
            i = _skip_spaces(data, i + 1)
            if _at(data, i) != byte + 2:  # the closing mark
                depth, objects, is_key = depth + 1, objects << 1 | (byte == _BRACE), byte == _BRACE
                continue
            i += 1
        else:
            i = _skip_scalar(data, i)
        if i < 0:
            break
        i = _skip_spaces(data, i)
        while depth and _at(data, i) == (_BRACE if objects & 1 else _BRACKET) + 2:
            depth, objects, i = depth - 1, objects >> 1, _skip_spaces(data, i + 1)
        if not depth:
            return state, i, j
        if _at(data, i) != _COMMA:
            break
        i, is_key, is_wanted = i + 1, objects & 1 == 1, False
    return DOUBTED, -1, j


@kernel
def _scan(data: np.ndarray, name: np.ndarray, is_json: bool, out: np.ndarray) -> Any:
    most = np.uint32(1)  # narrow, so that many are counted at once
    for k in range(np.uint64(len(data))):
        most = np.uint32(most + np.uint32(data[k] <= np.uint8(_CR)))
    states, bounds, offsets = np.empty(most, np.uint8), np.zeros(most + 1, np.int64), np.zeros(most + 1, np.int64)
    line = 0
    while bounds[line] < len(data):
        start, j = bounds[line] + 3 * _spells(data, bounds[line], _BOM), offsets[line]
        state, i = BLANK, _skip_spaces(data, start)
        if not is_json:
            state, (i, j) = FOUND, _copy_text(data, start, out, j, np.bool_(False))
        elif _at(data, i) == _BRACE:
            state, i, j = _read_object(data, i, name, out, j)
        if i < 0 or (_at(data, i) != _LF and _at(data, i) != _CR):
            state, i, j = DOUBTED, start, offsets[line]
            while _at(data, i) != _LF and _at(data, i) != _CR:
                i += 1
        i += 1 + (_at(data, i) == _CR and _at(data, i + 1) == _LF)
        states[line], bounds[line + 1], offsets[line + 1] = state, min(i, len(data)), j
        line += 1
    return states[:line], bounds[: line + 1], offsets[: line + 1]


def scan(data: np.ndarray, field: str | None) -> tuple[np.ndarray, np.ndarray, Texts]:
    """Each line's state, where the lines start and end, and their texts: a field of each, or for None all of it."""
    out, name = np.empty(len(data), np.uint8), np.frombuffer((field or "").encode(errors="surrogatepass"), np.uint8)
    states, bounds, offsets = _scan(frozen(data), name, field is not None, out)
    return states, bounds, Texts(frozen(out[: offsets[-1]]), offsets)


@kernel
def _gather(source: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for piece in range(len(starts)):
        i, j, end = starts[piece], offsets[piece], offsets[piece + 1]
        while j < end and i + _WIDTH <= len(source) and j + _WIDTH <= len(out):
            _move(source, i, out, j)  # what runs over is covered by the next piece
            i, j = i + _WIDTH, j + _WIDTH
        for k in range(end - j):
            out[j + k] = source[i + k]


def take(texts: Texts, rows: np.ndarray) -> Texts:
    """`texts[rows]` for rising rows, without holding the GIL."""
    if len(rows) == len(texts):
        return texts
    starts = texts.offsets[rows]
    offsets = offsets_of(texts.offsets[rows + 1] - starts)
    out = np.empty(offsets[-1], np.uint8)
    _gather(frozen(texts.buffer), starts, offsets, out)
    return Texts(frozen(out), offsets)
