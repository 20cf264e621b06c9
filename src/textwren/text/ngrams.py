"""From a text to its word and character n-grams: the same code for training and for prediction."""

import math
from typing import Any

import numpy as np

from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.characters import VALUE_BITS
from textwren.text.tokenizer import multiplier, read_character, split
from textwren.text.vocabulary import KEY_MARK, find

# A recipe is an array of settings, since each argument of a kernel costs time on every call.
WORD_ORDER, CHAR_MIN, CHAR_MAX, WEIGHTING, SCALING = range(5)
PRESENCE, COUNTS, TFIDF = range(3)
UNSCALED, UNIT_LENGTH, AVERAGE = range(3)

ORDER_BITS = np.uint64(7)
"""The low bits of a key say how many words it spans: 0 for a character n-gram."""
_BEGIN, _END = np.uint64(0x3C6EF372FE94F800), np.uint64(0xA54FF53A5F1D3600)
_JOIN = np.uint64(0xD6E8FEB86659FD93)
_SUBLINEAR = np.array([0] + [1 + math.log(count) for count in range(1, 256)], np.float32)


@helper
def _key(value: np.uint64, order: int) -> np.uint64:
    return mix(value) & ~ORDER_BITS | np.uint64(order) | KEY_MARK


@helper
def length_scale(squares: Any, recipe: np.ndarray) -> Any:
    """What a text's features are multiplied by, given its squared length. `py_func` takes an array of them."""
    squares = squares + (squares == 0)
    if recipe[SCALING] == UNIT_LENGTH:
        return 1 / squares**0.5
    return 1 / squares if recipe[SCALING] == AVERAGE else squares / squares


@helper
def room_for(size: int, tokens: int, recipe: np.ndarray) -> int:
    """The most features that texts of so many bytes and tokens can have."""
    char_orders = recipe[CHAR_MAX] - recipe[CHAR_MIN] + 1 if recipe[CHAR_MAX] else 0
    return (tokens + 2) * recipe[WORD_ORDER] + (size + 2 * tokens) * char_orders + 2


@kernel
def workspace(offsets: np.ndarray, recipe: np.ndarray) -> tuple[Any, Any]:
    """Scratch arrays for `describe`, and the arrays that it fills, large enough for the longest of some texts."""
    size = 0
    for text in range(len(offsets) - 1):
        size = max(size, offsets[text + 1] - offsets[text])
    room = room_for(size, size, recipe)
    longs = np.empty(4 * (size + 3) + room, np.uint64)
    shorts = np.empty(2 * room + 8 * (size + 2) * recipe[WORD_ORDER], np.uint32)
    step = size + 3
    starts, ends = longs[2 * step : 3 * step].view(np.int64), longs[3 * step : 4 * step].view(np.int64)
    scratch = longs[:step], longs[step : 2 * step], starts, ends, shorts[2 * room :]
    return scratch, (longs[4 * step :], shorts[:room], np.empty(room, np.float32), shorts[room : 2 * room])


@helper
def _count_words(tokens: int, order: int, scratch: Any, found: Any) -> int:
    """Count the distinct word n-grams, single words first. Longer ones also see the text's two edges."""
    hashes, rolling, _, _, seen = scratch
    keys, counts, _, places = found
    size = 16
    while size < 4 * (tokens + 2) * order:
        size *= 2
    for i in range(size):
        seen[i] = 0
    hashes[0], hashes[tokens + 1] = _BEGIN, _END
    mask, free = np.uint64(size - 1), np.uint64(1)
    keys[0] = 0
    for n in range(1, order + 1):
        for i in range(tokens + 3 - n):
            rolling[i] = hashes[np.uint64(i + n - 1)] + (rolling[i] * _JOIN if n > 1 else np.uint64(0))
        for i in range(np.int64(n == 1), tokens + 1 if n == 1 else tokens + 3 - n):
            key = _key(rolling[np.uint64(i)], n)
            at = key >> np.uint64(3) & mask
            while min(keys[seen[at]], keys[seen[at]] ^ key):  # one test for "in use, and by another key"
                at = at + np.uint64(1) & mask
            # Whether a key is new can't be predicted, so both cases run the same instructions.
            is_new = np.uint64(seen[at] == 0)
            entry = np.uint64(seen[at]) + is_new * free
            counts[free], places[free] = 0, i
            seen[at], keys[entry] = entry, key
            counts[entry] += np.uint32(1)
            free += is_new
    return np.int64(free)


