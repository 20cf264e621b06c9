"""The contract between tasks and learners."""

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import OptionError
from textwren.progress import Listener
from textwren.training.splits import Fold
from textwren.training.targets import Targets

Evidence = list[tuple[str, float]]
"""Pieces of one text, each with what it added to a score."""


class Saved(ABC):
    """What training gives, and a model file holds."""

    threaded = False
    """Whether it spreads a batch over the threads by itself."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """JSON values and arrays, from which `from_state` makes it again."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: dict[str, Any]) -> "Saved":
        """Raises ValueError if the state could make a kernel read outside its arrays."""

    def run_on(self, threads: int, device: str | None) -> None:
        """Only one that is `threaded` needs to know."""
        if device not in (None, "cpu"):
            raise OptionError("This model runs on the CPU only. Leave --device out.")

    def facts(self) -> dict[str, Any]:
        """What `info` says of it."""
        return {}


class Scorer(Saved):
    """Inputs in, a row of raw scores for each out."""

    outputs: int
    width: int | None = None
    """The number of columns, if it takes a numeric matrix and not texts."""

    @abstractmethod
    def scores(self, inputs: Any) -> np.ndarray: ...

    def best(self, text: str, boundary: float) -> int:
        """The highest output for one text or, if there is only one, whether it is above the boundary."""
        scores = self.scores(Texts.one(text))
        return int(scores.argmax() if self.outputs > 1 else scores.item() > boundary)

    def evidence(self, inputs: Any, directions: np.ndarray) -> list[Evidence]:
        """What each piece of text `i` adds to `scores[i] @ directions[i]`."""
        raise OptionError("This model can't say which words moved a decision. For --explain, train a linear one.")


@dataclass
class Earlier:
    """A model to go on training, and a matrix that takes its outputs to those of the new labels."""

    scorer: Any
    outputs: np.ndarray

    def carry(self, learned: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """An output layer with the learned rows for labels that were known, and the fresh ones for the others."""
        known = self.outputs.any(axis=1)
        fresh[known] = self.outputs[known] @ learned
        return fresh


@dataclass
class Problem:
    """All that a learner is given."""

    inputs: Any
    targets: Any
    training_rows: int
    """The rows after these are a dev set, from which nothing may be learned."""
    settings: dict[str, Any]
    judge: Callable[[np.ndarray, np.ndarray], float]
    """From held-out scores and their row numbers to the task's headline figure. Higher is better."""
    listener: Listener
    init: Earlier | None = None
    history: list[dict[str, Any]] = field(default_factory=list)
    """A learner adds its figures here. They are saved, so they never include times."""
    shown: tuple[str, Callable[[float], float]] = ("score", float)
    """What people call the judge's figure, and how it is turned into what they are shown."""
    interrupted: bool = False
    """Set by a learner that Ctrl-C has stopped, and that has a model to give all the same."""
    is_member: bool = False
    """A member of an ensemble keeps its checkpoint until the others have finished too."""

    def fingerprint(self) -> int:
        """A checksum of the data and the settings, by which a checkpoint knows its job."""
        if self._fingerprint is None:
            settings = {name: value for name, value in self.settings.items() if name not in ("threads", "device")}
            # A checkpoint doesn't fit the next version of a file that training started from.
            files = [settings.get(name) for name in ("init", "vectors")]
            found = [os.stat(each) for each in files if isinstance(each, str | os.PathLike) and os.path.isfile(each)]
            versions = [(each.st_size, each.st_mtime_ns) for each in found]
            total = zlib.crc32(repr((settings, self.training_rows, *versions)).encode())
            for part in _arrays(self.inputs) + _arrays(self.targets):
                total = zlib.crc32(np.ascontiguousarray(part).data, total)
            self._fingerprint = total
        return self._fingerprint

    _fingerprint: int | None = None


def _arrays(value: Any) -> list[np.ndarray]:
    if isinstance(value, Texts):
        return [value.buffer, value.offsets]
    if isinstance(value, Targets):
        return [*value.rows, value.weights]
    if isinstance(value, tuple):
        return [array for part in value for array in _arrays(part)]
    if hasattr(value, "indptr"):
        return [value.indptr, value.indices, value.data]
    return [value] if isinstance(value, np.ndarray) else []


class Learner(ABC):
    """Prepares the inputs once, then fits on any of their rows."""

    needs_held_out = True
    """Whether rows are held out even when there is no dev set and nobody asked for folds."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.settings = problem.settings

    @abstractmethod
    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        """The outputs for each fold's held-out rows; after Ctrl-C, for fewer folds. Its choices hold for `finish`."""

    def chosen_epochs(self) -> int | None:
        """The folds' average best number of epochs, for a learner that has them."""
        return None

    @abstractmethod
    def finish(self) -> Any:
        """The model that has learned from all the training rows."""
