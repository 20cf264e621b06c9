"""How an option is declared and checked."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from textwren.errors import OptionError

Options = TypeVar("Options")


@dataclasses.dataclass(frozen=True)
class Option:
    """What the command line, the checks and the reference need to know about one field."""

    help: str
    type: type = str
    choices: Sequence[str] = ()
    minimum: float | None = None
    maximum: float | None = None
    many: bool = False
    """Takes a list: on the command line the option is repeated, or numbers are joined by commas."""
    models: Mapping[str, Any] | None = None
    """The models that use the option, each with its default (None: from the data). Left out, all use it."""
    path: bool = False
    common: bool = False
    python_only: bool = False
    metavar: str | None = None


def option(help: str, type: type = str, default: Any = None, **details: Any) -> Any:
    """Declare a dataclass field that is also a command-line option."""
    return dataclasses.field(default=default, metadata={"option": Option(help, type, **details)})


def like(options: Any, name: str, models: Mapping[str, Any] | None, **changes: Any) -> Any:
    """Declare another task's option again, for other models."""
    spec = dataclasses.replace(declared(options)[name], models=models, **changes)
    return dataclasses.field(default=None, metadata={"option": spec})


def declared(options: Any) -> dict[str, Option]:
    """The options of a dataclass or of one of its instances, by name."""
    return {field.name: field.metadata["option"] for field in dataclasses.fields(options)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_value(name: str, spec: Option, value: Any) -> None:
    if spec.choices and value not in spec.choices:
        raise OptionError(f"{flag(name)} can't be {value!r}. Choose from {', '.join(spec.choices)}.")
    if spec.type is bool and value not in (True, False):
        raise OptionError(f"{flag(name)} takes True or False, not {value!r}.")
    if spec.path and not isinstance(value, str | os.PathLike) and not (name == "vectors" and hasattr(value, "task")):
        raise OptionError(f"{flag(name)} takes a path, not {value!r}.")
    if spec.type not in (int, float):
        return
    if isinstance(value, bool) or not hasattr(value, "__index__" if spec.type is int else "__float__"):
        raise OptionError(f"{flag(name)} takes a {'whole ' * (spec.type is int)}number, not {value!r}.")
    if not abs(value) < float("inf"):
        raise OptionError(f"{flag(name)} must be a finite number, not {value}.")
    if spec.minimum is not None and value < spec.minimum:
        raise OptionError(f"{flag(name)} must be at least {spec.minimum}, not {value}.")
    if spec.maximum is not None and value > spec.maximum:
        raise OptionError(f"{flag(name)} must be at most {spec.maximum}, not {value}.")


def _native(value: Any) -> Any:
    """PyTorch and JSON don't take NumPy's numbers."""
    return value.item() if getattr(value, "shape", None) == () else value


def settle(options: Any) -> dict[str, Any]:
    """Check every option and return the values, with the chosen model's defaults filled in."""
    defaults: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(options)}
    model: str = getattr(options, "model", None) or defaults.get("model", "")
    values = {}
    for name, spec in declared(options).items():
        value = getattr(options, name)
        if value is None:
            values[name] = (spec.models or {}).get(model, defaults[name])
            continue
        if spec.models is not None and model not in spec.models:
            users = [each for each in spec.models if each in declared(options)["model"].choices]
            raise OptionError(
                f"The {model} model doesn't use {flag(name)}; it is for {', '.join(users)}. "
                "Leave it out, or change --model."
            )
        if spec.many and isinstance(value, Mapping) and spec.type is str:
            values[name] = value
            continue
        if spec.many:
            value = value.tolist() if hasattr(value, "tolist") else value
            value = list(value) if isinstance(value, list | tuple) else [value]
            if not value:
                raise OptionError(f"{flag(name)} can't be an empty list. Leave it out.")
        for item in value if spec.many else [value]:
            check_value(name, spec, item)
        values[name] = list(map(_native, value)) if spec.many else _native(value)
    return values


def checked(kind: type[Options], options: Mapping[str, Any]) -> Options:
    """A dataclass of options, with its values settled."""
    return kind(**settle(kind(**options)))
