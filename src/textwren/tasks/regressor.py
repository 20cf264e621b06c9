"""`Regressor`: a number for each text."""

from functools import partial
from typing import Any

import numpy as np

from textwren.errors import DataError
from textwren.options.classifying import RegressorOptions
from textwren.progress import Listener
from textwren.tasks.assessment import Assessment
from textwren.tasks.examples import Examples
from textwren.tasks.supervised import Supervised
from textwren.training.metrics import number_scores
from textwren.training.targets import REAL, Targets


def _numbers(examples: Examples) -> np.ndarray:
    try:
        numbers = np.array(examples.labels, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"A regressor's labels must be numbers: {error}. For categories, train a classifier.") from None
    if numbers.ndim != 1 or not (abs(numbers) < 1e150).all():
        raise DataError("A regressor takes one finite number for each text.")
    return numbers


class Regressor(Supervised, RegressorOptions):
    """Predicts a number from a text, such as a rating or a price."""

    task = title = "regressor"
    headline = "R²"

    def predict(self, texts: Any) -> Any:
        """A number for each text. A bare string gives one number."""
        return self._apply(self._values, texts)

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """For each text, the fields that `textwren predict` writes. Takes `explain`."""
        fields = partial(self._results, **self._predicting(options, "explain"))
        return self._each(fields, texts)

    def evaluate(self, texts: Any, labels: Any = None) -> dict[str, Any]:
        """The errors (`rmse`, `mae`), `r2`, and the correlations (`pearson`, `spearman`)."""
        return self._assess(texts, labels).scores

    def _assess(self, texts: Any, labels: Any = None) -> Assessment:
        examples = self._test_examples(texts, labels)
        true, said = _numbers(examples), self.predict(examples.texts)
        scores = {"rows": len(examples), **number_scores(true, said)}
        return Assessment(scores, self.predict, examples.texts, data=examples, true=true, said=said)

    def score(self, texts: Any, labels: Any = None) -> float:
        """R²."""
        return self.evaluate(texts, labels)["r2"]

    @property
    def coef_(self) -> np.ndarray:
        return super().coef_[0] * self._spread

    @property
    def intercept_(self) -> Any:
        return super().intercept_[0] * self._spread + self._mean

    def _values(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0].astype(np.float64) * self._spread + self._mean

    def _results(self, inputs: Any, explain: bool | None) -> list[dict[str, Any]]:
        # Unlike a probability, a value is in the user's own unit, so no rounding would suit them all.
        results: list[dict[str, Any]] = [
            {"value": value} for value in self._values(self._scorer.scores(inputs)).tolist()
        ]
        if explain:
            for result, found in zip(
                results, self._evidence(inputs, np.full((len(results), 1), self._spread)), strict=True
            ):
                result["evidence"] = found
        return results

    def _targets(self, parts: list[Examples], weights: np.ndarray, earlier: Any, listener: Listener) -> Targets:
        numbers = np.concatenate(list(map(_numbers, parts)))
        seen, shares = numbers[: len(parts[0])], weights[: len(parts[0])]
        self._mean: float = earlier._mean if earlier else float(np.average(seen, weights=shares))
        variance = np.average((seen - self._mean) ** 2, weights=shares)
        self._spread: float = earlier._spread if earlier else float(np.sqrt(variance)) or 1.0
        return Targets.single(REAL, (numbers - self._mean) / self._spread, weights.astype(np.float32))

    def _outputs_from(self, earlier: Any) -> np.ndarray:
        return np.ones((1, 1), np.float32)

    def _judge(self, scores: np.ndarray, targets: Targets) -> float:
        """R², as the targets have unit variance."""
        errors = (scores[:, 0] - targets.rows.values) ** 2
        return float(1 - (errors * targets.weights).sum() / max(targets.weights.sum(), 1e-30))

    def _conclude_scores(
        self, scores: np.ndarray, targets: Targets, rows: np.ndarray, distinct: float
    ) -> dict[str, Any]:
        return number_scores(self._values(targets.dense()), self._values(scores)) if len(rows) else {}

    def _disagreements(self, scores: np.ndarray, targets: Targets) -> tuple[np.ndarray, list[Any]]:
        return abs(self._values(scores) - self._values(targets.dense())), self._values(scores).tolist()

    def _learned(self) -> dict[str, Any]:
        return {**super()._learned(), "mean": self._mean, "spread": self._spread}

    def _restore(self, learned: dict[str, Any]) -> None:
        super()._restore(learned)
        self._mean, self._spread = float(learned["mean"]), float(learned["spread"])
        if self._scorer.outputs != 1:
            raise ValueError("it holds no regressor")