@helper
def _spell(buffer: np.ndarray, position: int, end: int, table: np.ndarray, prefixes: np.ndarray) -> int:
    """Hash every prefix of a word between its edge marks, and return the number of characters."""
    prefixes[0], prefixes[1] = 0, _BEGIN
    length = 1
    while position < end:
        point, position = read_character(buffer, position)
        entry = table[point]
        is_letter = multiplier(entry) != np.uint64(1)
        prefixes[length + is_letter] = (prefixes[length] * STEP if is_letter else prefixes[length]) + (
            entry & VALUE_BITS
        )
        length += is_letter
    prefixes[length + 1] = prefixes[length] * STEP + _END
    return length + 1


@helper
def describe(
    buffer: np.ndarray, start: int, end: int, table: Any, recipe: Any, slots: np.ndarray, scratch: Any, found: Any
) -> int:
    """Put one text's features in `found`, from index 1 up to the number returned.

    Each has a key, a row, a value before any IDF, and the number of its first token. Only unknown words are broken
    into character n-grams here: a known word's row already holds the sum of them.
    """
    hashes, prefixes, starts, ends, _ = scratch
    keys, rows, values, places = found
    tokens = split(buffer, start, end, table, hashes[1:], starts[1:], ends[1:])
    if not tokens:
        return 1
    starts[0], ends[tokens + 1] = starts[1], ends[tokens]
    words = stop = _count_words(tokens, recipe[WORD_ORDER], scratch, found)
    weighting = recipe[WEIGHTING]
    for i in range(1, words):
        count = rows[i]
        if weighting == TFIDF:
            values[i] = _SUBLINEAR[count] if count < len(_SUBLINEAR) else 1 + math.log(count)
        else:
            values[i] = count if weighting == COUNTS else 1
    find(slots, keys, rows, np.int64(1), words)
    if not recipe[CHAR_MAX]:
        return words
    for i in range(1, words):
        if keys[i] & ORDER_BITS != np.uint64(1):
            break
        if rows[i]:
            continue
        length = _spell(buffer, starts[places[i]], ends[places[i]], table, prefixes)
        shift = np.uint64(1)
        for n in range(1, recipe[CHAR_MAX] + 1):
            shift *= STEP
            if n >= recipe[CHAR_MIN]:
                for j in range(length + 1 - n):
                    keys[stop] = _key(prefixes[j + n] - prefixes[j] * shift + np.uint64(n), np.int64(0))
                    values[stop], places[stop] = values[i], places[i]
                    stop += 1
    find(slots, keys, rows, words, stop)
    for i in range(words, stop):
        values[i] *= rows[i] != 0  # the unknown word has been counted already
    return stop


@kernel
def describe_all(buffer: np.ndarray, offsets: np.ndarray, table: Any, recipe: Any, slots: Any, out: Any) -> None:
    """The features of many texts, end to end, each with its place in the buffer."""
    firsts, all_keys, all_rows, all_values, all_starts, all_ends = out
    scratch, found = workspace(offsets, recipe)
    _, _, starts, ends, _ = scratch
    keys, rows, values, places = found
    at = 0
    for text in range(len(offsets) - 1):
        for i in range(1, describe(buffer, offsets[text], offsets[text + 1], table, recipe, slots, scratch, found)):
            last = places[i] + max(np.int64(keys[i] & ORDER_BITS), 1) - 1
            all_keys[at], all_rows[at], all_values[at] = keys[i], rows[i], values[i]
            all_starts[at], all_ends[at] = starts[places[i]], ends[last]
            at += 1
        firsts[text + 1] = at
