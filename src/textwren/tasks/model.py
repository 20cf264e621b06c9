"""What every task's class has: options, saving, pickling and `info`."""

import os
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from textwren.errors import NotFittedError, OptionError
from textwren.formats.model_file import write_model
from textwren.formats.streams import StrPath
from textwren.options.declare import declared
from textwren.version import __version__

# These say how one run went about its work, and not what the model is.
_NOT_SAVED = ("threads", "init")


class Model(ABC):
    """Subclasses also inherit a dataclass of options, whose fields are the parameters that scikit-learn sees."""

    task: ClassVar[str]
    history_: list[dict[str, Any]]
    """The figures of each training step."""

    @abstractmethod
    def _learned(self) -> dict[str, Any]:
        """What training found, as JSON values and arrays."""

    @abstractmethod
    def _restore(self, learned: dict[str, Any]) -> None: ...

    @abstractmethod
    def _facts(self) -> dict[str, Any]: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in declared(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - declared(self).keys():
            raise OptionError(f"{type(self).__name__} has no option {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "history_")

    def _check_fitted(self) -> None:
        if not hasattr(self, "history_"):
            raise NotFittedError(f"This {type(self).__name__} hasn't been trained. Call fit, or use textwren.load.")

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
        return {**header, **self._learned()}

    def _set_state(self, state: dict[str, Any]) -> None:
        self._restore(state)
        self._settings, self.history_ = state["settings"], state["history"]

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        settings = state["settings"].items()
        model = cls().set_params(
            **{name: dict(value["pairs"]) if isinstance(value, dict) else value for name, value in settings}
        )
        model._set_state(state)
        return model

    def save(self, path: StrPath) -> None:
        """Write the model as one self-contained `.wren` file, whole or not at all."""
        write_model(path, self._state())

    def info(self) -> dict[str, Any]:
        """What the model is, what it learned from, and how it scored."""
        self._check_fitted()
        return {"task": self.task, **self._facts(), "settings": self._settings, "history": self.history_}

    def __getstate__(self) -> dict[str, Any]:
        return {"params": self.get_params(), "state": self._state() if self.__sklearn_is_fitted__() else None}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled["params"])
        if pickled["state"]:
            self._set_state(pickled["state"])


def _plain(value: Any) -> Any:
    """An option's value as JSON can hold it. A dict becomes pairs, since its keys may be numbers."""
    if isinstance(value, dict):
        return {"pairs": [_plain(pair) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.path.basename(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
