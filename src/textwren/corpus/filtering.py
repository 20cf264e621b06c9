"""`filter_corpus`: keeping the rows of a corpus that meet every model's cut-off."""

import dataclasses
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from textwren.corpus import ranking
from textwren.corpus.histogram import bars
from textwren.corpus.jobs import Job
from textwren.corpus.ledger import OutputFolder
from textwren.corpus.rules import Rule
from textwren.corpus.run import Run, popped
from textwren.corpus.sifting import Scoring, Sifting, SortingOut
from textwren.corpus.sources import LOAD_OPTIONS
from textwren.errors import OptionError
from textwren.formats.streams import StrPath
from textwren.options.declare import declared
from textwren.options.filtering import CutOffOptions

PER_MODEL = (*declared(CutOffOptions), *LOAD_OPTIONS)


def prepare(
    model: Any, inputs: Any, outputs: list[Any], also: Sequence[dict[str, Any]], options: dict[str, Any]
) -> tuple[Run, Sifting, list[str]]:
    """The run, its work, and a name for each model."""
    given = [{"model": model} | {name: options.pop(name) for name in PER_MODEL if name in options}, *also]
    if not all(isinstance(each, dict) and "model" in each and each.keys() <= {"model", *PER_MODEL} for each in given):
        raise OptionError(f"`also` takes a list of dicts, each with a model and any of: {', '.join(PER_MODEL)}.")
    cuts = [popped(dict(each), CutOffOptions) for each in given]
    run = Run(given, inputs, outputs, options)
    names = [
        os.path.basename(each["model"]) if isinstance(each["model"], str | os.PathLike) else f"model {number}"
        for number, each in enumerate(given, 1)
    ]
    rules = []
    for loaded, name, cut, trial in zip(run.models.get(), names, cuts, run.trial, strict=True):
        rules.append(Rule.of(loaded, name, bool(outputs), **cut))
        rules[-1].scores(loaded, trial, Counter())
    return run, Sifting(run.models, run.columns, run.encoding, rules, len(outputs) > 1), names


def _jobs(run: Run, folders: list[OutputFolder], settings: Any, details: dict[str, Any] | None = None) -> list[Job]:
    jobs = []
    for shard in run.corpus.shards:
        if shard.name not in run.failures:
            path, limits = details[shard.name] if details else (None, None)
            marks = {folder: run.mark(shard, role, settings, limits) for role, folder in enumerate(folders)}
            jobs.append(Job(shard, shard.name, marks, (path, limits)))
    return jobs


def _keep_the_best(run: Run, work: Sifting) -> tuple[list[Job], Counter[str], dict[int, float | None]]:
    """The finished jobs, the counts from scoring, and each percentage's last score."""
    scores, fields, counts = OutputFolder(f"{run.folders[0].state}/scores"), vars(work), Counter[str]()
    # The scores serve any percentage, so that trying another needs no model.
    settings = [dataclasses.replace(rule, best=None if rule.best is None else 0) for rule in work.rules]
    with scores.opened():
        jobs = [job._replace(name=f"{job.name}.keys") for job in _jobs(run, [scores], settings)]
        jobs = run.complete(Scoring(**fields), jobs, [scores], "Scoring")
    for job in jobs:
        counts.update(scores.tally(job.name)["counts"])
    paths = {job.shard.name: f"{scores.path}/{job.name}" for job in jobs}
    percents = {index: rule.best for index, rule in enumerate(work.rules) if rule.best is not None}
    run.listener.progress("Ranking", 0)
    boundaries = [
        ranking.find_boundary(list(paths.values()), row, ranking.share_of(counts["rows"], percent), run.workers)
        for row, percent in enumerate(percents.values(), 1)
    ]
    details = {name: (path, [(each.key, each.ties[path]) for each in boundaries]) for name, path in paths.items()}
    jobs = run.complete(SortingOut(**fields), _jobs(run, run.folders, settings, details), run.folders, "Writing")
    last = [ranking.goodness_of(each.key) if each.rows else None for each in boundaries]
    return jobs, counts, {i: end and end * work.rules[i].direction for i, end in zip(percents, last, strict=True)}


def filter_corpus(
    model: Any, inputs: StrPath | Sequence[StrPath], output: StrPath, *, rejects: StrPath | None = None,
    also: Sequence[dict[str, Any]] = (), **options: Any,
) -> dict[str, Any]:  # fmt: skip
    """Copy the rows that meet a cut-off from files, folders or patterns to the folder `output`, and count them.

    `model` is a path or a model. The options are those of `textwren filter`, such as `label`, `min`, `max`, `best` and
    `cluster`. `also` lists more models, each as a dict with `model` and its own cut-off. If a shard fails, the rest are
    still written, and the DataError has the counts in its `summary`.
    """
    run, work, names = prepare(model, inputs, [output] if rejects is None else [output, rejects], also, options)
    scored, last = None, dict[int, float | None]()
    with run.started([shard.name for shard in run.corpus.shards]):
        if work.is_ranked:
            jobs, scored, last = _keep_the_best(run, work)
        else:
            jobs = run.complete(work, _jobs(run, run.folders, work.rules), run.folders, "Filtering")
        summary, counts = run.summary(jobs)
    summary |= {"kept": counts["kept"], "rejected": counts["rows"] - counts["kept"], "models": []}
    for index, (rule, name) in enumerate(zip(work.rules, names, strict=True)):
        start, source = f"{index} bin ", scored or counts
        fine = {key.removeprefix(start): count for key, count in source.items() if key.startswith(start)}
        found = {"last_of_the_best": last.get(index), "scored": sum(fine.values()), "histogram": bars(fine, rule.score)}
        summary["models"].append(rule.described(name, source, f"{index} ") | found)
    return run.conclude(summary)
