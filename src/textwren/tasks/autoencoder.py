"""`Autoencoder`: a short code for each text or row of numbers, and how badly the code restores it."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.options.autoencoding import FOR_TEXTS, AutoencoderOptions
from textwren.options.declare import flag
from textwren.progress import Listener
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.inputs import notice_skipped
from textwren.tasks.registry import resolve
from textwren.tasks.row_model import RowModel, joined_inputs
from textwren.tasks.unlabelled import Unlabelled, as_unlabelled, read_unlabelled
from textwren.training.learner import Learner, Problem
from textwren.training.splits import Fold, folds_of


class Autoencoder(RowModel, AutoencoderOptions):
    """Learns without labels, from the bags of words of texts or from a matrix. A bare string gives that text's result.

    `Classifier(model="mlp", init=autoencoder)` starts from its encoder.
    """

    task, title = "autoencoder", "neural autoencoder"
    headline = "error"
    _scorer: Any

    def fit(self, inputs: Any, y: Any = None, *, dev: Any = None, listener: Listener | None = None) -> Self:
        """Learn from texts, a dense or sparse matrix, or a `Path`. `y` is ignored: a Pipeline passes its labels on."""
        return course.fit(self, inputs, None, None, dev, listener)

    def fit_transform(self, inputs: Any, y: Any = None, **options: Any) -> np.ndarray:
        """`fit`, and then the codes of the same inputs."""
        data = as_unlabelled(inputs)  # an iterator can be read only once
        return self.fit(data, **options).transform(data.texts)

    def transform(self, inputs: Any) -> np.ndarray:
        """The codes: a row for each input, with the activations of the last layer's units."""
        self._check_fitted()
        return self._rows_of(self._scorer.codes, inputs, self._scorer.design["hidden"][-1])

    def reconstruct(self, inputs: Any) -> np.ndarray:
        """What the codes turn back into: numbers in the matrix's own units, or for a text the shares of `words_`."""
        self._check_fitted()
        return self._rows_of(self._scorer.reconstructions, inputs, self._scorer.design["columns"])

    def predict(self, inputs: Any) -> Any:
        """Each input's reconstruction error: the higher, the odder. A text's is from 0 to 1, and 1 if no word is known.

        A row of numbers has its mean squared error, in standardised units.
        """
        self._check_fitted()
        return self._rows_of(self._scorer.scores, inputs, 1).T[0]

    def results(self, inputs: Any, *, codes: bool | None = None, **options: Any) -> list[dict[str, Any]]:
        """For each input, the fields that `textwren predict` writes."""
        self._predicting(options)

        def fields(run: Any) -> list[dict[str, Any]]:
            results = [{"error": float(f"{error:.6g}")} for error in self._scorer.scores(run)[:, 0]]
            for result, code in zip(results, self._scorer.codes(run) if codes else (), strict=False):
                result["code"] = code.astype(np.float64).round(6).tolist()
            return results

        return self._each(fields, inputs)

    def evaluate(self, inputs: Any) -> dict[str, Any]:
        """The mean reconstruction `error`."""
        return self._assess(inputs).scores

    def _assess(self, inputs: Any) -> Assessment:
        errors = self.predict(inputs := as_unlabelled(inputs).texts)
        return Assessment({"rows": len(errors), "error": float(errors.mean())}, self.predict, inputs, errors=errors)

    def score(self, inputs: Any, y: Any = None) -> float:
        """Minus the mean error, since scikit-learn takes higher for better."""
        return -self.evaluate(inputs)["error"]

    @property
    def words_(self) -> list[str] | None:
        """The words that are inputs, commonest first. None for a model of numbers."""
        self._check_fitted()
        return None if self._scorer.width else self._scorer.reader.words

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the code's columns, for scikit-learn: `unit1`, `unit2` and so on."""
        self._check_fitted()
        return np.array([f"unit{number + 1}" for number in range(self._scorer.design["hidden"][-1])], object)

    def _rows_of(self, function: Callable[[Any], np.ndarray], inputs: Any, width: int) -> np.ndarray:
        if isinstance(inputs, str):
            return self._map(function, [inputs])[0][0]
        return np.concatenate(self._map(function, inputs) or [np.zeros((0, width), np.float32)])

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        if self._is_fitted():
            options |= {"remembered": self.columns_, "numeric": self.words_ is None}
        elif training is not None:
            options |= {"remembered": training.columns, "numeric": training.is_numeric}
        return read_unlabelled(paths[0], **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        if labels is not None or weights is not None:
            raise OptionError("An autoencoder learns from no labels or row weights. Leave them out.")
        parts = [as_unlabelled(texts)] + ([] if dev is None else [as_unlabelled(dev)])
        if not parts[0].is_numeric:
            blank = np.flatnonzero([not text or text.isspace() for text in parts[0].texts])
            if len(blank) == len(parts[0]):
                raise DataError("All the texts are empty, so there is nothing to learn from.")
            if len(blank):
                notice_skipped(blank.tolist(), "no text", listener)
                parts[0] = Unlabelled(parts[0].texts[np.delete(np.arange(len(parts[0])), blank)], parts[0].columns)
        return parts

    def _check_against(self, parts: list[Any], settings: dict[str, Any]) -> None:
        is_text = isinstance(parts[0].texts, Texts)
        reason = "a numeric matrix, and these inputs are texts" if is_text else "texts, and these inputs are numbers"
        for name in ("standardize",) if is_text else FOR_TEXTS:
            if settings[name] is not None:
                raise OptionError(f"{flag(name)} is for {reason}. Leave it out.")

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        self._check_against(parts, settings)
        problem = Problem(
            joined_inputs(parts), None, len(parts[0]), settings, lambda errors, _: -float(errors.mean()), listener
        )
        problem.shown = self.headline, lambda score: -score
        return resolve("neural.autoencoder_training.AutoencoderLearner")(problem)

    def _folds(self, groups: np.ndarray, strata: np.ndarray, seed: int, count: int | None) -> list[Fold]:
        """Every input is a target, so one held-out part gives a steady score even of little data."""
        return folds_of(groups, strata, seed, count or (10 if len(groups) > 5000 else 5))[: count or 1]

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        return {"error": float(np.concatenate(outputs).mean())} if outputs else {}

    def _facts(self) -> dict[str, Any]:
        names = self.words_ or (self.columns_.text if self.columns_ else range(self._scorer.width))
        return {"units": [[[names[column] for column in unit] for unit in layer] for layer in self._scorer.units]}

    def _learned(self) -> dict[str, Any]:
        return {}

    def _restore(self, learned: dict[str, Any]) -> None:
        width = self._scorer.width
        if learned["scorer"]["kind"] != self.task or (width and self.columns_ and len(self.columns_.text) != width):
            raise ValueError("it holds no autoencoder of its columns")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(one_d_array=True, sparse=True, string=True),
        )
