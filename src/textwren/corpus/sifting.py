"""What filtering does to a block: in one pass, or for a percentage first scoring and then sorting out."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from textwren.corpus import ranking
from textwren.corpus.blocks import Block, Parsed, Reader
from textwren.corpus.histogram import fine_bins
from textwren.corpus.jobs import Job, Work
from textwren.corpus.rules import Rule
from textwren.errors import DataError


@dataclass
class Sifting(Work):
    rules: list[Rule]
    keeps_rejects: bool

    @property
    def is_ranked(self) -> bool:
        return any(rule.best is not None for rule in self.rules)

    def _judge(self, block: Block, parsed: Parsed, counts: Counter[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Which sound rows meet every `min` and `max`, and the keys for each percentage, which needs every row's."""
        kept, keys = np.ones(len(parsed.sound), bool), []
        for index, (rule, model) in enumerate(zip(self.rules, self.models.get(), strict=True)):
            rows = np.flatnonzero(kept | (rule.best is not None))
            texts = parsed.texts(self.columns[block.kind][index], parsed.sound[rows])
            scores = rule.scores(model, texts, counts, f"{index} ")
            kept[rows] &= rule.allows(scores)
            counts.update({f"{index} bin {edge}": count for edge, count in fine_bins(scores, rule.score).items()})
            keys += [] if rule.best is None else [ranking.keys_of(rule.direction * scores)]
        return kept, keys

    def _sorted_out(self, block: Block, parsed: Parsed, kept: np.ndarray, counts: Counter[str]) -> list[Any]:
        counts["kept"] = int(kept.sum())
        return [block.select(parsed.sound[rows]) for rows in ([kept, ~kept] if self.keeps_rejects else [kept])]

    def _process(self, block: Block, parsed: Parsed, given: Any, counts: Counter[str]) -> list[Any]:
        return self._sorted_out(block, parsed, self._judge(block, parsed, counts)[0], counts)


class Scoring(Sifting):
    def writer(self, reader: Reader, stream: BinaryIO) -> contextlib.AbstractContextManager[Callable[[Any], Any]]:
        return contextlib.nullcontext(stream.write)

    def _process(self, block: Block, parsed: Parsed, given: Any, counts: Counter[str]) -> list[Any]:
        kept, keys = self._judge(block, parsed, counts)
        return [ranking.packed(np.array([kept, *keys], np.uint64))]


class SortingOut(Sifting):
    """Needs no model: a job's `detail` names the shard's keys and their limits."""

    def holds_the_gil(self) -> bool:
        return False

    def items(self, job: Job, reader: Reader) -> Iterator[tuple[Block, Any]]:
        verdicts = ranking.verdicts(*job.detail)
        return ((block, next(verdicts, ())) for block in reader.blocks())

    def _process(self, block: Block, parsed: Parsed, given: Any, counts: Counter[str]) -> list[Any]:
        if len(given) != len(parsed.sound):
            raise DataError("it changed after it was scored.")
        return self._sorted_out(block, parsed, given, counts)
