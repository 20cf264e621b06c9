"""The one training loop, for every learner that works in epochs."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from textwren.training.learner import Learner, Problem, Scorer
from textwren.training.splits import Fold


class Run(ABC):
    """A model in training."""

    @abstractmethod
    def epoch(self) -> float:
        """Learn from every row once, and return the mean loss."""

    @abstractmethod
    def scores(self, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def snapshot(self) -> dict[str, Any]: ...

    @abstractmethod
    def restore(self, snapshot: dict[str, Any]) -> None: ...

    @abstractmethod
    def scorer(self) -> Scorer: ...


class EpochLearner(Learner):
    """Stops each fold when its held-out score stops rising, then trains on all rows for the folds' average time."""

    least_epochs = 1
    most_epochs = 50
    patience = 2

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._epochs: int | None = self.settings["epochs"]
        self._finished: Run | None = None

    @abstractmethod
    def start(self, rows: np.ndarray) -> Run: ...

    def validate(self, folds: list[Fold]) -> np.ndarray:
        names = [f"fold {number + 1}" for number in range(len(folds))] if len(folds) > 1 else ["held out"]
        scores, epochs = zip(*map(self._train_fold, folds, names), strict=True)
        self._epochs = round(float(np.mean(epochs)))
        return np.concatenate(scores)

    def _train_fold(self, fold: Fold, name: str) -> tuple[np.ndarray, int]:
        problem, fixed = self.problem, self.settings["epochs"]
        run = self.start(fold.train)
        is_final = len(fold.train) == problem.training_rows
        best, best_epoch, best_scores, snapshot = -np.inf, 0, np.zeros(0), {}
        for epoch in range(1, (fixed or self.most_epochs) + 1):
            loss = run.epoch()
            scores = run.scores(fold.held)
            score = problem.judge(scores, fold.held)
            self._record({"run": name, "epoch": epoch, "loss": loss, "held_out": score})
            if score > best + 0.0005 or fixed or epoch <= self.least_epochs:
                best, best_epoch, best_scores = score, epoch, scores
                snapshot = run.snapshot() if is_final else {}
            elif epoch - best_epoch >= self.patience:
                break
        if is_final:
            run.restore(snapshot)
            self._finished = run
        return best_scores, best_epoch

    def finish(self) -> Scorer:
        if self._finished:
            return self._finished.scorer()
        run = self.start(np.arange(self.problem.training_rows))
        for epoch in range(1, (self._epochs or self.least_epochs) + 1):
            self._record({"run": "all rows", "epoch": epoch, "loss": run.epoch()})
        return run.scorer()

    def _record(self, entry: dict[str, Any]) -> None:
        self.problem.history.append(entry)
        score = f", score {entry['held_out']:.4f}" if "held_out" in entry else ""
        self.problem.listener.report(f"{entry['run']}, epoch {entry['epoch']}: loss {entry['loss']:.4f}{score}")
