"""`Classifier`: one label for each text, or any number of them."""

import dataclasses
import itertools
from functools import partial
from typing import Any

import numpy as np

from textwren.data import offsets_of
from textwren.errors import DataError
from textwren.options.classifying import ClassifierOptions
from textwren.options.declare import settle
from textwren.options.predicting import PredictOptions
from textwren.progress import Listener
from textwren.tasks.assessment import Assessment
from textwren.tasks.examples import Examples
from textwren.tasks.labels import LabelSet, Shares
from textwren.tasks.supervised import Supervised
from textwren.training import metrics
from textwren.training.calibration import LOGITS, SHARES, SLOPES, Calibration, best_thresholds, f1_curves
from textwren.training.targets import Targets


class Classifier(Supervised, ClassifierOptions):
    """Labels texts, with calibrated probabilities.

    In `fit`, a row's label is a string, a number or a Boolean; a list of them for several labels; or a dict from
    labels to probabilities for a soft label. A matrix with a column for each label works too.
    """

    task = title = "classifier"
    thresholds_: np.ndarray | None = None
    """With several labels a text: the probability from which each is given."""

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the type that they were given."""
        self._check_fitted()
        return self._labels.array

    @property
    def headline(self) -> str:
        return "macro F1" if self._labels.several else "accuracy"

    def predict(self, texts: Any, *, min_probability: float | None = None) -> Any:
        """A label for each text, or a list of labels for each. Below `min_probability` the label is None."""
        if min_probability is None and self.thresholds_ is None:
            text = texts[0] if type(texts) is list and len(texts) == 1 else texts
            if type(text) is not str or not self._takes_texts:
                return self._apply(self._best_labels, texts)
            best = self._scorer.best(text, self._boundary)
            return self._labels.array[best] if text is texts else self._labels.array[best : best + 1].copy()
        settle(PredictOptions(min_probability=min_probability))
        shares = self.predict_proba([texts] if isinstance(texts, str) else texts)
        names = self._labels.names
        if self.thresholds_ is None:
            sure = shares.max(axis=1) >= min_probability
            labels: Any = np.where(sure, np.array(names, object)[shares.argmax(axis=1)], np.array(None))
        else:
            said = self._said(shares, self.thresholds_, min_probability)
            labels = said.astype(int) if self._labels.as_table else _lists(said, names)
        return labels[0] if isinstance(texts, str) else labels

    def predict_proba(self, texts: Any) -> np.ndarray:
        """A row for each text, in the order of `classes_`."""
        return self._apply(self._shares, texts)

    def decision_function(self, texts: Any) -> np.ndarray:
        """The calibrated logits: one for each text with two classes, and else one for each text and label."""
        logits = self._apply(lambda scores: self._calibration.apply(scores)[LOGITS], texts)
        return logits[..., 0] if self._labels.is_binary else logits

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """For each text, the fields that `textwren predict` writes. Takes `top`, `min_probability` and `explain`."""
        fields = partial(self._results, **self._predicting(options, "top", "min_probability", "explain"))
        return self._each(fields, texts)

    def evaluate(self, texts: Any, labels: Any = None) -> dict[str, Any]:
        """Accuracy, macro and micro F1, figures for each label and the commonest confusions."""
        return self._assess(texts, labels).scores

    def _assess(self, texts: Any, labels: Any = None) -> Assessment:
        examples = self._test_examples(texts, labels)
        shares = Shares.of(examples)
        if shares.several and not self._labels.several and (np.diff(shares.rows.offsets) != 1).any():
            raise DataError("This model gives each text one label, but the test rows have several, or none.")
        names, rows = self._labels.numbered(shares)
        truth = rows.matrix(len(names)).copy()  # SciPy sorts it in place, where unseen labels have upset the order
        chances = self.predict_proba(examples.texts)
        scores = self._metrics(names, truth, chances)
        scores = {"rows": len(examples), **scores, "unseen_labels": names[len(self._labels.names) :]}
        return Assessment(scores, self.predict, examples.texts, data=examples, names=names, truth=truth, shares=chances)

    def score(self, texts: Any, labels: Any = None) -> float:
        """Accuracy."""
        return self.evaluate(texts, labels)["accuracy"]

    def _best_labels(self, scores: np.ndarray) -> np.ndarray:
        is_binary = scores.shape[1] == 1
        return self._labels.array.take(scores[:, 0] > np.float64(self._boundary) if is_binary else scores.argmax(1))

    def _shares(self, scores: np.ndarray) -> np.ndarray:
        shares = self._calibration.apply(scores)[SHARES]
        return np.concatenate([1 - shares, shares], axis=1) if self._labels.is_binary else shares

    def _said(self, shares: np.ndarray, thresholds: np.ndarray, floor: float | None = None) -> np.ndarray:
        said = shares >= thresholds
        if self._never_none:
            silent = np.flatnonzero(~said.any(axis=1))
            said[silent, (shares / thresholds)[silent].argmax(axis=1)] = True
        return said & (shares >= (floor or 0))

    def _results(self, inputs: Any, top: int | None, min_probability: float | None, explain: bool | None) -> list[Any]:
        scores = self._scorer.scores(inputs)
        shares, names = self._shares(scores), self._labels.names
        shown, best = shares.round(6), shares.argmax(axis=1)
        if self.thresholds_ is None:
            labels: list[Any] = [names[number] for number in best.tolist()]
            for row in np.flatnonzero(shares.max(axis=1) < (min_probability or 0)):
                labels[row] = None
            chances = shown.max(axis=1).tolist()
        else:
            said = self._said(shares, self.thresholds_, min_probability)
            labels, chances = _lists(said, names), [row[kept].tolist() for row, kept in zip(shown, said, strict=True)]
        results = [{"label": label, "probability": chance} for label, chance in zip(labels, chances, strict=True)]
        if top:
            for result, row, order in zip(results, shown, np.argsort(-shares, kind="stable")[:, :top], strict=True):
                result["top"] = [{"label": names[k], "probability": float(row[k])} for k in order]
        if explain:
            # Evidence is for the likeliest label, against its alternatives as they are weighted.
            chosen = best[:, None] == np.arange(len(names))
            if self.thresholds_ is not None:
                directions = said / np.maximum(said.sum(axis=1, keepdims=True), 1) + chosen * ~said.any(
                    axis=1, keepdims=True
                )
            else:
                others = np.where(chosen, 0, shares + 1e-12)
                directions = chosen - others / others.sum(axis=1, keepdims=True)
            directions = directions[:, -self._scorer.outputs :] * self._calibration.apply(scores)[SLOPES]
            for result, evidence in zip(results, self._evidence(inputs, directions), strict=True):
                result["evidence"] = evidence
        return results

    def _metrics(self, names: list[Any], truth: Any, shares: np.ndarray, thresholds: Any = None) -> dict[str, Any]:
        if self.thresholds_ is not None:
            said = self._said(shares, self.thresholds_ if thresholds is None else thresholds)
            said = np.pad(said, ((0, 0), (0, len(names) - said.shape[1])))
            return metrics.label_set_scores(names, (truth >= 0.5).toarray(), said)
        true, best = likeliest_labels(truth), shares.argmax(axis=1)
        scores = metrics.label_scores(names, true, best)
        return {**scores, "calibration_error": metrics.calibration_error(shares.max(axis=1), true == best)}

    def _targets(self, parts: list[Examples], weights: np.ndarray, earlier: Any, listener: Listener) -> Targets:
        from scipy import sparse

        shares = list(map(Shares.of, parts))
        self._labels = LabelSet.learn(shares[0], parts[0].label_table is not None, earlier and earlier._labels)
        shares[0].notice_lookalikes(listener)
        if len(self._labels.names) > max(20, len(parts[0]) / 2):
            listener.notice(
                "Most labels have only one row. Is the label column right, or is this a job for a regressor?"
            )
        self._never_none = bool(np.diff(shares[0].rows.offsets).all())
        numbered = [self._labels.numbered(each) for each in shares]
        self._names_seen = numbered[-1][0]
        self._truth = sparse.vstack([rows.matrix(len(self._names_seen)) for _, rows in numbered], format="csr")
        if self.class_weight is not None:
            weights = weights * self._labels.class_weights(self.class_weight, self._truth, len(parts[0]))
        return self._labels.targets(self._truth, weights)

    def _outputs_from(self, earlier: Any) -> np.ndarray:
        return self._labels.outputs_from(earlier._labels)

    def _judge(self, scores: np.ndarray, targets: Targets) -> float:
        """Weighted accuracy or, with several labels a text, macro F1 at the best thresholds."""
        if self._labels.several:
            return float(f1_curves(scores, targets.dense() >= 0.5).max(axis=0).mean())
        if self._labels.is_binary:
            right = np.where(scores > 0, targets.dense(), 1 - targets.dense())[:, 0]
        else:
            right = targets.rows.matrix(targets.outputs)[np.arange(len(scores)), scores.argmax(axis=1)]
        return float((right * targets.weights).sum() / max(targets.weights.sum(), 1e-30))

    def _conclude_scores(
        self, scores: np.ndarray, targets: Targets, rows: np.ndarray, distinct: float
    ) -> dict[str, Any]:
        self._set_calibration(Calibration.fit(scores, targets, distinct))
        shares, truth, crossed = self._shares(scores), vars(self).pop("_truth")[rows], None
        self.thresholds_ = None  # set on the instance, so that it replaces those of an earlier fit
        if self._labels.several:
            present = targets.dense() >= 0.5
            self.thresholds_ = best_thresholds(shares, present)
            # For an honest score, each half of the rows is judged by thresholds that the other half chose.
            halves = np.array([best_thresholds(shares[half::2], present[half::2]) for half in (1, 0)])
            crossed = halves[np.arange(len(rows)) % 2]
        if not len(rows):
            return {}
        scored = self._metrics(self._names_seen, truth, shares, crossed)
        return {name: scored[name] for name in ("accuracy", "macro_f1", "micro_f1")}

    def _disagreements(self, scores: np.ndarray, targets: Targets) -> tuple[np.ndarray, list[Any]]:
        shares, wanted, names = self._shares(scores), targets.dense(), self._labels.names
        if self.thresholds_ is not None:
            return 2 * abs(shares - wanted).max(axis=1) - 1, _lists(self._said(shares, self.thresholds_), names)
        wanted = np.concatenate([1 - wanted, wanted], axis=1) if self._labels.is_binary else wanted
        given = shares[np.arange(len(shares)), wanted.argmax(axis=1)]
        return shares.max(axis=1) - given, [names[best] for best in shares.argmax(axis=1).tolist()]

    def _set_calibration(self, calibration: Calibration) -> None:
        self._calibration, self._boundary = calibration, -float(calibration.shifts[0])

    def _learned(self) -> dict[str, Any]:
        calibration = dataclasses.asdict(self._calibration)
        decision = {"calibration": calibration, "thresholds": self.thresholds_, "never_none": self._never_none}
        return {**super()._learned(), "labels": dataclasses.asdict(self._labels), **decision}

    def _restore(self, learned: dict[str, Any]) -> None:
        super()._restore(learned)
        self._labels = LabelSet(**learned["labels"])
        self._set_calibration(Calibration(**learned["calibration"]))
        self.thresholds_, self._never_none = learned["thresholds"], learned["never_none"]
        sizes = [len(self._labels.names) - self._labels.is_binary, len(self._calibration.shifts)]
        sizes += [] if self.thresholds_ is None else [self.thresholds_.size, len(self.thresholds_)]
        if set(sizes) != {self._scorer.outputs}:
            raise ValueError("its labels don't match its weights")

    def _facts(self) -> dict[str, Any]:
        return {**super()._facts(), "labels": self._labels.names, "multi_label": self._labels.several}


def _lists(said: np.ndarray, names: list[Any]) -> list[list[Any]]:
    found, ends = [names[number] for number in said.nonzero()[1].tolist()], offsets_of(said.sum(axis=1)).tolist()
    return [found[start:end] for start, end in itertools.pairwise(ends)]


def likeliest_labels(truth: Any) -> np.ndarray:
    """Each row's label with the greatest share."""
    owners = np.repeat(np.arange(truth.shape[0]), np.diff(truth.indptr))
    return truth.indices[np.lexsort((-truth.data, owners))[truth.indptr[:-1]]]
