"""From a text to its word and character n-grams: the same code for training and for prediction."""

import math
from typing import Any

import numpy as np

from textwren.kernel.compile import helper, keep_apart, kernel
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
    shorts = np.empty(2 * room + 17 * (size + 2), np.uint32)
    step = size + 3
    starts, ends = longs[2 * step : 3 * step].view(np.int64), longs[3 * step : 4 * step].view(np.int64)
    scratch = longs[:step], longs[step : 2 * step], starts, ends, shorts[2 * room :]
    return scratch, (longs[4 * step :], shorts[:room], np.empty(room, np.float32), shorts[room : 2 * room])


@helper
def _count_words(tokens: int, n: int, free: Any, scratch: Any, found: Any) -> Any:
    """Add the distinct runs of `n` words, with their counts, from index `free` on. Return the next free index.

    Single words leave out the text's two edges. Each loop is short and has no branch that is hard to predict.
    """
    keep_apart()
    hashes, rolling, _, _, chains = scratch
    keys, counts, _, places = found
    first, total = np.uint64(n == 1), tokens if n == 1 else max(0, tokens + 3 - n)
    size = 16
    while size < 8 * total:
        size *= 2
    heads, links, mask = chains[:size], chains[size:], np.uint64(size - 1)
    for i in range(size):
        heads[i] = 0
    for i in range(tokens + 3 - n):
        rolling[i] = hashes[np.uint64(i + n - 1)] + (rolling[i] * _JOIN if n > 1 else np.uint64(0))
    for i in range(total):
        at = np.uint64(free + i)
        keys[at] = _key(rolling[np.uint64(i) + first], n)
        bucket = keys[at] >> np.uint64(3) & mask
        links[i], heads[bucket] = heads[bucket], at
    keys[0] = counts[0] = 0
    for i in range(total):  # each occurrence takes over the count of the one before it
        at, earlier = np.uint64(free + i), links[i]
        while min(keys[earlier], keys[earlier] ^ keys[at]):  # one test for "there is one, and it is another key"
            earlier = links[earlier - free]
        counts[at] = counts[earlier] + np.uint32(1)
        counts[earlier] = 0
    kept = np.uint64(free)
    for i in range(total):
        at = np.uint64(free + i)
        count = counts[at]
        keys[kept], counts[kept], places[kept] = keys[at], count, np.uint64(i) + first
        kept += np.uint64(count != 0)
    return np.int64(kept)


@helper
def spell(buffer: np.ndarray, position: int, end: int, table: np.ndarray, prefixes: np.ndarray) -> int:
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
) -> Any:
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
    hashes[0], hashes[tokens + 1] = _BEGIN, _END
    words = np.int64(1)
    for n in range(1, recipe[WORD_ORDER] + 1):
        words = _count_words(tokens, n, words, scratch, found)
    stop, weighting = words, recipe[WEIGHTING]
    for i in range(np.uint64(1), np.uint64(words)):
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
        length = spell(buffer, starts[places[i]], ends[places[i]], table, prefixes)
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
