"""Where each task, learner and scorer lives. A module is imported only when a model needs it."""

import importlib
from typing import Any

TASKS = {"classifier": "tasks.classifier.Classifier", "regressor": "tasks.regressor.Regressor"}
LEARNERS = {
    "linear": "shallow.linear.LinearLearner",
    "bag": "shallow.bag.BagLearner",
    "tree": "shallow.baselines.TreeLearner",
    "knn": "shallow.baselines.NeighbourLearner",
}
SCORERS = {
    "sparse": "shallow.sparse_scorer.SparseScorer",
    "matrix": "shallow.matrix_scorer.MatrixScorer",
    "bag": "shallow.bag.BagScorer",
    "tree": "shallow.baselines.TreeScorer",
    "knn": "shallow.baselines.NeighbourScorer",
}


def resolve(place: str) -> Any:
    module, _, name = place.rpartition(".")
    return getattr(importlib.import_module(f"textwren.{module}"), name)
