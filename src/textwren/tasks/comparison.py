"""Models on the same test data: their scores, speeds and sizes, and whether the differences are more than chance."""

import json
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textwren.errors import DataError, OptionError
from textwren.progress import Listener
from textwren.tasks import row_findings as rows
from textwren.tasks import sentence_findings as sentences
from textwren.tasks import text_findings as texts
from textwren.tasks.assessment import Assessment
from textwren.tasks.findings import Basis, Findings
from textwren.tasks.inputs import count
from textwren.tasks.loading import load
from textwren.tasks.model import Model
from textwren.training.bootstrap import CONFIDENCE, RESAMPLES, difference_intervals

_TASKS = {
    "classifier": (rows.classifier_findings, rows.classifier_basis),
    "regressor": (rows.regressor_findings, rows.regressor_basis),
    "autoencoder": (rows.autoencoder_findings, rows.autoencoder_basis),
    "tagger": (sentences.tagger_findings, sentences.tagger_basis),
    "parser": (sentences.parser_findings, sentences.parser_basis),
    "lm": (texts.lm_findings, texts.lm_basis),
    "vectors": (texts.vectors_findings, texts.vectors_basis),
    "seq2seq": (texts.seq2seq_findings, texts.seq2seq_basis),
}
_LOWER_IS_BETTER = ("perplexity", "error")
_TIMED_SECONDS = 0.3


class Entry(NamedTuple):
    name: str
    model: Any
    path: Any = None

    def size(self) -> int:
        """The bytes of its file or, if it came from none, of what a file would hold."""
        if self.path is not None:
            return os.path.getsize(self.path)
        sizes: list[int] = []
        header = json.dumps(self.model._state(), default=lambda array: sizes.append(array.nbytes))
        return len(header) + sum(sizes)


@dataclass
class Outcome:
    """What is kept of a model's run."""

    entry: Entry
    scores: dict[str, Any]
    findings: Findings | None = None
    basis: Any = None
    per_second: float = 0.0


def compare(models: Any, *data: Any, seed: int = 0, **options: Any) -> dict[str, Any]:
    """Score models of one task on the same data, which is given as to their `evaluate`, with its options.

    `models` is a list of models or of their paths, or a dict of those by name. The result's "models" has each one's
    `score`, its `difference` from the first model's with a 95% `interval`, `per_second`, `bytes` and all its `scores`.
    """
    if len(entries := entries_of(models)) < 2:
        raise OptionError("Give two or more models to compare. For one, call its evaluate.")
    return comparison_of(outcomes_of(entries, [lasting(data)] * len(entries), options), seed)


def lasting(data: Sequence[Any]) -> list[Any]:
    """An iterator would serve only the first model."""
    return [list(each) if isinstance(each, Iterator) else each for each in data]


def entries_of(models: Any, opener: Any = load) -> list[Entry]:
    """From a model, a path, a list of those or a dict of them by name."""
    models = [models] if isinstance(models, str | os.PathLike | Model) else models
    given = list(models.values() if isinstance(models, Mapping) else models)
    if not given or not all(isinstance(each, str | os.PathLike | Model) for each in given):
        raise OptionError("Give a model or the path of one, or a list or dict of those, and then the data.")
    entries = []
    for each in given:
        if isinstance(each, Model):
            entries.append(Entry(each.info()["model"], each))
        else:
            entries.append(Entry(os.path.basename(each), opener(each), each))
    names = list(map(str, models)) if isinstance(models, Mapping) else [each.name for each in entries]
    names = [f"{name} ({at})" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]
    entries = [each._replace(name=name) for each, name in zip(entries, names, strict=True)]
    for each in entries:
        if each.model.task != entries[0].model.task:
            raise OptionError(
                f"{names[0]} is a {entries[0].model.title} and {each.name} is a {each.model.title}, "
                "so they can't be compared. Give models of one task."
            )
    return entries


def outcomes_of(
    entries: list[Entry], data: list[Any], options: dict[str, Any], detailed: int = 0, listener: Listener | None = None
) -> list[Outcome]:
    """Run each model once over its own reading of the data. The first `detailed` also get their findings."""
    outcomes = []
    for at, (entry, given) in enumerate(zip(entries, data, strict=True)):
        model, (findings, basis) = entry.model, _TASKS[entry.model.task]
        (listener or Listener()).progress("Scoring", at, len(entries))
        run = model._assess(*given, **options)
        outcome = Outcome(entry, run.scores, findings(model, run) if at < detailed else None)
        if len(entries) > 1:
            outcome.basis, outcome.per_second = basis(model, run), _speed(run)
        outcomes.append(outcome)
    return outcomes


