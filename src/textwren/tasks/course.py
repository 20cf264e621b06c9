"""The course of training, the same for every task: prepare, score on held-out rows, then learn from all the rows."""

from typing import Any

import numpy as np

from textwren.options.declare import settle
from textwren.progress import Listener
from textwren.tasks.model import Model
from textwren.threads import limited_libraries, thread_count
from textwren.training.splits import Fold


def fit(model: Any, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener | None) -> Any:
    """Run the whole course, and give the result to `model`."""
    listener = listener or Listener()
    settle(model)
    course = Course(model, model._parts(texts, labels, weights, dev, listener), listener)
    course.validate()
    vars(model).update(vars(course.finish()))
    return model


class Course:
    """Trains a copy of a model, so that a failure leaves the original as it was."""

    def __init__(self, template: Model, parts: list[Any], listener: Listener) -> None:
        self.model = type(template)().set_params(**template.get_params())
        self.threads, self.has_dev = thread_count(template.threads), len(parts) > 1
        with limited_libraries(self.threads):
            self.learner = self.model._learner(parts, settle(template) | {"threads": self.threads}, listener)
        self.problem = self.learner.problem
        self.model.columns_, self.model._rows = parts[0].columns, self.problem.training_rows

    def validate(self, count: int | None = None) -> list[float]:
        """Each fold's score: on the dev set, on `count` folds, or else on as many as the data's size calls for."""
        problem, size = self.problem, self.problem.training_rows
        groups, folds = np.zeros(0), []
        if self.has_dev or count or self.learner.needs_held_out:
            groups, strata = self.model._groups(problem)
            dev = Fold(np.arange(size), np.arange(size, len(groups)))
            folds = [dev] if self.has_dev else self.model._folds(groups, strata, problem.settings["seed"], count)
            if not folds:
                problem.listener.notice("All the texts are the same, so none could be held out for a score.")
        with limited_libraries(self.threads):
            self.outputs = self.learner.validate(folds) if folds else []
            folds = folds[: len(self.outputs)]
            self.held = np.concatenate([np.zeros(0, np.int64), *(fold.held for fold in folds)])
            distinct = len(np.unique(groups[self.held])) / max(len(self.held), 1)
            metrics = self.model._conclude(problem, self.outputs, [fold.held for fold in folds], distinct)
        method = f"{len(folds)}-fold cross-validation" if len(folds) > 1 else "a held-out part"
        method = "the dev set" if self.has_dev else method
        self.model.held_out_ = {"method": method, "rows": len(self.held), **metrics} if folds else None
        return [problem.judge(outputs, fold.held) for outputs, fold in zip(self.outputs, folds, strict=True)]

    def finish(self) -> Any:
        model = self.model
        with limited_libraries(self.threads):
            model._use(self.learner.finish())
        model.interrupted_, model.history_ = self.problem.interrupted, self.problem.history
        model._note_settings()
        return model
