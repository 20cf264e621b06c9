"""What `Classifier` and `Regressor` share: the course of training, and scoring on the threads."""

import copy
import os
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.options.classifying import FIXED_BY_INIT, FOR_TEXTS
from textwren.options.declare import flag
from textwren.options.training import NETWORKS
from textwren.progress import Listener
from textwren.tasks import course
from textwren.tasks.examples import Examples, as_examples, read_examples
from textwren.tasks.inputs import dev_pair
from textwren.tasks.model import Model
from textwren.tasks.registry import LEARNERS, resolve
from textwren.tasks.row_model import RowModel, joined_inputs
from textwren.training.ensemble import EnsembleLearner
from textwren.training.learner import Earlier, Learner, Problem, Scorer
from textwren.training.targets import Targets

_EVIDENCE = 5
_MOST_DOUBTS = 1000


class Supervised(RowModel):
    """A model that gives each text, or each row of a matrix, a label or a number."""

    _scorer: Scorer
    _takes_texts = False

    @property
    @abstractmethod
    def headline(self) -> str:
        """The name of the figure by which models are compared."""

    @abstractmethod
    def _targets(self, parts: list[Examples], weights: np.ndarray, earlier: Any, listener: Listener) -> Targets:
        """Learn the labels' names or scale from the first part, and encode all the parts."""

    @abstractmethod
    def _outputs_from(self, earlier: Any) -> np.ndarray: ...

    @abstractmethod
    def _judge(self, scores: np.ndarray, targets: Targets) -> float: ...

    @abstractmethod
    def _conclude_scores(
        self, scores: np.ndarray, targets: Targets, rows: np.ndarray, distinct: float
    ) -> dict[str, Any]: ...

    @abstractmethod
    def _disagreements(self, scores: np.ndarray, targets: Targets) -> tuple[np.ndarray, list[Any]]:
        """How strongly each row's scores speak against its target, and what they say instead."""

    def fit(
        self, texts: Any, labels: Any = None, sample_weight: Any = None, *, dev: Any = None, listener: Any = None
    ) -> Self:
        """Learn from all the rows, after scoring on held-out ones: `dev=(texts, labels)`, or else a part of these."""
        return course.fit(self, texts, labels, sample_weight, dev, listener)

    def shrunk(self, max_size: str | int, *, listener: Listener | None = None) -> Self:
        """A copy, pruned and rounded so that its file takes at most `max_size`: bytes, or a size such as "2MB"."""
        from textwren.tasks.shrinking import shrunk

        return shrunk(self, max_size, listener or Listener())

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        is_fitted = self._is_fitted()
        if is_fitted or training is not None:
            options.pop("weight_column", None)
            options |= {"remembered": self.columns_ if is_fitted else training.columns, "training": False}
        pair = self.takes_pairs_ if is_fitted else bool(self.get_params()["pair"])
        return read_examples(paths[0], numeric=self.task == "regressor", pair=pair, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        parts = [as_examples(texts, labels, weights, listener)]
        if dev is not None:
            parts.append(as_examples(*dev_pair(dev, "texts, labels", Examples), None, listener, training=False))
        return parts

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        inputs, size = joined_inputs(parts), len(parts[0])
        self._check_against(parts, settings)
        if settings["model"] == "mlp" and self.get_params()["dropout"] and settings["hidden"] == [0]:
            listener.notice("With --hidden 0 there are no hidden units for --dropout to drop. See --input-dropout.")
        weights = np.concatenate(list(map(_relative_weights, parts)))
        if not weights[:size].any():
            raise DataError("Every row has the weight 0, so there is nothing to learn from.")
        earlier = self._earlier(settings["init"], inputs, settings["model"])
        if earlier and settings["pair"] not in (None, earlier.takes_pairs_):
            kind = "sentence pairs" if earlier.takes_pairs_ else "single texts"
            raise OptionError(f"The --init model takes {kind}, and that can't be changed. Leave --pair out.")
        if earlier or settings["pair"] is None:
            settings["pair"] = earlier.takes_pairs_ if earlier else parts[0].pair
        self.takes_pairs_ = bool(settings["pair"])
        labelled = earlier if earlier and earlier.task == self.task else None  # an autoencoder has no outputs to keep
        targets = self._targets(parts, weights, labelled, listener)
        # Only the weights' proportions count, so that their unit can't act as a penalty.
        targets.weights /= targets.weights[:size][targets.weights[:size] > 0].mean()
        init = Earlier(earlier._scorer, self._outputs_from(labelled) if labelled else np.zeros(0)) if earlier else None
        problem = Problem(
            inputs, targets, size, settings, lambda s, rows: self._judge(s, targets[rows]), listener, init
        )
        problem.shown = self.headline, float
        make = resolve(LEARNERS[settings["model"]])
        if settings["ensemble"]:
            make = partial(EnsembleLearner, make=make)
        if settings["pair"] and settings["model"] not in NETWORKS:
            make = partial(resolve("shallow.pairs.PairLearner"), make=make)
        return make(problem)

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        rows = np.concatenate([np.zeros(0, np.int64), *held])
        scores = np.concatenate([np.zeros((0, problem.targets.outputs), np.float32), *outputs])
        return self._conclude_scores(np.nan_to_num(scores), problem.targets[rows], rows, distinct)

    def _doubts(self, problem: Problem, outputs: list[np.ndarray], rows: np.ndarray) -> list[dict[str, Any]]:
        doubts, said = self._disagreements(np.concatenate(outputs), problem.targets[rows])
        worst = np.argsort(-doubts, kind="stable")[: min(_MOST_DOUBTS, (doubts > 0).sum())]
        return [{"row": int(rows[i]), "predicted": said[i], "doubt": round(float(doubts[i]), 4)} for i in worst]

    def _use(self, scorer: Scorer) -> None:
        super()._use(scorer)
        self._takes_texts = scorer.width is None

    def _check_against(self, parts: list[Any], settings: dict[str, Any]) -> None:
        params, is_text = self.get_params(), isinstance(parts[0].texts, Texts)
        if settings["model"] in NETWORKS and settings.get("loss") not in (None, "logistic", "squared"):
            raise OptionError(f"A network's --loss is logistic (cross-entropy) or squared, and not {settings['loss']}.")
        if not is_text and settings["model"] in ("bag", "cnn", "lstm"):
            raise OptionError(f"The {settings['model']} model takes texts. For a numeric matrix, use linear or mlp.")
        for names, applies, reason in (
            (FOR_TEXTS, not is_text, "is for texts, and these inputs are numbers"),
            (("standardize",), is_text, "is for a numeric matrix, and these inputs are texts"),
            (FIXED_BY_INIT, settings["init"] is not None, "is fixed by the --init model"),
            (("combine",), not settings["ensemble"], "goes with --ensemble"),
            (("freeze_vectors",), not settings["vectors"] and not settings["init"], "goes with --vectors"),
        ):
            for name in names:
                if applies and params.get(name) is not None:
                    raise OptionError(f"{flag(name)} {reason}. Leave it out.")

    def _earlier(self, init: Any, inputs: Any, model: str) -> Any:
        from textwren.tasks.loading import load

        if not isinstance(init, str | os.PathLike | Model | None):
            raise OptionError(f"--init takes a model or the path of one, not {init!r}.")
        earlier = init if init is None or isinstance(init, Model) else load(init)
        if earlier is not None:
            earlier._check_fitted()
            if earlier._scorer.facts().get("shrunk"):
                raise OptionError("The --init model has been shrunk, and can't be trained further. Give the original.")
            if earlier.task == "autoencoder" and model != "mlp":
                raise OptionError("The --init model is an autoencoder, whose encoder is an mlp. Use --model mlp.")
            if earlier.task not in (self.task, "autoencoder"):
                raise OptionError(f"The --init model is a {earlier.task}, and a {self.task} can't go on from it.")
            if (kind := "ensemble" if "ensemble" in earlier._settings else earlier._settings["model"]) != model:
                raise OptionError(f"The --init model is of the kind {kind}, and --model {model} can't go on from it.")
            if earlier._scorer.width != (None if isinstance(inputs, Texts) else inputs.shape[1]):
                raise DataError("The --init model was trained on inputs of another kind or width.")
            if model == "mlp" and earlier._scorer.design["columns"]:
                for name in FOR_TEXTS:
                    if getattr(self, name) is not None and name != "pair":
                        raise OptionError(
                            f"{flag(name)} isn't used with this --init model's bag of words. Leave it out."
                        )
        return earlier

    def _apply(self, decode: Callable[[np.ndarray], np.ndarray], values: Any) -> Any:
        """`decode` of the raw scores, with a row for each input. A bare string gives its one row."""
        is_string = isinstance(values, str)
        # One call per text has no time for chunks and threads.
        if self._takes_texts and (is_string or (type(values) is list and len(values) == 1 and type(values[0]) is str)):
            decoded = decode(self._scorer.scores(Texts.one(values if is_string else values[0])))
            return decoded[0] if is_string else decoded
        parts = self._map(lambda inputs: decode(self._scorer.scores(inputs)), [values] if is_string else values)
        return np.concatenate(parts) if parts else decode(np.zeros((0, self._scorer.outputs), np.float32))

    def _evidence(self, inputs: Any, directions: np.ndarray) -> list[list[dict[str, Any]]]:
        """The pieces of each text that moved its score most, either way."""
        return [
            [
                {"text": text, "weight": round(weight, 4)}
                for text, weight in sorted(pieces, key=lambda p: -abs(p[1]))[:_EVIDENCE]
                if weight
            ]
            for pieces in self._scorer.evidence(inputs, directions)
        ]

    def _test_examples(self, texts: Any, labels: Any) -> Examples:
        self._check_fitted()
        return as_examples(texts, labels, None, Listener(), training=False)

    @property
    def coef_(self) -> np.ndarray:
        """For `linear` on a numeric matrix: A in the score `Ax + b`, with a row for each output."""
        return self._linear_part("weights").T

    @property
    def intercept_(self) -> np.ndarray:
        """For `linear` on a numeric matrix: b in the score `Ax + b`."""
        return self._linear_part("bias")

    def _linear_part(self, name: str) -> np.ndarray:
        self._check_fitted()
        return getattr(self._scorer, name if hasattr(self._scorer, "weights") else "coef_")

    def _learned(self) -> dict[str, Any]:
        return {"pair": self.takes_pairs_}

    def _restore(self, learned: dict[str, Any]) -> None:
        self.takes_pairs_ = learned["pair"]

    def _facts(self) -> dict[str, Any]:
        return {"pair": True} if self.takes_pairs_ else {}

    def __sklearn_clone__(self) -> Self:
        """scikit-learn's own way would make an untrained copy of a model that is given as an option."""
        params = self.get_params().items()
        return type(self)(**{name: each if isinstance(each, Model) else copy.deepcopy(each) for name, each in params})

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        is_classifier = self.task == "classifier"
        return Tags(
            estimator_type=self.task,
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True) if is_classifier else None,
            regressor_tags=None if is_classifier else RegressorTags(),
            input_tags=InputTags(one_d_array=True, sparse=True, string=True),
        )


def _relative_weights(part: Examples) -> np.ndarray:
    """At most 1, so that weights in any unit fit 32-bit floats."""
    return np.ones(len(part)) if part.weights is None else part.weights / (part.weights.max() or 1)
