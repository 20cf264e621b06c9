"""The one training loop, for every learner that works in epochs: early stopping, limits, Ctrl-C and checkpoints."""

import contextlib
import math
import os
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.errors import OptionError
from textwren.formats.model_file import read_model, write_model
from textwren.training.learner import Learner, Problem, Saved
from textwren.training.splits import Fold

_SCORES = ("training", "training"), ("held_out", "held-out")
_CHECKPOINT_SHARE = 0.05
"""The most time that may go to writing checkpoints."""


class Run(ABC):
    """A model in training."""

    @abstractmethod
    def epoch(self, number: int, deadline: float) -> float:
        """Learn from every row once, or until the deadline, and return the mean loss.

        Random choices depend on the seed and the epoch's number alone, so that a resumed run goes the same way.
        """

    @abstractmethod
    def outputs(self, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def snapshot(self, to_resume: bool = False) -> dict[str, Any]:
        """A copy of the model, and if it is `to_resume` also of all else that training needs to go on."""

    @abstractmethod
    def restore(self, snapshot: dict[str, Any]) -> None: ...

    @abstractmethod
    def scorer(self) -> Saved: ...


@dataclass
class _Stage:
    """How far one fold, or the final run, has come."""

    epoch: int = 0
    best_epoch: int = 0
    best: float | None = None
    outputs: Any = None
    done: bool = False


class EpochLearner(Learner):
    """Stops each fold when its held-out score stops rising, then trains on all rows for the folds' average time."""

    least_epochs = 1
    most_epochs = 50
    default_patience = 2
    training_sample = 1000
    """How many training rows are scored after each epoch."""
    worthwhile_gain = 0.0005

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._stages: list[_Stage] = []
        self._folds: list[Fold] = []
        self._best: dict[str, Any] | None = None
        """The model that is kept if training ends now."""
        self._resumed: dict[str, Any] | None = None
        self._started = self._paused = self._next_checkpoint = time.monotonic()
        self._path = self.settings["checkpoint"]
        if self._path and os.path.exists(self._path):
            self._resume()

    @abstractmethod
    def start(self, rows: np.ndarray) -> Run: ...

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        self._folds = folds
        runs = len(folds) + (len(folds[0].train) < self.problem.training_rows)
        with self._keeping_the_best():
            for number, fold in enumerate(folds):
                name = f"fold {number + 1}" if len(folds) > 1 else "validation"
                # The final run has more rows than a fold, and gets more of the time.
                self._train(number, name, fold, self.settings["epochs"], 1 / (runs - number + 0.3 * (runs > 1)))
        self._paused, scored = time.monotonic(), [stage for stage in self._stages[: len(folds)] if stage.best_epoch]
        # A fold that Ctrl-C cut short would spoil the score and the calibration of the finished ones.
        return [stage.outputs for stage in [stage for stage in scored if stage.done] or scored]

    def chosen_epochs(self) -> int | None:
        chosen = [stage.best_epoch for stage in self._stages[: len(self._folds)]]
        return round(float(np.mean(chosen))) if chosen else None

    def finish(self) -> Saved:
        self._started += time.monotonic() - self._paused  # other members or candidates have had this time
        everything = Fold(np.arange(self.problem.training_rows), np.zeros(0, np.int64))
        if not self.problem.interrupted and not any(len(fold.train) == len(everything.train) for fold in self._folds):
            epochs = self.chosen_epochs() or self.settings["epochs"] or self.least_epochs
            with self._keeping_the_best():
                self._train(len(self._folds), "all rows", everything, epochs, 1)
        run = self.start(everything.train)
        run.restore(self._best or {})
        if self._path and not self.problem.interrupted and not self.problem.is_member:
            with contextlib.suppress(FileNotFoundError):
                os.remove(self._path)
        return run.scorer()

    @contextlib.contextmanager
    def _keeping_the_best(self) -> Any:
        try:
            yield
        except KeyboardInterrupt:
            if self._best is None:
                raise
            self.problem.interrupted = True
            self.problem.listener.notice("Interrupted. The model is the best one that had been scored so far.")

    def _train(self, index: int, name: str, fold: Fold, epochs: int | None, time_share: float) -> None:
        """Train for `epochs` or, if that is None, while the held-out score rises."""
        if index == len(self._stages):
            self._stages.append(_Stage())
        stage, settings, now = self._stages[index], self.settings, time.monotonic()
        if stage.done:
            return
        deadline = now + time_share * (self._started + (settings["max_seconds"] or math.inf) - now)
        run = self.start(fold.train)
        if stage.epoch:
            run.restore(self._resumed or {})
        sample = fold.train[:: 1 + len(fold.train) // max(self.training_sample, 1)]
        shown = self.problem.shown[1]
        while not stage.done:
            epoch = stage.epoch + 1
            entry: dict[str, Any] = {"run": name, "epoch": epoch, "loss": run.epoch(epoch, deadline)}
            if self.training_sample:
                entry["training"] = shown(self.problem.judge(run.outputs(sample), sample))
            stop = entry["loss"] <= (settings.get("stop_loss") or -1) or time.monotonic() > deadline
            stop = stop or epoch >= (epochs or self.most_epochs + self.least_epochs)
            if len(fold.held):
                outputs = run.outputs(fold.held)
                score = self.problem.judge(outputs, fold.held)
                entry["held_out"] = shown(score)
                warming_up = epoch <= self.least_epochs
                if stage.best is None or warming_up or score > stage.best + self.worthwhile_gain or self._is_fixed:
                    # A new fold's first epochs mustn't replace a better model of an earlier fold.
                    is_ahead = all(each.best is None or score > each.best for each in self._stages[:index])
                    self._best = run.snapshot() if is_ahead else self._best
                    stage.best, stage.best_epoch, stage.outputs = score, epoch, outputs
                stop = stop or epoch - stage.best_epoch >= self.patience
            elif stop or not self._folds:
                self._best = run.snapshot()
            stage.epoch, stage.done = epoch, stop
            self._record(entry)
            self._checkpoint(run)

    @property
    def _is_fixed(self) -> bool:
        """`epochs` alone means that many. With `patience` it is a limit."""
        return self.settings["epochs"] is not None and self.settings["patience"] is None

    @property
    def patience(self) -> int:
        return int(self.settings["patience"] or self.default_patience)

    def _record(self, entry: dict[str, Any]) -> None:
        self.problem.history.append(entry)
        scores = "".join(
            f", {title} {self.problem.shown[0]} {entry[key]:.4f}" for key, title in _SCORES if key in entry
        )
        self.problem.listener.report(f"{entry['run']}, epoch {entry['epoch']}: loss {entry['loss']:.4f}{scores}")

    def _checkpoint(self, run: Run) -> None:
        if not self._path or (now := time.monotonic()) < self._next_checkpoint:
            return
        state = {"stages": list(map(vars, self._stages)), "best": self._best, "run": run.snapshot(to_resume=True)}
        progress = {"history": self.problem.history, "seconds": now - self._started}
        write_model(self._path, {"task": "checkpoint", "job": self.problem.fingerprint(), **state, **progress})
        self._next_checkpoint = now + (time.monotonic() - now) / _CHECKPOINT_SHARE

    def _resume(self) -> None:
        state = read_model(self._path)
        if state.get("task") != "checkpoint":
            raise OptionError(f"{self._path} exists and isn't a checkpoint. Give --checkpoint another name.")
        if state["job"] != self.problem.fingerprint():
            self.problem.listener.notice(f"{self._path} is from other data or options, so training starts afresh.")
            return
        self._stages, self._best, self._resumed = (
            [_Stage(**each) for each in state["stages"]],
            state["best"],
            state["run"],
        )
        self.problem.history += state["history"]
        self._started -= state["seconds"]
        last = state["history"][-1]
        self.problem.listener.notice(f"Resuming from {self._path}, after {last['run']}, epoch {last['epoch']}.")
