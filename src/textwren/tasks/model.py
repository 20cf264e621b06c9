"""What every task's class has: options, saving, pickling and `info`."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Sized
from typing import Any, ClassVar, Self

import numpy as np

from textwren.errors import NotFittedError, OptionError
from textwren.formats.model_file import write_model
from textwren.formats.streams import StrPath
from textwren.formats.table import Columns
from textwren.options.declare import declared, flag, settle
from textwren.options.predicting import PredictOptions
from textwren.progress import Listener
from textwren.tasks.registry import revive
from textwren.threads import thread_count
from textwren.training.learner import Learner, Problem
from textwren.training.splits import Fold, folds_of
from textwren.version import __version__

# These say how one run went about its work, and not what the model is.
_NOT_SAVED = ("threads", "device", "init", "checkpoint", "gazetteer")


class Model(ABC):
    """Subclasses also inherit a dataclass of options, whose fields are the parameters that scikit-learn sees."""

    task: ClassVar[str]
    title: ClassVar[str]
    unit: ClassVar[str] = "rows"
    history_: list[dict[str, Any]]
    """The figures of each training step."""
    held_out_: dict[str, Any] | None
    """The scores on rows that the scored model hadn't learned from, and how those were chosen."""
    columns_: Columns | None
    """The columns of the training file."""
    interrupted_ = False
    """Whether Ctrl-C ended training early."""
    takes_pairs_: bool = False
    """Whether each input is two sentences."""
    threads: int | None
    device: str | None
    _scorer: Any
    _rows: int

    @abstractmethod
    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        """Data from files. It is read as the training data was, if the model is trained or that data is given."""

    @abstractmethod
    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        """The training examples, checked, and after them the dev examples if there are any."""

    @abstractmethod
    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner: ...

    @abstractmethod
    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """Two numbers for each row: rows of a group stay on one side of a split, and a stratum is spread evenly."""

    def _folds(self, groups: np.ndarray, strata: np.ndarray, seed: int, count: int | None) -> list[Fold]:
        return folds_of(groups, strata, seed, count)

    @abstractmethod
    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        """Fit whatever turns outputs into answers, on each fold's held-out rows, and return their metrics.

        There may be no folds.
        """

    def _check_against(self, parts: list[Any], settings: dict[str, Any]) -> None:  # noqa: B027
        """Refuse options that don't go with each other or with the data, where that is known before any work."""

    def _doubts(self, problem: Problem, outputs: list[np.ndarray], rows: np.ndarray) -> list[dict[str, Any]]:
        """The held-out rows whose labels are most likely wrong, worst first."""
        return []

    def _use(self, scorer: Any) -> None:
        scorer.run_on(thread_count(self.threads), self.device)
        self._scorer = scorer

    def _threads_for(self, runs: Sized) -> int:
        """A scorer that spreads its own work over the cores gets one run at a time."""
        return 1 if len(runs) == 1 or self._scorer.threaded else thread_count(self.threads)

    @abstractmethod
    def _learned(self) -> dict[str, Any]:
        """What training found, as JSON values and arrays."""

    @abstractmethod
    def _restore(self, learned: dict[str, Any]) -> None: ...

    def _facts(self) -> dict[str, Any]:
        return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options, by name."""
        return {name: getattr(self, name) for name in declared(self)}

    def set_params(self, **params: Any) -> Self:
        """Change options. `threads` and `device` apply at once, and the rest at the next `fit`."""
        if unknown := params.keys() - declared(self).keys():
            raise OptionError(f"{type(self).__name__} has no option {min(unknown)!r}.")
        vars(self).update(params)
        if self._is_fitted() and params.keys() & {"threads", "device"}:
            self._use(self._scorer)
        return self

    def _is_fitted(self) -> bool:
        return hasattr(self, "history_")

    __sklearn_is_fitted__ = _is_fitted

    def _check_fitted(self) -> None:
        if not hasattr(self, "history_"):
            raise NotFittedError(f"This {type(self).__name__} hasn't been trained. Call fit, or use textwren.load.")

    def _predicting(self, options: dict[str, Any], *used: str) -> dict[str, Any]:
        """The options of prediction that this task uses. Any other is an error."""
        given = settle(PredictOptions(**options))
        if unused := [name for name, value in given.items() if value and name not in used]:
            raise OptionError(f"A {self.title} doesn't use {flag(unused[0])}. Leave it out.")
        return {name: given[name] for name in used}

    @classmethod
    def _around(cls, scorer: Any, kind: str, rows: int = 0, **options: Any) -> Self:
        """A model that wasn't trained here."""
        model = cls().set_params(**options)
        model._use(scorer)
        model._settings = {"model": kind} | {name: value for name, value in options.items() if name not in _NOT_SAVED}
        model._rows, model.held_out_, model.columns_, model.history_ = rows, None, None, []
        return model

    def _given(self) -> dict[str, Any]:
        """The options that aren't at their defaults."""
        defaults = type(self)().get_params()
        return {name: value for name, value in self.get_params().items() if _plain(value) != defaults[name]}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._given().items())})"

    def _note_settings(self) -> None:
        """Called when training ends: options may be changed afterwards, but the file must say what made the model."""
        given = {name: value for name, value in self.get_params().items() if value is not None}
        self._settings = {
            name: _plain(value)
            for name, value in (type(self)().get_params() | given).items()
            if name not in _NOT_SAVED and value is not None
        }

    def _state(self) -> dict[str, Any]:
        self._check_fitted()
        header = {"task": self.task, "written_by": __version__, "settings": self._settings, "history": self.history_}
        columns = self.columns_ and dataclasses.asdict(self.columns_)
        training = {
            "held_out": self.held_out_,
            "columns": columns,
            "rows": self._rows,
            "interrupted": self.interrupted_,
        }
        return {**header, **training, "scorer": self._scorer.state(), **self._learned()}

    def _set_state(self, state: dict[str, Any]) -> None:
        self._settings, self.held_out_, self._rows = state["settings"], state["held_out"], state["rows"]
        self.columns_, self.interrupted_ = state["columns"] and Columns(**state["columns"]), state["interrupted"]
        _check_training(self.held_out_, self.columns_)
        self._use(revive(state["scorer"]))
        self._restore(state)
        self.history_ = state["history"]

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        settings = state["settings"].items()
        model = cls().set_params(
            **{name: dict(value["pairs"]) if isinstance(value, dict) else value for name, value in settings}
        )
        model._set_state(state)
        return model

    def save(self, path: StrPath, *, listener: Listener | None = None) -> None:
        """Write the model as one self-contained `.wren` file, whole or not at all."""
        write_model(path, self._state())

    def info(self) -> dict[str, Any]:
        """What the model is, what it learned from, and how it scored."""
        self._check_fitted()
        kind = {"task": self.task, "model": self._settings["model"], f"training_{self.unit}": self._rows or None}
        training: dict[str, Any] = {
            "columns": self.columns_ and dataclasses.asdict(self.columns_),
            "held_out": self.held_out_,
        }
        training |= {"interrupted": True} if self.interrupted_ else {}
        return {
            **kind,
            **self._scorer.facts(),
            **self._facts(),
            **training,
            "settings": self._settings,
            "history": self.history_,
        }

    def __getstate__(self) -> dict[str, Any]:
        if not self._is_fitted():
            return {"params": self.get_params(), "state": None}
        return {"params": self.get_params() | {"device": None}, "state": self._state()}  # it may open where no GPU is

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled["params"])
        if pickled["state"]:
            self._set_state(pickled["state"])


def _check_training(held_out: Any, columns: Any) -> None:
    if held_out is not None and (type(held_out["method"]), type(held_out["rows"])) != (str, int):
        raise ValueError("its held-out scores are impossible")
    if columns is not None:
        names = [*columns.text, *(each for each in (columns.label, columns.label_separator) if each is not None)]
        if not isinstance(columns.text, list | tuple) or not all(isinstance(name, str) for name in names):
            raise ValueError("its columns' names are impossible")


def _plain(value: Any) -> Any:
    """An option's value as JSON can hold it. A dict becomes pairs, since its keys may be numbers."""
    if isinstance(value, Model):
        return repr(value)
    if isinstance(value, dict):
        return {"pairs": [_plain(pair) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.isabs(value)):
        return os.path.basename(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
