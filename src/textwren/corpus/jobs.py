"""One shard's job: its blocks go to the workers, and their rows to new files, in order."""

import contextlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar, NamedTuple

from textwren.corpus import storage
from textwren.corpus.blocks import Block, Parsed, Reader
from textwren.corpus.ledger import OutputFolder
from textwren.corpus.reading import open_shard
from textwren.corpus.shards import Shard
from textwren.corpus.sources import Models
from textwren.errors import DataError, TextwrenError
from textwren.formats.json_records import dump

EXAMPLES = 3
"""How many malformed rows are named in a report."""


class Job(NamedTuple):
    shard: Shard
    name: str
    """The name of its file in each folder."""
    marks: dict[OutputFolder, str]
    """The folders to write to, each with the file's fingerprint. The first one also gets the malformed rows."""
    detail: Any = None


class Outcome(NamedTuple):
    payloads: list[Any]
    counts: Counter[str]
    lines: int
    malformed: list[tuple[int, str, str]]
    share: float


@dataclass
class Work(ABC):
    """What is done to every block of a run."""

    models: Models
    columns: dict[str, list[list[str]]]
    """By kind of shard, the columns that each model reads."""
    encoding: str
    is_annotating: ClassVar[bool] = False

    @abstractmethod
    def _process(self, block: Block, parsed: Parsed, given: Any, counts: Counter[str]) -> list[Any]:
        """A payload for each folder."""

    def holds_the_gil(self) -> bool:
        return any(model.task not in ("classifier", "regressor") for model in self.models.get())

    def items(self, job: Job, reader: Reader) -> Iterator[tuple[Block, Any]]:
        return ((block, None) for block in reader.blocks())

    def writer(self, reader: Reader, stream: BinaryIO) -> contextlib.AbstractContextManager[Callable[[Any], Any]]:
        return reader.writer(stream, self.is_annotating)

    def parse(self, block: Block) -> Parsed:
        return block.parse(sorted({name for names in self.columns[block.kind] for name in names}))

    def process(self, item: tuple[Block, Any]) -> Outcome:
        block, given = item
        parsed = self.parse(block)
        counts = Counter(rows=len(parsed.sound), malformed=len(parsed.malformed))
        return Outcome(self._process(block, parsed, given, counts), counts, parsed.lines, parsed.malformed, block.share)


def _write(work: Work, job: Job, outcomes_of: Callable[[Iterator[Any]], Iterator[Outcome]]) -> None:
    shard, counts, examples, lines = job.shard, Counter[str](), list[dict[str, Any]](), 0
    with contextlib.ExitStack() as names:
        parts = [names.enter_context(folder.part()) for folder in job.marks]
        log_part, log = names.enter_context(next(iter(job.marks)).part()), None
        with contextlib.ExitStack() as files:
            reader = files.enter_context(open_shard(shard, work.encoding))
            streams = [files.enter_context(storage.open_file(part, "wb")) for part in parts]
            writers = [files.enter_context(work.writer(reader, stream)) for stream in streams]
            for outcome in outcomes_of(work.items(job, reader)):
                for write, payload in zip(writers, outcome.payloads, strict=True):
                    write(payload)
                for index, problem, content in outcome.malformed:
                    place = {"file": shard.name, "line": lines + index + 1, "problem": problem}
                    examples += [place] * (len(examples) < EXAMPLES)
                    log = log or files.enter_context(storage.open_file(log_part, "wb"))
                    log.write(dump(place | {"row": content}) + b"\n")
                counts.update(outcome.counts)
                lines += outcome.lines
        if storage.stamp(shard.path)[0] != shard.size:
            raise DataError(f"{shard.name} changed while it was read. Wait until it is whole.")
        for index, ((folder, mark), part) in enumerate(zip(job.marks.items(), parts, strict=True)):
            tally = {"counts": counts, "examples": examples}
            folder.commit(job.name, part, mark, tally, log_part if log and not index else None)


def run_job(
    work: Work, job: Job, outcomes_of: Callable[[Iterator[Any]], Iterator[Outcome]] | None = None
) -> str | None:
    """What went wrong, if anything: one bad shard mustn't stop the rest."""
    try:
        _write(work, job, outcomes_of or (lambda items: map(work.process, items)))
    except TextwrenError as error:
        return str(error) if job.shard.name in str(error) else f"{job.shard.name}: {error}"
    except OSError as error:
        return f"{job.shard.name}: {error.strerror or error}."
    return None
