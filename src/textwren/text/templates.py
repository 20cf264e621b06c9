"""The features of a word in its sentence, for the linear tagger. Saved models hold their own templates."""

from typing import Any

import numpy as np

from textwren.kernel.compile import kernel
from textwren.kernel.hashing import STEP, mix
from textwren.text.lexicon import TRAITS, entry_keys
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import KEY_MARK
from textwren.text.words import Sentences, exact_keys

# What a template can read of a word. The gazetteer's marks belong to the place and not to the word.
WORD, PREFIX2, PREFIX3, PREFIX4, SUFFIX2, SUFFIX3, SUFFIX4, SUFFIX5, SHAPE, SPELLING, FIRST, LAST, NOTHING, MARKS = (
    range(TRAITS + 6)
)
_PARTS, _REACH = 3, 2
_FIRST = np.uint64(0xD6E8FEB86659FD93)


def default_templates(has_marks: bool) -> np.ndarray:
    """Each template joins up to three things, given as (distance from the word, what is read there)."""
    templates = [[(0, column)] for column in range(NOTHING + 1)]
    templates += [[(shift, WORD)] for shift in (-2, -1, 1, 2)]
    templates += [[(shift, column)] for shift in (-1, 1) for column in (SUFFIX3, SHAPE)]
    templates += [
        [(-1, WORD), (0, WORD)], [(0, WORD), (1, WORD)], [(-1, WORD), (0, SHAPE)], [(0, SHAPE), (1, WORD)],
        [(-1, SHAPE), (0, SHAPE), (1, SHAPE)], [(-2, SHAPE), (-1, SHAPE), (0, SHAPE)],
        [(0, SHAPE), (1, SHAPE), (2, SHAPE)],
    ]  # fmt: skip
    if has_marks:
        templates += [[(-1, MARKS)], [(0, MARKS)], [(1, MARKS)], [(0, MARKS), (0, SHAPE)], [(0, MARKS), (-1, WORD)]]
    return np.array([each + [(0, NOTHING)] * (_PARTS - len(each)) for each in templates], np.int64)


def of_word_alone(templates: np.ndarray) -> np.ndarray:
    """Which templates give the same feature wherever a word stands."""
    return ((templates[:, :, 0] == 0) & (templates[:, :, 1] != MARKS)).all(axis=1)


def check_templates(templates: np.ndarray) -> None:
    fits = templates.dtype == np.int64 and templates.shape[1:] == (_PARTS, 2) and 0 < len(templates) <= 256
    if not fits or (templates < [-_REACH, 0]).any() or (templates > [_REACH, MARKS]).any():
        raise ValueError("its feature templates are impossible")


@kernel
def feature_keys(offsets: np.ndarray, numbers: np.ndarray, marks: Any, columns: Any, templates: Any) -> np.ndarray:
    """A row for each word, with a key for each template."""
    keys = np.empty((len(numbers), len(templates)), np.uint64)
    # The words' columns are laid out with empty rows between sentences, so that no template tests for an edge.
    laid = np.zeros((len(numbers) + _REACH * len(offsets), MARKS + 1), np.uint64)
    places = np.empty(len(numbers), np.int64)
    for sentence in range(len(offsets) - 1):
        for word in range(offsets[sentence], offsets[sentence + 1]):
            places[word] = word + _REACH * (sentence + 1)
            place = np.uint64(places[word])
            for column in range(MARKS):
                laid[place, column] = columns[np.uint64(numbers[word]), column]
            for mark in marks[word]:
                laid[place, MARKS] = laid[place, MARKS] * STEP + np.uint64(mark + 1)
    flat, reads, salts = (
        laid.ravel(),
        np.empty((len(templates), _PARTS), np.uint64),
        np.zeros(len(templates), np.uint64),
    )
    for template in range(len(templates)):
        for part in range(_PARTS):
            reads[template, part] = (templates[template, part, 0] + _REACH) * (MARKS + 1) + templates[template, part, 1]
            salts[template] = mix(salts[template] + reads[template, part])
    for word in range(len(numbers)):
        at, row = np.uint64((places[word] - _REACH) * (MARKS + 1)), keys[word]
        for template in range(len(row)):
            key = (
                flat[at + reads[template, 0]] * _FIRST
                + flat[at + reads[template, 1]] * STEP
                + flat[at + reads[template, 2]]
            )
            row[template] = mix(key + salts[template]) | KEY_MARK
    return keys


def word_columns(sentences: Sentences, tokenizer: Tokenizer) -> np.ndarray:
    words = sentences.words
    entries, columns = entry_keys(words, tokenizer), np.zeros((len(words), MARKS), np.uint64)
    columns[:, WORD], columns[:, PREFIX2 : SHAPE + 1] = entries.words, entries.traits
    columns[:, SPELLING] = exact_keys(words.buffer, words.offsets[:-1], words.offsets[1:])
    columns[:, FIRST], columns[:, LAST] = (
        entries.characters[entries.offsets[:-1]],
        entries.characters[entries.offsets[1:] - 1],
    )
    return columns
