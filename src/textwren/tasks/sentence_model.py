"""What the tagger and the parser share: they take raw texts or lists of words, and hold out whole documents."""

import contextlib
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from textwren.collector import collector_paused
from textwren.data import cuts, offsets_of
from textwren.errors import OptionError
from textwren.tasks.inputs import as_list
from textwren.tasks.model import Model
from textwren.tasks.word_finder import WordFinder, is_raw
from textwren.text.words import Sentences
from textwren.threads import thread_map
from textwren.training.learner import Problem
from textwren.training.splits import Fold, folds_of

RUN_WORDS, _WORD_LENGTH = 1 << 15, 6


def pieces(values: list[Any], bounds: np.ndarray) -> list[list[Any]]:
    return [values[start:stop] for start, stop in itertools.pairwise(bounds.tolist())]


def spelled(sentences: Sentences) -> list[list[str]]:
    return pieces(np.array(list(sentences.words), object)[sentences.numbers].tolist(), sentences.offsets)


class SentenceModel(Model):
    unit = "sentences"
    freeze_vectors: bool | None
    _finder: WordFinder

    def _map(self, function: Callable[[list[Any]], list[Any]], values: Any) -> Any:
        """Apply a function to runs of items of one kind, on the threads if they are many."""
        self._check_fitted()
        if isinstance(values, str):
            return function([values])[0]
        items, runs = as_list(values, "texts"), []
        if (types := set(map(type, items))) - {str, list}:
            items = [each if is_raw(each) else as_list(each, "words") for each in items]
        if len(items) == 1:
            return function(items)
        is_uniform = len(types) == 1
        for raw, group in [(is_raw(items[0]), items)] if is_uniform else itertools.groupby(items, is_raw):
            run = list(group)
            sizes = offsets_of(np.fromiter(map(operator.length_hint, run), np.int64, len(run)) + 1)
            runs += [run[start:stop] for start, stop in cuts(sizes, RUN_WORDS * (_WORD_LENGTH if raw else 1))]
        with collector_paused() if len(runs) > 1 else contextlib.nullcontext():
            return list(itertools.chain.from_iterable(thread_map(function, runs, self._threads_for(runs))))

    def _check_against(self, parts: list[Any], settings: dict[str, Any]) -> None:
        if self.freeze_vectors is not None and not settings["vectors"]:
            raise OptionError("--freeze-vectors goes with --vectors. Leave it out.")

    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        return problem.targets.documents, np.zeros(len(problem.targets.documents), np.int8)

    def _folds(self, groups: np.ndarray, strata: np.ndarray, seed: int, count: int | None) -> list[Fold]:
        """Every word is an example, so one held-out part gives a steady score even of little data."""
        return folds_of(groups, strata, seed, count or (10 if len(groups) > 5000 else 5), count or 1)
