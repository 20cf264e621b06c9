"""From dataclasses of options to flags and their help, and back."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any

from textwren.options.declare import Option, declared, flag


def given(arguments: argparse.Namespace, options: type) -> dict[str, Any]:
    """The options of one dataclass that the user gave."""
    return {name: value for name in declared(options) if (value := getattr(arguments, name, None)) is not None}


def number_list(kind: type) -> Callable[[str], list[Any]]:
    def numbers(text: str) -> list[Any]:
        return [kind(part) for part in text.split(",")]

    return numbers


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _help(spec: Option, default: Any) -> str:
    defaults = {_shown(value) for value in (spec.models or {"": default}).values() if value is not None}
    text, _, described = spec.help.partition(" (default: ")
    text += f": {', '.join(spec.choices)}" if spec.choices else ""
    if len(defaults) > 1 and spec.models:
        defaults = {
            ", ".join(f"{_shown(value)} for {model}" for model, value in spec.models.items() if value is not None)
        }
    default = described.removesuffix(")") or "".join(defaults)
    return (f"{text} (default: {default})" if default else text).replace("%", "%%")


def add_options(parser: argparse.ArgumentParser, options: type, title: str, action: Any = None) -> None:
    """Common options join the first group, and the rest are grouped by the models that use them."""
    groups: dict[str, Any] = {}
    known = declared(options)["model"].choices if "model" in declared(options) else ()

    def users(spec: Option) -> list[str]:
        """The models that use an option, unless all do."""
        models = [model for model in spec.models or () if model in known]
        return models if len(models) < len(known) else []

    # Those for every model come first, and then the groups in the order of the models.
    def place(field: Any) -> tuple[int, int]:
        models = list(map(known.index, users(field.metadata["option"])))
        return (min(models), -len(models)) if models else (-1, 0)

    for field in sorted(dataclasses.fields(options), key=place):
        spec: Option = field.metadata["option"]
        if spec.python_only:
            continue
        name = f"for {', '.join(users(spec))}" if users(spec) else title
        if not spec.common and name not in groups:
            groups[name] = parser.add_argument_group(name)
        details: dict[str, Any] = {"action": "store_const", "const": True}
        if spec.type is bool and any((spec.models or {}).values()):
            details = {"action": argparse.BooleanOptionalAction}
        elif spec.type is not bool:
            metavar = spec.metavar or ("NAME" if spec.choices else "N" if spec.type is int else "X")
            details = {"type": spec.type, "metavar": metavar}
        if spec.many:
            details |= {"action": "append"} if spec.type is str else {"type": number_list(spec.type)}
        if action:
            details |= {"action": action, "nargs": 0 if spec.type is bool else None}
        (parser if spec.common else groups[name]).add_argument(
            flag(field.name), help=_help(spec, field.default), **details
        )
