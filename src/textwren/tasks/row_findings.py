"""Findings and bases of comparison for classifiers, regressors and autoencoders."""

from typing import Any

import numpy as np
from scipy import sparse

from textwren.errors import OptionError
from textwren.tasks.assessment import Assessment
from textwren.tasks.classifier import likeliest_labels
from textwren.tasks.findings import Basis, Case, Confusion, Findings, Scatter, Spread, shown_inputs, worst
from textwren.training import bootstrap
from textwren.training.metrics import reliability

_MISTAKES = "Most confident mistakes"


def _label_sets(model: Any, run: Assessment) -> tuple[Any, Any] | None:
    """Sparse matrices of the true labels and the predicted, unless each row has just one of each."""
    if "precision_at_1" in run.scores:
        true, places = run.truth > 0, (np.arange(len(run.shares)), run.shares.argmax(axis=1))
    elif model.thresholds_ is not None:
        true, places = run.truth >= 0.5, model._said(run.shares, model.thresholds_).nonzero()
    else:
        return None
    return true.astype(np.int64), sparse.csr_array((np.ones(len(places[0]), np.int64), places), true.shape)


def _cases(model: Any, run: Assessment, rows: np.ndarray, figures: Any, true: Any, said: Any) -> list[Case]:
    """The last three have an item for each of the rows."""
    try:
        results = model.results(run.chosen(rows), explain=True)
    except OptionError:  # this kind of model can't explain itself
        results = [{"evidence": []}] * len(rows)
    lines = rows if run.data.lines is None else run.data.lines[rows]
    return [
        Case(
            f"{'line' if run.data.columns else 'item'} {lines[at]}",
            figures[at],
            {"text": text, "true": true[at], "predicted": said[at]},
            [(piece["text"], piece["weight"]) for piece in results[at]["evidence"]],
        )
        for at, text in enumerate(shown_inputs(run, rows))
    ]


def _evidence_note(cases: list[Case], meaning: str) -> str:
    return meaning if any(case.evidence for case in cases) else "This model doesn't say which words moved it."


def classifier_findings(model: Any, run: Assessment) -> Findings:
    shares, names = run.shares, run.names
    if sets := _label_sets(model, run):
        true, said = sets
        missed, extra = true - true * said, said - true * said
        wanted = true[:, : shares.shape[1]].astype(np.bool_).toarray()
        is_wrong = (missed + extra).sum(axis=1) > 0
        gaps = np.maximum(abs(shares - wanted).max(axis=1), missed[:, shares.shape[1] :].sum(axis=1) > 0)
        rows = worst(gaps, is_wrong)
        figures = [{"largest error in a probability": float(gaps[row])} for row in rows]
        labels = [[[names[k] for k in each[[row]].nonzero()[1]] for row in rows] for each in sets]
        sides = [
            sparse.hstack([each, is_wrong[:, None] & (each.sum(axis=1) == 0)[:, None]]) for each in (missed, extra)
        ]
        counts = sides[0].T @ sides[1] + sparse.diags_array(np.append((true * said).sum(axis=0), 0), dtype=np.int64)
        note = "Off the diagonal, each label that a text missed is counted against each that it was wrongly given."
        confusion, bins = Confusion(names, sparse.csr_array(counts), note), reliability(shares.ravel(), wanted.ravel())
    else:
        true, said, chances = likeliest_labels(run.truth), shares.argmax(axis=1), shares.max(axis=1)
        rows = worst(chances, is_wrong := true != said)
        figures = [{"probability": float(chances[row])} for row in rows]
        labels = [[[names[k]] for k in each[rows]] for each in (true, said)]
        confusion, bins = Confusion.of(names, true, said), reliability(chances, ~is_wrong)
    cases = _cases(model, run, rows, figures, *labels)
    note = _evidence_note(cases, "Evidence with a plus spoke for the prediction, and with a minus against it.")
    headline = "precision_at_1" if "precision_at_1" in run.scores else "macro_f1" if sets else "accuracy"
    return Findings(headline, _MISTAKES, cases, int(is_wrong.sum()), note, confusion, bins)


def classifier_basis(model: Any, run: Assessment) -> Basis:
    gold = [run.data.labels]
    if not (sets := _label_sets(model, run)):
        return Basis.of("rows", gold, accuracy=bootstrap.mean(likeliest_labels(run.truth) == run.shares.argmax(axis=1)))
    true, said = sets
    if "precision_at_1" in run.scores:
        return Basis.of("rows", gold, precision_at_1=bootstrap.mean((true * said).sum(axis=1)))
    accuracy = bootstrap.mean((true != said).sum(axis=1) == 0)
    return Basis.of("rows", gold, macro_f1=bootstrap.macro_f1(true, said), accuracy=accuracy)


def regressor_findings(model: Any, run: Assessment) -> Findings:
    errors = run.said - run.true
    rows = worst(abs(errors))
    figures = [{"error": error} for error in errors[rows].tolist()]
    cases = _cases(model, run, rows, figures, run.true[rows].tolist(), run.said[rows].tolist())
    return Findings(
        "r2",
        "Largest errors",
        cases,
        len(errors),
        _evidence_note(cases, "Evidence with a plus raised the prediction, and with a minus lowered it."),
        spread=Spread.of("predicted − true", errors),
        scatter=Scatter.of(("true", "predicted"), run.true, run.said, same_scale=True),
    )


def regressor_basis(model: Any, run: Assessment) -> Basis:
    return Basis.of("rows", [run.true], r2=bootstrap.r2(run.true, run.said))


def autoencoder_findings(model: Any, run: Assessment) -> Findings:
    rows = worst(run.errors)
    cases = [
        Case(f"row {row + 1}", {"error": float(run.errors[row])}, {"text": text})
        for row, text in zip(rows, shown_inputs(run, rows), strict=True)
    ]
    return Findings("error", "Oddest rows", cases, len(run.errors), spread=Spread.of("error", run.errors))


def autoencoder_basis(model: Any, run: Assessment) -> Basis:
    return Basis.of("rows", [len(run.errors)], error=bootstrap.mean(run.errors))
