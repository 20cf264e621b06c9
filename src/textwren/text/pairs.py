"""Sentence pairs. A pair travels as one text with a separator in it, and each side sees which words the other has."""

from typing import NamedTuple

import numpy as np

from textwren.data import SEPARATOR, Texts, offsets_of, ranges
from textwren.errors import DataError
from textwren.kernel.hashing import STEP, mix
from textwren.text.tokenizer import Tokenizer, Tokens


class Sides(NamedTuple):
    """Tokens whose offsets have two sentences for each pair, and for each token what the other side shares."""

    tokens: Tokens
    shared: np.ndarray
    shared_with_next: np.ndarray


def check_pairs(pairs: Texts) -> np.ndarray:
    """Where the separators are."""
    start = pairs.offsets[0]
    marks = np.flatnonzero(pairs.buffer[start : pairs.offsets[-1]] == ord(SEPARATOR)) + start
    if len(marks) != len(pairs) or (np.searchsorted(pairs.offsets, marks, "right") != np.arange(len(pairs)) + 1).any():
        raise DataError("This model takes sentence pairs: give two text columns or, in Python, tuples of two texts.")
    return marks


def split_pairs(pairs: Texts, tokenizer: Tokenizer) -> Sides:
    offsets = np.insert(pairs.offsets, np.arange(1, len(pairs) + 1), check_pairs(pairs))
    tokens = tokenizer.tokenize(Texts(pairs.buffer, offsets))
    sentences = np.repeat(np.arange(2 * len(pairs), dtype=np.uint64), np.diff(tokens.offsets))
    words = mix.py_func(tokens.hashes)
    has_next = np.append(sentences[1:] == sentences[:-1], False)[: len(words)]
    bigrams = mix.py_func(words * STEP + np.roll(words, -1) * has_next)
    shared = [np.isin(keys + (sentences ^ np.uint64(1)), keys + sentences) for keys in (words, bigrams)]
    return Sides(tokens, *shared)


def mark_differences(pairs: Texts, tokenizer: Tokenizer) -> Texts:
    """Each pair as one text for a model of n-grams, to be split at white space.

    `=word` is on both sides, `<word` only on the first and `>word` only on the second. After them come tokens for how
    many words each side has to itself, and for the share that overlaps.
    """
    tokens, shared, _ = split_pairs(pairs, tokenizer)
    sizes = np.diff(tokens.offsets)
    sentences = np.repeat(np.arange(len(sizes)), sizes)
    lengths = tokens.ends - tokens.starts
    places = offsets_of(lengths + 2)
    buffer = np.full(places[-1], ord(" "), np.uint8)
    buffer[places[:-1]] = np.where(shared, ord("="), np.where(sentences % 2, ord(">"), ord("<")))
    buffer[ranges(places[:-1] + 1, lengths)] = pairs.buffer[ranges(tokens.starts, lengths)]
    alone = np.bincount(sentences, ~shared, len(sizes)).reshape(-1, 2).astype(int)
    tenths = (10 - 10 * alone / np.maximum(sizes.reshape(-1, 2), 1)).astype(int)
    # Several steps, so that near values share features.
    summaries = (
        f"#only<{min(first, 8)} #only>{min(second, 8)} #share<{a} #share>{b} #fifths<{a // 2} #fifths>{b // 2} "
        f"#overlap{(a + b) // 2} #half{(a + b) // 10} #extra{max(-3, min(second - first, 3))}"
        for (first, second), (a, b) in zip(alone.tolist(), tenths.tolist(), strict=True)
    )
    return Texts.pack(list(map(str.__add__, Texts(buffer, places[tokens.offsets[::2]]), summaries)))
