"""`linear`: scores `Ax + b` on sparse n-gram features or on a numeric matrix.

By default it is the blend of two models: one on TF-IDF features, and one in which each feature is also scaled by its
naive Bayes log-count ratio (Wang and Manning, 2012). Held-out rows choose the blend and the strength of the penalty.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from textwren.data import Rows, Texts
from textwren.errors import OptionError
from textwren.options.declare import flag
from textwren.shallow import dual, primal
from textwren.shallow.losses import LOSSES, SQUARED
from textwren.shallow.matrix_scorer import MatrixScorer
from textwren.shallow.recipes import features_in_memory
from textwren.shallow.sparse_scorer import SparseScorer
from textwren.threads import thread_map
from textwren.training.calibration import Calibration
from textwren.training.columns import Standardizer
from textwren.training.learner import Learner, Problem, Scorer
from textwren.training.splits import Fold
from textwren.training.targets import ONE_OF, REAL, Targets

_COSTS = (2.0, 0.5, 0.125, 0.03125)
_BLENDS = (0.5, 0.35, 0.65, 0.2, 0.8)
_ENOUGH_TO_CHOOSE = 200
_MOST_FEATURES, _MOST_WEIGHTS = 2_000_000, 50_000_000


def _method(settings: dict[str, Any], targets: Targets) -> tuple[int, str, bool, str]:
    """The loss, the penalty, whether the classes are learned jointly, and the solver."""
    loss = settings.get("loss") or ("squared" if targets.kind == REAL else "squared-hinge")
    penalty = settings["penalty"] or ("none" if loss == "perceptron" else "l2")
    form = settings.get("multiclass")
    if form == "joint" and loss.startswith("squared"):
        raise OptionError(f"The {loss} loss has no joint form. Use --loss hinge, logistic or perceptron.")
    joint = targets.kind == ONE_OF and not loss.startswith("squared") and form != "one-vs-rest"
    has_dual = penalty == "l2" and loss != "perceptron"
    if settings["solver"] == "dual" and (not has_dual or (joint and form)):
        raise OptionError("--solver dual needs an L2 penalty, one-vs-rest classes and a loss other than perceptron.")
    solver = settings["solver"] or ("dual" if has_dual and not joint else "sgd")
    joint = joint and solver != "dual"
    unused = {"learning_rate": solver != "sgd", "schedule": solver != "sgd", "tolerance": solver == "sgd"}
    for name in (name for name, is_unused in unused.items() if is_unused and settings[name] is not None):
        raise OptionError(f"The {solver} solver doesn't use {flag(name)}. Leave it out, or set --solver.")
    if joint and settings.get("naive_bayes"):
        raise OptionError("--naive-bayes scales features class by class, so it needs --multiclass one-vs-rest.")
    return LOSSES.index(loss), penalty, joint, solver


class LinearLearner(Learner):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        settings, targets = self.settings, problem.targets
        self.loss, self.penalty, self.joint, self.solver = _method(settings, targets)
        self.features = None
        if isinstance(problem.inputs, Texts):
            limit = min(_MOST_FEATURES, _MOST_WEIGHTS // targets.outputs)
            per_weight = 12 if not self.joint else 64
            self.features, self.x = features_in_memory(problem, limit, per_weight * targets.outputs)
            self.width = len(self.features.keys)
        else:
            self.width = problem.inputs.shape[1]
            self.columns = Standardizer.fit(problem.inputs[: problem.training_rows], settings["standardize"])
            self.x = Rows.of(sparse.csr_array(self.columns.apply(problem.inputs)))
        self.matrix = self.x.matrix(self.width)

        blend, given = settings.get("naive_bayes"), settings["cost"]
        if blend is None and (self.features is None or self.joint or targets.kind == REAL):
            blend = 0.0
        if blend and self.x.values.min(initial=0) < 0:
            raise OptionError("--naive-bayes needs features that are never negative. Leave it out.")
        self.blends = _BLENDS if blend is None else (blend,)
        self.costs = (given,) if given else _COSTS[: 1 if self.penalty != "l2" else None]
        self.blend, self.cost = self.blends[0], self.costs[0]
        self.converged = True

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        held = self.problem.targets[np.concatenate([fold.held for fold in folds])]
        enough = len(held) >= _ENOUGH_TO_CHOOSE
        best, best_scores = np.inf, np.zeros(0)
        for cost in self.costs if enough else self.costs[:1]:
            parts = []
            for number, fold in enumerate(folds):
                stage = f"Fold {number + 1} of {len(folds)}" if len(folds) > 1 else "Scoring held-out rows"
                matrix = self.matrix[fold.held]
                columns = [matrix @ w[:-1] + w[-1] for w in self._solutions(fold.train, cost, stage)]
                parts.append(np.stack(columns, axis=1))
            scores = np.concatenate(parts)  # rows, outputs, models
            for blend in self.blends if enough else self.blends[:1]:
                loss = Calibration.fit_undamped(blended := scores @ self._shares(blend), held).loss
                self.problem.history.append({"cost": cost, "naive_bayes": blend, "held_out_loss": loss})
                if loss < best or not len(best_scores):
                    best, best_scores, self.cost, self.blend = loss, blended, cost, blend
            if self.cost != cost:
                break
        return np.split(best_scores, np.cumsum([len(fold.held) for fold in folds[:-1]], dtype=int))

    def finish(self) -> Scorer:
        shares, self.converged = self._shares(self.blend), True
        weights = np.empty((self.problem.targets.outputs, self.width + 1), np.float32 if self.features else np.float64)
        for k, w in enumerate(self._solutions(np.arange(self.problem.training_rows), self.cost, "Training")):
            weights[k] = w @ shares
        if not np.isfinite(weights).all():
            raise OptionError("The weights grew without bound. Lower --learning-rate, or leave it out.")
        if not self.converged:
            self.problem.listener.notice("The solver stopped short of the optimum. Raise --epochs or lower --cost.")
        self.problem.history.append({"cost": self.cost, "naive_bayes": self.blend, "solver": self.solver})
        slopes, bias = weights[:, :-1].T, weights[:, -1]
        if features := self.features:
            return SparseScorer.of(features.extractor, features.lengths, features.expansion @ slopes, bias)
        slopes = slopes / self.columns.units[:, None]
        return MatrixScorer(slopes, bias - self.columns.centres @ slopes)

    def _shares(self, blend: float) -> np.ndarray:
        return np.array([1 - blend, blend] if any(self.blends) else [1], np.float32)

    def _solutions(self, rows: np.ndarray, cost: float, stage: str) -> Iterator[np.ndarray]:
        """For each output, a column of weights for the plain model and perhaps another for the naive Bayes one.

        Every column is solved by one thread, so the result doesn't depend on their number.
        """
        targets = self.problem.targets[rows]
        costs = targets.weights.astype(np.float64) * cost
        x = None
        if self.solver != "dual":
            x = sparse.hstack([self.matrix[rows], np.ones((len(rows), 1), np.float32)], format="csr")
        if self.joint:
            self.problem.listener.progress(stage, 0)
            yield from self._follow_gradient(x, targets.rows, targets.outputs, costs).T[:, :, None]
            return
        by_output = targets.rows.matrix(targets.outputs).tocsc()
        everywhere = dual.count_features(self.x, rows, targets.weights, self.width) if any(self.blends) else None
        solve = partial(self._solve, rows, costs, x)

        def job(pair: tuple[int, bool]) -> np.ndarray:
            output, is_scaled = pair
            part, wanted = slice(*by_output.indptr[output : output + 2]), np.zeros(len(rows), np.float32)
            wanted[by_output.indices[part]] = by_output.data[part]
            freedom = np.ones(self.width + 1, np.float32)
            if is_scaled:
                inside = dual.count_features(self.x, rows, wanted * targets.weights, self.width)
                freedom[:-1] = _squared_ratios(inside, everywhere)
            return solve(wanted, freedom)

        models = (False, True) if any(self.blends) else (False,)
        pairs = [(output, is_scaled) for output in range(targets.outputs) for is_scaled in models]
        columns = thread_map(job, pairs, self.settings["threads"])
        for output in range(targets.outputs):
            yield np.stack([next(columns) for _ in models], axis=1)
            self.problem.listener.progress(stage, output + 1, targets.outputs)

    def _solve(
        self, rows: np.ndarray, costs: np.ndarray, x: Any, wanted: np.ndarray, freedom: np.ndarray
    ) -> np.ndarray:
        """One output. Scaling a feature by `s` is the same as dividing its weight's penalty by `freedom = s**2`."""
        settings = self.settings
        if self.loss == SQUARED and self.problem.targets.kind != REAL:
            wanted = 2 * wanted - 1
        if self.solver != "dual":
            scales = np.sqrt(freedom)
            scaled = sparse.csr_array((x.data * scales[x.indices], x.indices, x.indptr), x.shape)
            return self._follow_gradient(scaled, Targets.single(REAL, wanted, costs).rows, 1, costs)[:, 0] * scales
        if self.loss != SQUARED:
            # A soft label is a positive and a negative example, each with its share of the cost.
            rows, costs = np.tile(rows, 2), np.concatenate([costs * wanted, costs * (1 - wanted)])
            wanted = np.repeat(np.array([1, -1], np.float32), len(wanted))
        counts, w = np.flatnonzero(costs > 0), np.zeros(self.width + 1, np.float32)
        tolerance = settings["tolerance"] or (0.05 if self.features else 0.002)
        self.converged &= dual.descend(
            self.x, rows[counts], wanted[counts], costs[counts], freedom, self.loss, w,
            float(tolerance), int(settings["epochs"] or 1000), int(settings["seed"]),
        )  # fmt: skip
        return w

    def _follow_gradient(self, x: Any, targets: Rows, outputs: int, costs: np.ndarray) -> np.ndarray:
        settings, objective = self.settings, primal.Objective(x, targets, outputs, costs, self.loss, self.penalty)
        if self.solver == "batch":
            return primal.full_batch(objective, settings["epochs"] or 200, settings["tolerance"] or 0.05)
        epochs = settings["epochs"] or min(1000, max(10, 200_000 // len(costs)))
        diminishing = settings["schedule"] != "fixed"
        return primal.stochastic(objective, epochs, settings["learning_rate"], diminishing, int(settings["seed"]))


def _squared_ratios(inside: np.ndarray, everywhere: Any) -> np.ndarray:
    """Half the square of each feature's log-count ratio between one class and the rest.

    The smoothing is shared out by the classes' sizes, so that a feature that was never seen has the ratio 0.
    """
    share = np.float32(np.clip(inside.sum() / max(everywhere.sum(), 1e-9), 1e-6, 1 - 1e-6))
    ratios = np.log((inside / share + 2) / (np.maximum(everywhere - inside, 0) / (1 - share) + 2))
    return 0.5 * ratios**2
