"""Which features a sparse model gets: the user's settings, or else what suits the data's size and shape."""

from typing import Any

import numpy as np

from textwren.data import Rows, Texts
from textwren.errors import DataError, OptionError
from textwren.memory import available_bytes
from textwren.text.features import WEIGHTINGS, Census, Features
from textwren.text.ngrams import TFIDF, UNIT_LENGTH, UNSCALED, WORD_ORDER
from textwren.text.tokenizer import Tokenizer
from textwren.training.learner import Problem

_SMALL_BYTES = 2_000_000
_SHORT_TEXT_BYTES = 500
_CHARACTER_WEIGHT = 0.45  # a word has many character n-grams, which would otherwise drown it


def _sample(texts: Texts) -> Texts:
    """The starts of texts from all through the data, cut between characters."""
    rows = np.arange(0, len(texts), 1 + len(texts) // 200)
    return Texts.pack([text[:2000] for text in texts[rows]])


def _char_range(given: list[int] | None, default: bool) -> tuple[int, int]:
    if given is None:
        return (2, 5) if default else (0, 0)
    if given == [0]:
        return 0, 0
    if len(given) > 2 or not 0 < given[0] <= given[-1]:
        raise OptionError("--char-ngrams takes the shortest and the longest length, such as 2,5, or 0 for none.")
    return given[0], given[-1]


def choose_features(
    problem: Problem, weighting: int, scaling: int, char_weight: float, limit: int, kept: Features | None = None
) -> Features:
    """At most `limit` word n-grams and their character n-grams, from the training rows alone."""
    settings, texts = problem.settings, problem.inputs[: problem.training_rows]
    if kept:
        tokenizer, recipe = kept.extractor.tokenizer, kept.extractor.recipe.tolist()
    else:
        tokenizer = Tokenizer.chosen(settings)
        # Where a token is one character, it takes longer n-grams to span words.
        unspaced = tokenizer.unspaced_share(_sample(texts))
        order = settings["word_ngrams"] or (3 if unspaced > 0.3 else 2)
        # Character n-grams help most where words are few, and cost most where they are many.
        cheap = texts.size < max(_SMALL_BYTES, _SHORT_TEXT_BYTES * len(texts))
        recipe = [
            order,
            *_char_range(settings["char_ngrams"], cheap and unspaced < 0.7),
            weighting,
            scaling,
        ]
    problem.listener.progress("Counting n-grams", 0)
    census = Census.take(texts, tokenizer, recipe[WORD_ORDER], limit, settings["threads"])
    min_count = settings["min_count"] or (1 if texts.size < _SMALL_BYTES else 2)
    chosen = census.commonest(min_count, limit)
    if not len(chosen.keys):
        raise DataError(f"No word is in {min_count} or more of the texts. Check the text column, or lower --min-count.")
    return Features.choose(texts, chosen, tokenizer, recipe, char_weight, kept)


def features_in_memory(problem: Problem, limit: int, bytes_per_feature: int) -> tuple[Features, Rows]:
    """Features for a learner that reads its rows at random, and so must hold them all. Refuses what won't fit."""
    texts, settings = problem.inputs, problem.settings
    _check_memory(problem, texts.size)  # known at once; a text's features never take less
    weighting = WEIGHTINGS.index(settings["weighting"])
    features = choose_features(
        problem, weighting, UNIT_LENGTH if weighting == TFIDF else UNSCALED, _CHARACTER_WEIGHT, limit
    )
    sample = _sample(texts)
    entries = features.matrix(sample).nnz / max(sample.size, 1) * texts.size
    _check_memory(problem, 12 * entries + 100 * len(texts) + bytes_per_feature * len(features.keys))
    return features, features.rows(texts, settings["threads"], problem.listener)


def _check_memory(problem: Problem, needed: Any) -> None:
    if needed > (free := available_bytes()):
        raise DataError(
            f"This is too much data for the {problem.settings['model']} model: it needs at least {needed / 1e9:.1f} GB "
            f"of memory, and {free / 1e9:.1f} GB is free. Use --model bag, which trains from disk."
        )
