"""Choosing among settings by cross-validation, for every task."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.data import SEPARATOR, Texts
from textwren.errors import DataError, OptionError
from textwren.options.declare import declared, flag, settle
from textwren.progress import Listener
from textwren.tasks.course import Course
from textwren.tasks.model import Model


@dataclass
class Tuning:
    model: Any
    """The winner, trained on all the data."""
    table: list[dict[str, Any]]
    """The candidates, best first: `settings`, the `mean` and `spread` of the folds' `scores`, and `epochs`."""
    suspects: list[dict[str, Any]]
    """The rows whose labels the winner's out-of-fold predictions contradict, most strongly first."""


def _candidates(model: Model, grid: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination. Where the grid has several models, each gets only the options that it uses."""
    specs = declared(model)
    candidates: list[dict[str, Any]] = []
    for name, values in grid.items():
        if name not in specs:
            raise OptionError(f"A {model.task} has no option {flag(name)} to tune.")
        if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
            raise OptionError(f"Give a list of values to try for {flag(name)}.")
    kinds = list(grid.get("model", [model.get_params()["model"]]))
    for values in itertools.product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        for name in grid:
            users = specs[name].models or kinds
            if settings.get("model", kinds[0]) not in users and any(kind in users for kind in kinds):
                del settings[name]
        if repr(settings) not in map(repr, candidates):
            candidates.append(settings)
    return candidates


def tune(
    model: Model, texts: Any, labels: Any = None, *, grid: dict[str, Any] | None = None, folds: int = 5,
    sample_weight: Any = None, listener: Listener | None = None,
) -> Tuning:  # fmt: skip
    """Cross-validate `model` under every combination of `grid`'s values, on the same folds, and train the best.

    A model that trains in epochs is retrained for its folds' average best number of them.
    """
    if not isinstance(folds, int) or folds < 2:
        raise OptionError(f"--folds must be a whole number of at least 2, not {folds}.")
    if not isinstance(grid, Mapping | None):
        raise OptionError('Give the grid as a dict of lists, such as {"dropout": [0.2, 0.5]}.')
    if model.get_params().get("checkpoint") or "checkpoint" in (grid or {}):
        raise OptionError("tune doesn't use --checkpoint. Leave it out.")
    listener, candidates = listener or Listener(), _candidates(model, grid or {})
    templates = [type(model)().set_params(**model.get_params() | settings) for settings in candidates]
    for template in templates:
        settle(template)
    parts = model._parts(texts, labels, sample_weight, None, listener)
    for template in templates:  # so that a mistake in the last doesn't waste the training of the others
        template._check_against(parts, settle(template))
    table: list[tuple[float, dict[str, Any]]] = []
    best: Any = None
    for number, (settings, template) in enumerate(zip(candidates, templates, strict=True), 1):
        listener.report(f"Candidate {number} of {len(candidates)}: {template!r}")
        course = Course(template, parts, listener)
        scores = course.validate(folds)
        if course.problem.interrupted:
            raise KeyboardInterrupt
        if not scores:
            raise DataError("There are too few different rows to cross-validate.")
        merit, scores = float(np.mean(scores)), list(map(course.problem.shown[1], scores))
        best = course if all(merit > other for other, _ in table) else best
        with np.errstate(invalid="ignore"):
            figures = {"mean": float(np.mean(scores)), "spread": float(np.std(scores, ddof=1)), "scores": scores}
        table.append((merit, {"settings": settings, **figures, "epochs": course.learner.chosen_epochs()}))
    doubts = best.model._doubts(best.problem, best.outputs, best.held)
    return Tuning(
        best.finish(),
        [row for _, row in sorted(table, key=lambda row: -row[0])],
        [_suspect(each, parts[0]) for each in doubts],
    )


def _suspect(doubt: dict[str, Any], examples: Any) -> dict[str, Any]:
    row = doubt["row"]
    place: dict[str, Any] = {
        "line" if examples.columns else "index": row if examples.lines is None else int(examples.lines[row])
    }
    if isinstance(examples.texts, Texts):
        place["text"] = next(iter(examples.texts[row : row + 1])).replace(SEPARATOR, "\n")
    return {**place, "label": examples.labels[row], "predicted": doubt["predicted"], "doubt": doubt["doubt"]}
