"""Writes docs/reference.md from the code: python scripts/make_reference.py

argparse's help and `inspect.signature` change with the terminal's width and Python's version. So options are read from
the parser's actions, and signatures from the source.
"""

import argparse
import ast
import dataclasses
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import textwren
from textwren.cli import arguments
from textwren.options.declare import Option, declared
from textwren.server import create_app

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
OPENING = """\
# Reference

<!-- Made by `python scripts/make_reference.py`. Change the code, and not this page. -->

Every command, option, class and function, generated from the code. An option has the same name in Python, with `_` for
`-`: `--max-words 500` is `max_words=500`, and `--no-affixes` is `affixes=False`."""


def prose(text: str) -> str:
    """Markdown would take `<unk>` or `__label__` for markup, unless it is in code."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    return "".join(part if index % 2 else re.sub(r"[<*$]|__", escaped, part) for index, part in enumerate(parts))


def escaped(found: re.Match[str]) -> str:
    return "".join("\\" + character for character in found[0])


def table(heads: list[str], rows: list[list[str]]) -> str:
    """Columns with nothing in them are left out."""
    used = [column for column in range(len(heads)) if any(row[column] for row in rows)]
    lines = [heads, ["---"] * len(heads), *rows] if rows else []
    return "\n".join("| " + " | ".join(line[each].replace("|", "\\|") for each in used) + " |" for line in lines)


def commands(parser: argparse.ArgumentParser, name: str = "textwren") -> Iterator[tuple[str, argparse.ArgumentParser]]:
    branches = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not branches:
        yield name, parser
    for branch in branches:
        for word, child in branch.choices.items():
            yield from commands(child, f"{name} {word}")


def declaration(action: argparse.Action, classes: list[type]) -> Option | None:
    """The field that an argument was made from. Names repeat across commands, so its help must match too."""
    specs = (declared(each).get(action.dest) for each in classes)
    return next((spec for spec in specs if spec and action.help.startswith(spec.help.split(" (default: ")[0])), None)


def bounds(spec: Option) -> str:
    low, high = (f"{each:,}" if each is not None else "" for each in (spec.minimum, spec.maximum))
    return f"{low} to {high}" if low and high else f"from {low}" if low else high and f"up to {high}"


def option_rows(parser: argparse.ArgumentParser, task: arguments.Task | None) -> list[list[str]]:
    every = [each for each in vars(arguments).values() if dataclasses.is_dataclass(each) and each is not Option]
    classes, rows = [task.options, task.reading] if task else every, []
    for group in parser._action_groups:
        for action in group._group_actions:
            if action.dest == "help" or action.help == argparse.SUPPRESS:
                continue
            value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
            spec = declaration(action, classes)
            users = "" if group in parser._action_groups[:2] else group.title.removeprefix("for ")
            if task and spec and action.dest in declared(task.options):
                known = declared(task.options)["model"].choices
                models = [model for model in known if model in (spec.models or known)]
                users = "" if len(models) == len(known) else ", ".join(f"`{model}`" for model in models)
            name = f"{', '.join(action.option_strings)} {value}".strip()
            rows.append([f"`{name}`", prose(action.help.replace("%%", "%")), bounds(spec) if spec else "", users])
    return rows


def command_sections() -> Iterator[tuple[str, list[str]]]:
    parsers = dict(commands(arguments.build_parser()))
    for name, parser in parsers.items():
        task = arguments.TASKS.get(name.split()[-1])
        summary = parser.description.partition(" For example:")[0]
        parts, rows = [prose(summary), f"`{parser.usage % {'prog': name}}`"], option_rows(parser, task)
        if name.startswith("textwren tune"):
            train = name.replace("tune", "train")
            shared = option_rows(parsers[train], task)
            lacking = ", ".join(row[0] for row in shared if row not in rows)
            parts.append(f"It takes the arguments of {link(train)}{lacking and f' except {lacking}'}, and these:")
            rows = [row for row in rows if row not in shared]
        yield name, [*parts, table(["Argument", "Meaning", "Range", "For"], rows)]


def link(heading: str) -> str:
    return f"[`{heading}`](#{heading.lower().replace(' ', '-').replace('.', '')})"


def definition(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def signature(function: ast.FunctionDef) -> str:
    if any(ast.unparse(each).endswith("property") for each in function.decorator_list):
        return f"{function.name}: {ast.unparse(function.returns)}"
    parameters = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))
    return f"{function.name}({parameters}) -> {ast.unparse(function.returns)}"


def members(cls: type) -> dict[str, list[str]]:
    """Each public method's and attribute's signature and description. One with no description takes its base's."""
    found: dict[str, list[str]] = {}
    for base in cls.__mro__:
        if not base.__module__.startswith("textwren.") or base.__module__.startswith("textwren.options"):
            continue
        for node, after in pairwise([*definition(base).body, None]):
            if isinstance(node, ast.FunctionDef):
                name, shown, text = node.name, signature(node), ast.get_docstring(node)
            elif isinstance(node, ast.AnnAssign | ast.Assign):
                is_typed = isinstance(node, ast.AnnAssign)
                name = ast.unparse(node.target if is_typed else node.targets[0])
                shown = f"{name}: {ast.unparse(node.annotation)}" if is_typed else name
                text = after.value.value if isinstance(after, ast.Expr) else None
                # A model's other attributes are for the code that drives it.
                if not name.endswith("_") and (hasattr(cls, "fit") or not is_typed or "ClassVar" in shown):
                    continue
            else:
                continue
            if not name.startswith("_") or name in ("__getitem__", "__contains__", "__len__"):
                row = found.setdefault(name, [f"`{shown}`", ""])
                row[1] = row[1] or prose(text or "")
    return found


def class_parts(cls: type) -> Iterator[str]:
    if issubclass(cls, Exception):
        yield f"A subclass of {' and '.join(f'`{base.__name__}`' for base in cls.__bases__)}."
    if hasattr(cls, "fit"):
        yield f"Its keyword arguments are the model's options under {link(f'textwren train {cls.task}')}."
        for name, spec in declared(cls).items():
            if spec.python_only:
                yield f"Only in Python, `{name}`: {prose(spec.help)}."
    rows = members(cls)
    order = sorted(rows, key=lambda name: (name != "fit", "(" not in rows[name][0])) if hasattr(cls, "fit") else rows
    yield table(["Member", "Meaning"], [rows[name] for name in order])


def python_sections() -> Iterator[tuple[str, list[str]]]:
    public = {f"textwren.{name}": getattr(textwren, name) for name in textwren.__all__ if name != "__version__"}
    for name, thing in (public | {"textwren.server.create_app": create_app}).items():
        node = definition(thing)
        parts = list(map(prose, (ast.get_docstring(node) or "").split("\n\n")))
        yield name, [*parts, *class_parts(thing)] if inspect.isclass(thing) else [f"`{signature(node)}`", *parts]


def reference() -> str:
    chapters = {"Commands": dict(command_sections()), "Python": dict(python_sections())}
    parts = [OPENING, *(f"**{title}:** {', '.join(map(link, sections))}" for title, sections in chapters.items())]
    for title, sections in chapters.items():
        parts.append(f"## {title}")
        for heading, body in sections.items():
            parts += [f"### `{heading}`", *body]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