def _speed(run: Assessment) -> float:
    """Inputs a second, now that the model is warm. A slow model is timed on an even sample, and a quick one on all."""

    def seconds(size: int) -> float:
        sample = run.inputs if size == total else run.chosen(np.arange(size) * total // size)
        started = time.perf_counter()
        run.predict(sample)
        return time.perf_counter() - started

    total = count(run.inputs)
    seconds(min(total, 2))  # a sample's arrays may be of a kind that the kernels haven't met
    times = [seconds(size := min(total, 64))]
    while size < total and times[0] < _TIMED_SECONDS:
        times = [seconds(size := min(total, 4 * size))]
    while len(times) < 5 and sum(times) < _TIMED_SECONDS:
        times.append(seconds(size))
    return size / min(times)


def _same(first: list[Any], second: list[Any]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b for a, b in pairs)


def _obstacle(first: Outcome, other: Outcome) -> str | None:
    """Why two models' scores, though of the same name, aren't on one scale."""
    a, b = first.entry.model, other.entry.model
    if a.task == "lm" and not a._scorer.words.splitter.is_like(b._scorer.words.splitter):
        return "they split or normalise text differently, so their perplexities are over different tokens"
    if a.task == "autoencoder" and set(a.words_ or ()) != set(b.words_ or ()):
        return "they restore different sets of words, so their errors measure different things"
    return None


def _headline(outcomes: list[Outcome]) -> str:
    first, shared = outcomes[0], list(outcomes[0].basis.tallies)
    for each in outcomes[1:]:
        names = f"{first.entry.name} and {each.entry.name}"
        if not (shared := [name for name in shared if name in each.basis.tallies]):
            kinds = " and ".join(next(iter(one.basis.tallies)) for one in (first, each))
            raise OptionError(f"{names} have different kinds of score ({kinds}). Evaluate each on its own.")
        if not _same(first.basis.gold, each.basis.gold):
            raise DataError(
                f"{names} take different answers from this data, so they can't be compared. "
                "Name the same column for both, or evaluate each on its own."
            )
    return shared[0]


def comparison_of(outcomes: list[Outcome], seed: int = 0) -> dict[str, Any]:
    first, headline, notes = outcomes[0], _headline(outcomes), []
    models = [
        {
            "model": each.entry.name, "score": each.scores[headline], "difference": None, "interval": None,
            "per_second": each.per_second, "bytes": each.entry.size(), "scores": each.scores,
        }
        for each in outcomes
    ]  # fmt: skip
    compared = [0]
    for at, each in enumerate(outcomes[1:], 1):
        is_finite = math.isfinite(first.scores[headline] + each.scores[headline])
        if obstacle := _obstacle(first, each) or (None if is_finite else "a score is infinite"):
            notes.append(
                f"The score of {each.entry.name} can't be compared with that of {first.entry.name}: {obstacle}."
            )
        else:
            compared.append(at)
    bases: list[Basis] = [outcomes[at].basis for at in compared]
    fair, unit, terms = np.logical_and.reduce([each.fair for each in bases]), first.basis.unit, first.basis.terms
    fair |= terms is not None and all(_same(terms, each.terms or []) for each in bases)
    size = int(fair.sum()) * (len(bases) > 1)
    if len(bases) > 1 and size < 2:
        notes.append(f"The scores can't be compared: that takes two or more {unit} that every model can score in full.")
    elif size:
        tallies = [each.tallies[headline](fair) for each in bases]
        if size < len(fair):
            notes.append(
                f"The scores compared are on the {size:,} of {len(fair):,} {unit} whose words all models know."
            )
            for at, tally in zip(compared, tallies, strict=True):
                models[at]["score"] = tally.score()
        for at, interval in zip(compared[1:], difference_intervals(tallies, seed).tolist(), strict=True):
            models[at] |= {"difference": models[at]["score"] - models[0]["score"], "interval": interval}
    return {
        "task": first.entry.model.task, "headline": headline, "higher_is_better": headline not in _LOWER_IS_BETTER,
        "unit": unit, "compared": size, "confidence": CONFIDENCE, "resamples": RESAMPLES, "notes": notes,
        "models": models,
    }  # fmt: skip
