"""The normalisation that datatrove applies before it scores a document with a CCNet model.

Small letters; each number, with one decimal part, becomes 0; accents go; the ends are stripped; some punctuation is
respelled; and control characters go, so that a line break joins the words on either side of it.
"""

import functools
import itertools
import unicodedata

import numpy as np

from textwren.data import frozen
from textwren.kernel.compile import helper, kernel
from textwren.text.characters import CODE_POINTS

_DIGIT, _DECIMAL_SIGN, _ACCENT, _SPACE, _CONTROL = 1, 2, 4, 8, 16
_SPELLING_SHIFT, _LONGEST = 8, 3
_RESPELLED = {
    '"': "«»“”„《》「」", "'": "´’", "-": "–━►", ",": "、，", ":": "∶：", ".": "。", ";": "；", "!": "！", "?": "？",
    "(": "（", ")": "）", "<": "\u3008", ">": "\u3009", "[": "【", "]": "】", "%": "％", "~": "～",
    " - ": "—", ". ": "．", "...": "…",
}  # fmt: skip


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """Each character's flags with the row of its new spelling, and those rows. Unicode is Python's, as in datatrove."""
    flags, kinds = np.zeros(CODE_POINTS, np.uint16), {"Nd": _DIGIT, "Mn": _ACCENT, "Cc": _CONTROL}
    for plane in (range(0x20000), range(0xE0000, 0xE1000)):  # the others hold ideographs and private characters
        categories = map(unicodedata.category, map(chr, plane))
        flags[plane.start : plane.stop] = list(map(kinds.get, categories, itertools.repeat(0)))
    flags[[point for point in range(0x3001) if chr(point).isspace()]] |= _SPACE
    flags[list(map(ord, ".,\u060c\u066b\u2396\u2397\u2398"))] |= _DECIMAL_SIGN
    spellings = np.zeros((len(_RESPELLED) + 1, _LONGEST), np.uint32)
    for row, (spelling, characters) in enumerate(_RESPELLED.items(), 1):
        spellings[row, : len(spelling)] = list(map(ord, spelling))
        flags[list(map(ord, characters))] |= row << _SPELLING_SHIFT
    return frozen(flags), frozen(spellings)


@helper
def _after_digits(points: np.ndarray, at: int, flags: np.ndarray) -> int:
    while at < len(points) and flags[points[at]] & _DIGIT:
        at += 1
    return at


@kernel
def _rewrite(points: np.ndarray, flags: np.ndarray, spellings: np.ndarray) -> np.ndarray:
    at, end = 0, len(points)
    while at < end and flags[points[at]] & (_SPACE | _ACCENT):
        at += 1
    while at < end and flags[points[end - 1]] & (_SPACE | _ACCENT):
        end -= 1
    out, size = np.empty(_LONGEST * len(points), np.uint32), 0
    while at < end:
        point = points[np.uint64(at)]
        flag, at = flags[point], at + 1
        if flag & _DIGIT:
            point, at = np.uint32(ord("0")), _after_digits(points, at, flags)
            if at + 1 < end and flags[points[at]] & _DECIMAL_SIGN and flags[points[at + 1]] & _DIGIT:
                at = _after_digits(points, at + 1, flags)
        if flag >> _SPELLING_SHIFT:
            for letter in spellings[flag >> _SPELLING_SHIFT]:
                out[size], size = letter, size + (letter > 0)
        else:
            out[np.uint64(size)], size = point, size + (flag & (_ACCENT | _CONTROL) == 0)
    return out[:size]


def like_datatrove(text: str) -> str:
    encoded = unicodedata.normalize("NFD", text.lower()).encode("utf-32-le", "surrogatepass")
    return str(_rewrite(np.frombuffer(encoded, np.uint32), *_tables()).data, "utf-32-le", "surrogatepass")
