"""What filtering and predicting share: the corpus, models and workers of a run, and doing only what is missing."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from textwren.corpus import storage
from textwren.corpus.jobs import EXAMPLES, Job, Work
from textwren.corpus.ledger import OutputFolder, fingerprint
from textwren.corpus.reading import first_rows, line_encoding, text_columns
from textwren.corpus.shards import INSIDE_MARK, Shard, find_corpus
from textwren.corpus.sources import Models
from textwren.corpus.workers import LocalWorkers
from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.formats.plurals import some
from textwren.options.declare import declared, settle
from textwren.options.filtering import ShardReadOptions
from textwren.options.training import RunOptions
from textwren.progress import Listener
from textwren.threads import thread_count

_TRIAL_ROWS, _TRIAL_BYTES = 1000, 1 << 16


class UnfinishedError(DataError):
    """Some shards failed. The others are written, and `summary` counts them."""

    summary: dict[str, Any]


def popped(options: dict[str, Any], kind: type) -> dict[str, Any]:
    """Take one dataclass's options out of a caller's, and check them."""
    return settle(kind(**{name: options.pop(name) for name in declared(kind) if name in options}))


class Run:
    def __init__(self, models: list[dict[str, Any]], inputs: Any, outputs: list[Any], options: dict[str, Any]) -> None:
        self.listener: Listener = options.pop("listener", None) or Listener()
        self.cluster = options.pop("cluster", None)
        reading, running = popped(options, ShardReadOptions), popped(options, RunOptions)
        if options:
            raise OptionError(f"There is no option {min(options)!r}.")
        self.threads, self.encoding = thread_count(running["threads"]), line_encoding(reading["encoding"])
        self.folders = [OutputFolder(storage.located(path)) for path in outputs]
        if len({folder.path for folder in self.folders}) < len(outputs):
            raise OptionError("The kept rows and the rejects need a folder each. Change --rejects.")
        self.corpus = find_corpus(inputs, reading["format"], [folder.path for folder in self.folders])
        if skipped := self.corpus.skipped:
            self.listener.notice(
                f"Not read, being hidden, an earlier output, or not JSON Lines, Parquet or text: {some(skipped)}."
            )
        self.models = Models(models, running["threads"], running["device"], self.listener)
        self.failures: dict[str, str] = {}
        self.reused = 0
        self._look_at_first_rows(reading["text_column"])

    def _look_at_first_rows(self, given: list[str] | None) -> None:
        """Choose the columns, and keep a few rows to try the models on, so that mistakes show before any work."""
        models = self.models.get()
        self.columns = {shard.kind: [given or ["text"]] * len(models) for shard in self.corpus.shards}
        self.fields: set[str] = set()
        self.trial = [Texts.pack([])] * len(models)
        for kind, (shard, block, records) in first_rows(self.corpus.shards, self.encoding).items():
            chosen = [text_columns(shard, records, given, model, self.listener) for model in models]
            self.columns[kind] = [columns for columns, _ in chosen]
            self.fields.update(*records)
            for sentence in dict.fromkeys(sentence for _, sentence in chosen):
                self.listener.report(sentence)
            with contextlib.suppress(DataError):
                parsed = block.parse({name for names in self.columns[kind] for name in names})
                texts = [parsed.texts(names, parsed.sound[:_TRIAL_ROWS]) for names in self.columns[kind]]
                self.trial = [each[: np.searchsorted(each.offsets, each.offsets[0] + _TRIAL_BYTES)] for each in texts]

    def mark(self, shard: Shard, *settings: Any) -> str:
        """The fingerprint of all that decides a shard's output."""
        return fingerprint(shard, self.models.identity, self.columns[shard.kind], self.encoding, settings)

    @contextlib.contextmanager
    def started(self, names: list[str]) -> Iterator[None]:
        """Claim the output folders for files of these names, and find the workers."""
        paths = Counter(f"{folder.path}/{name}" for folder in self.folders for name in names)
        if twice := [path for path, count in paths.items() if count > 1]:
            raise OptionError(f"Two outputs would both be {twice[0]}. Rename an input, or give other folders.")
        inputs = {storage.located(shard.path) for shard in self.corpus.shards}
        for folder in self.folders:
            folder.check(names, inputs)
        with contextlib.ExitStack() as stack:
            self.workers: Any = LocalWorkers(self.threads, self.listener)
            if self.cluster:
                from textwren.corpus.cluster import connected

                self.workers = stack.enter_context(connected(self.cluster, self.listener))
            for folder in self.folders:
                stack.enter_context(folder.opened())
                if storage.is_inside(folder.path, self.corpus.root):
                    storage.open_file(f"{folder.path}/{INSIDE_MARK}", "wb").close()
            if self.cluster:
                self.models.share(self.folders[0].parts)
            yield

    def complete(self, work: Work, jobs: list[Job], folders: list[OutputFolder], stage: str) -> list[Job]:
        """Do the jobs whose files are missing or stale, and return all that are now done."""
        done = {job.name for job in jobs}
        for folder in folders:
            listener = self.listener if folder in self.folders else None
            done &= folder.survey({job.name: job.marks[folder] for job in jobs}, listener)
        self.reused = len(done)
        if done:
            self.listener.report(f"{stage}: {len(done):,} of {len(jobs):,} shards were done by an earlier run.")
        if missing := [job for job in jobs if job.name not in done]:
            self.failures |= self.workers.run(work, missing, stage)
        return [job for job in jobs if job.shard.name not in self.failures]

    def summary(self, jobs: list[Job]) -> tuple[dict[str, Any], Counter[str]]:
        """The totals, from the records of this run and of earlier ones alike."""
        counts, examples, unusable, folder = Counter[str](), list[dict[str, Any]](), [], self.folders[0]
        for job in jobs:
            tally = folder.tally(job.name)
            counts.update(tally["counts"])
            examples = (examples + tally["examples"])[:EXAMPLES]
            unusable += [job.shard.name] * (tally["counts"].get("rows") == 0 < tally["counts"]["malformed"])
        if examples:
            places = "; ".join("{file}, line {line}: {problem}".format(**example) for example in examples)
            self.listener.notice(
                f"Malformed rows: {counts['malformed']:,}, set aside in {folder.logs}. First: {places}."
            )
        if unusable:
            self.listener.notice(f"Every row is malformed in {some(unusable)}. Check --text-column and --format.")
        files = {"shards": len(jobs), "reused": self.reused, "failed": dict(sorted(self.failures.items()))}
        return {
            **files,
            "skipped": self.corpus.skipped,
            "rows": counts["rows"],
            "malformed": counts["malformed"],
        }, counts

    def conclude(self, summary: dict[str, Any]) -> dict[str, Any]:
        failures = list(summary["failed"].values())
        for failure in failures[1:]:
            self.listener.notice(failure)
        if failures:
            error = UnfinishedError(
                f"{failures[0]} Shards with no output: {len(failures):,} of {len(self.corpus.shards):,}. "
                "Mend them and run the command again: it does only what is missing."
            )
        elif summary["malformed"] and not summary["rows"]:
            error = UnfinishedError("Every row is malformed. Check --text-column, --format and --encoding.")
        else:
            return summary
        error.summary = summary
        raise error
