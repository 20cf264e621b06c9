"""The rows of a fastText model, with each known word's character n-grams added into its own."""

from typing import NamedTuple

import numpy as np

from textwren.data import Texts
from textwren.formats.fasttext_binary import FastTextFile, rows_of
from textwren.text.fasttext_hashing import FastTextSpeller, word_keys

_WORDS_AT_ONCE = 1 << 15


class FastTextRows(NamedTuple):
    words: np.ndarray
    counts: np.ndarray
    """How many rows each of `words` is the sum of."""
    grams: np.ndarray
    speller: FastTextSpeller

    @classmethod
    def of(cls, file: FastTextFile, times: np.ndarray | None = None) -> "FastTextRows":
        """With every row multiplied by `times`. Without that, the n-grams' rows stay in the file if they can."""
        from scipy.sparse import csr_array

        count, rows, settings = len(file.words), None, file.settings
        in_place = times is None and isinstance(file.inputs, np.ndarray)
        grams = file.inputs[count:] if in_place else rows_of(file.inputs, count, None, times)
        if file.kept is not None and len(file.kept):
            rows = np.full(settings.buckets, -1, np.int32)
            rows[file.kept[:, 0]] = file.kept[:, 1]
        speller = FastTextSpeller(settings.shortest, settings.longest, len(grams), rows)
        words, counts = rows_of(file.inputs, 0, count, times), np.ones(count, np.float32)
        # The end-of-line word has no n-grams, except in the old layout.
        end = Texts.pack(["</s>"])
        is_spelled = (word_keys(file.words.buffer, file.words.offsets) != word_keys(end.buffer, end.offsets)) | (
            not file.is_versioned
        )
        for first in range(0, count if speller.recipe[1] else 0, _WORDS_AT_ONCE):
            part = slice(first, first + _WORDS_AT_ONCE)
            offsets, found = speller.rows(file.words[part])
            distinct, places = np.unique(found, return_inverse=True)
            weights = np.repeat(is_spelled[part], np.diff(offsets)).astype(np.float32)
            words[part] += csr_array((weights, places, offsets), (len(offsets) - 1, len(distinct))) @ grams[distinct]
            counts[part] += np.diff(offsets) * is_spelled[part]
        return cls(words, counts, grams, speller)
