"""A fastText classifier, behind the methods of ours."""

from typing import Any, NoReturn, Self

import numpy as np

from textwren.errors import OptionError
from textwren.formats.fasttext_binary import FastTextFile
from textwren.shallow.fasttext_scorer import FastTextScorer
from textwren.tasks.assessment import Assessment
from textwren.tasks.classifier import Classifier
from textwren.tasks.labels import LabelSet, Shares


class FastTextClassifier(Classifier):
    """Its probabilities are those that fastText reports. They aren't calibrated, and may not sum to exactly 1."""

    _boundary = 0.0

    @classmethod
    def of(cls, file: FastTextFile) -> Self:
        model = cls._around(FastTextScorer.of(file), "fasttext")
        model._restore(
            {"labels": [label.decode(errors="backslashreplace").removeprefix("__label__") for label in file.labels]}
        )
        return model

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise OptionError("A fastText model can't be trained further. Train a new textwren.Classifier on its data.")

    def decision_function(self, texts: Any) -> np.ndarray:
        """The logarithms of the probabilities or, with two labels, the log odds of the second."""
        logs = np.log(self.predict_proba(texts))
        return logs[..., 1] - logs[..., 0] if self._labels.is_binary else logs

    def _assess(self, texts: Any, labels: Any = None) -> Assessment:
        """If rows have several labels, the precision and recall of the top one, as `fasttext test` gives them."""
        examples = self._test_examples(texts, labels)
        names, rows = self._labels.numbered(Shares.of(examples))
        if (np.diff(rows.offsets) == 1).all():
            return super()._assess(examples)
        shares = self.predict_proba(examples.texts)
        best = shares.argmax(axis=1)
        hits = int((rows.columns == np.repeat(best, np.diff(rows.offsets))).sum())
        scores = {
            "rows": len(best),
            "precision_at_1": hits / len(best),
            "recall_at_1": hits / max(len(rows.columns), 1),
            "unseen_labels": names[len(self._labels.names) :],
        }
        truth = rows.matrix(len(names)).copy()
        return Assessment(scores, self.predict, examples.texts, data=examples, names=names, truth=truth, shares=shares)

    def _shares(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def _best_labels(self, scores: np.ndarray) -> np.ndarray:
        return self._labels.array.take(scores.argmax(axis=1))

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        if options.get("explain"):
            raise OptionError("A fastText model can't say which words moved a decision. Leave --explain out.")
        return super().results(texts, **options)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"task": "fasttext"}

    def _learned(self) -> dict[str, Any]:
        return {"labels": self._labels.names}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._labels, self.takes_pairs_ = LabelSet(list(learned["labels"]), False), False
        if not isinstance(self._scorer, FastTextScorer) or len(self._labels.names) != self._scorer.outputs:
            raise ValueError("its labels don't match its weights")
