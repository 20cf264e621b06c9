"""`tree` and `knn`: baselines that scikit-learn fits on the linear model's features. They are saved as plain arrays."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from textwren.data import Rows, Texts
from textwren.shallow.recipes import features_in_memory
from textwren.text.features import Features
from textwren.training.columns import Standardizer
from textwren.training.learner import Learner, Problem, Scorer
from textwren.training.splits import Fold
from textwren.training.targets import ONE_OF, REAL, Targets

_FLOOR = 0.01


class _Averager(Scorer):
    """Predicts the mean target of some training rows: those in the same leaf, or the nearest."""

    def __init__(self, state: dict[str, Any], features: Features | None) -> None:
        self._state, self.features = state, features
        self.outputs, self.kind = state["outputs"], int(state["target_kind"])
        self.width = None if features else state["width"]
        self._standard: Any = None if features else Standardizer.from_state(state["standard"], state["width"])
        if features and not state["width"] == len(features.keys) == features.expansion.shape[0]:
            raise ValueError("its features don't match its model")

    @abstractmethod
    def means(self, matrix: Any) -> np.ndarray: ...

    def matrix_scores(self, matrix: Any) -> np.ndarray:
        means = self.means(matrix)
        if self.kind == REAL:
            return means
        return np.log(means + _FLOOR) - (0 if self.kind == ONE_OF else np.log(1 - means + _FLOOR))

    def scores(self, inputs: Any) -> np.ndarray:
        if self.features:
            return self.matrix_scores(self.features.matrix(inputs))
        return self.matrix_scores(sparse.csr_array(self._standard.apply(inputs), dtype="f4"))

    def facts(self) -> dict[str, Any]:
        return {"features": self._state["width"], **(self.features.extractor.facts() if self.features else {})}

    def state(self) -> dict[str, Any]:
        return {**self._state, "features": self.features and self.features.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Scorer:
        return cls(state, state["features"] and Features.from_state(state["features"]))


class TreeScorer(_Averager):
    def __init__(self, state: dict[str, Any], features: Features | None) -> None:
        super().__init__(state, features)
        self.children, self.columns, self.thresholds = state["children"], state["columns"], state["thresholds"]
        count = len(self.children)
        self.leaves = Rows(*state["leaves"]).checked_matrix(count, self.outputs)
        if ((self.children >= 0) & (self.children <= np.arange(count)[:, None])).any():
            raise ValueError("its tree has a loop")
        if not count or (self.children.shape, self.columns.shape, self.thresholds.shape) != (
            (count, 2),
            (count,),
            (count,),
        ):
            raise ValueError("its tree has the wrong shape")
        inner = self.children[:, 0] >= 0
        for indexes, limit in ((self.children[inner], count), (self.columns[inner], state["width"])):
            if indexes.dtype.kind != "i" or ((indexes < 0) | (indexes >= limit)).any():
                raise ValueError("its tree points outside itself")

    def means(self, matrix: Any) -> np.ndarray:
        nodes = np.zeros(matrix.shape[0], np.int64)
        going = np.arange(len(nodes))
        while len(going := going[self.children[nodes[going], 0] >= 0]):
            at = nodes[going]
            nodes[going] = self.children[at, (matrix[going, self.columns[at]] > self.thresholds[at]).astype(int)]
        return self.leaves[nodes].toarray()


class NeighbourScorer(_Averager):
    def __init__(self, state: dict[str, Any], features: Features | None) -> None:
        from sklearn.neighbors import NearestNeighbors

        super().__init__(state, features)
        (count,) = state["weights"].shape
        self.targets = Rows(*state["targets"]).checked_matrix(count, self.outputs)
        metric = "cosine" if features else "euclidean"
        self.index = NearestNeighbors(n_neighbors=min(state["neighbours"], count), metric=metric, algorithm="brute")
        self.index.fit(Rows(*state["rows"]).checked_matrix(count, state["width"]))

    def means(self, matrix: Any) -> np.ndarray:
        matrix.data = np.nan_to_num(matrix.data)  # damaged weights can overflow, and scikit-learn would raise
        votes = sparse.csr_array(self.index.kneighbors_graph(matrix, mode="distance"))
        votes.data = self._state["weights"][votes.indices] / (votes.data + 0.01)
        return (votes @ self.targets).toarray() / np.maximum(votes.sum(axis=1), 1e-30)[:, None]


class _BaselineLearner(Learner):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.features = None
        if isinstance(problem.inputs, Texts):
            self.features, rows = features_in_memory(problem, 500_000, 100)
            self.matrix = rows.matrix(len(self.features.keys))
        else:
            self.standard = Standardizer.fit(problem.inputs[: problem.training_rows], self.settings["standardize"])
            self.matrix = sparse.csr_array(self.standard.apply(problem.inputs), dtype=np.float32)

    @abstractmethod
    def fit(self, matrix: Any, targets: Targets, state: dict[str, Any]) -> _Averager: ...

    def _fit_rows(self, rows: np.ndarray) -> _Averager:
        self.problem.listener.progress("Training", 0)
        targets = self.problem.targets[rows]
        state: dict[str, Any] = {"outputs": targets.outputs, "target_kind": targets.kind, "width": self.matrix.shape[1]}
        state["standard"] = None if self.features else self.standard.state()
        return self.fit(self.matrix[rows], targets, state)

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        return [self._fit_rows(fold.train).matrix_scores(self.matrix[fold.held]) for fold in folds]

    def finish(self) -> Scorer:
        return self._fit_rows(np.arange(self.problem.training_rows))


class TreeLearner(_BaselineLearner):
    def fit(self, matrix: Any, targets: Targets, state: dict[str, Any]) -> _Averager:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        # Squared error on one-hot rows is the Gini impurity, so the classifier is only the faster way to the same tree.
        is_hard = targets.kind == ONE_OF and len(targets.rows.columns) == len(targets)
        kind, wanted = (
            (DecisionTreeClassifier, targets.rows.columns) if is_hard else (DecisionTreeRegressor, targets.dense())
        )
        model = kind(max_depth=self.settings["max_depth"], random_state=self.settings["seed"])
        tree = model.fit(matrix, wanted, targets.weights if targets.weights.any() else None).tree_
        leaves = model.apply(matrix)
        shares = targets.weights / np.maximum(np.bincount(leaves, targets.weights), 1e-30)[leaves]
        members = sparse.csr_array((shares, (leaves, np.arange(len(leaves)))), (tree.node_count, len(leaves)))
        nodes = {
            "children": np.stack([tree.children_left, tree.children_right], axis=1),
            "columns": tree.feature.copy(),
            "thresholds": tree.threshold.copy(),
            "leaves": list(Rows.of(members @ targets.rows.matrix(targets.outputs))),
        }
        return TreeScorer({"kind": "tree", **state, **nodes}, self.features)


class NeighbourLearner(_BaselineLearner):
    def fit(self, matrix: Any, targets: Targets, state: dict[str, Any]) -> _Averager:
        kept = {"rows": list(Rows.of(matrix)), "targets": list(targets.rows), "weights": targets.weights}
        return NeighbourScorer(
            {"kind": "knn", "neighbours": self.settings["neighbours"], **state, **kept}, self.features
        )
