"""`sample_corpus`: what a filter would do, judged from a small part of the corpus."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textwren.corpus import ranking
from textwren.corpus.blocks import Block
from textwren.corpus.filtering import prepare
from textwren.corpus.reading import open_shard
from textwren.corpus.run import Run
from textwren.corpus.shards import Shard
from textwren.corpus.sifting import Sifting
from textwren.corpus.workers import side_by_side
from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.formats.streams import StrPath
from textwren.options.declare import Option, check_value

QUANTILES = (0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100)
_MOST_SHARDS, _LEAST_BYTES, _BYTES_A_ROW, _TIMED_SECONDS = 200, 32 << 20, 2 << 10, 1.0


def _chosen(shards: list[Shard]) -> dict[Shard, float]:
    """Shards to read, each with the bytes that it stands for: all of a few, or those under evenly spaced points."""
    if len(shards) <= _MOST_SHARDS:
        return {shard: shard.size for shard in shards}
    ends = np.cumsum([shard.size for shard in shards])
    step = ends[-1] / _MOST_SHARDS
    hits = Counter(np.searchsorted(ends, (np.arange(_MOST_SHARDS) + 0.5) * step).tolist())
    return {shards[index]: count * step for index, count in hits.items()}


class _Draw:
    """Rows drawn at random, each as likely as the number of the corpus's rows that it stands for."""

    def __init__(self, run: Run, work: Sifting, count: int) -> None:
        self.run, self.work, self.count = run, work, count
        self.chance, self.rows = np.random.default_rng(0), list[tuple[float, list[str]]]()
        self.estimate = self.timed_bytes = self.timed_seconds = self.read_bytes = self.read_seconds = 0.0
        self.malformed = 0

    def _timed(self, blocks: Iterator[Block], shard: Shard) -> Iterator[Block]:
        """Time the reading of each block, and the real work on the first few."""
        start = time.perf_counter()
        for block in blocks:
            size, read = block.share * shard.size, time.perf_counter()
            self.read_bytes, self.read_seconds = self.read_bytes + size, self.read_seconds + read - start
            if self.timed_seconds < _TIMED_SECONDS:
                self.work.process((block, None))
                self.timed_bytes += size
                self.timed_seconds += time.perf_counter() - read
            yield block
            start = time.perf_counter()

    def add(self, shard: Shard, stands_for: float, size: int) -> None:
        drawn, share, count = list[tuple[float, list[str]]](), 0.0, 0
        with open_shard(shard, self.run.encoding) as reader:
            for block in self._timed(reader.spread_blocks(size), shard):
                parsed = self.work.parse(block)
                keys = self.chance.exponential(size=len(parsed.sound))
                limit = drawn[-1][0] if len(drawn) == self.count else np.inf
                rows = np.sort(np.argsort(keys)[: min(self.count, (keys < limit).sum())])
                texts = (parsed.texts(names, parsed.sound[rows]) for names in self.work.columns[shard.kind])
                drawn = sorted([*drawn, *zip(keys[rows].tolist(), map(list, zip(*texts, strict=True)), strict=True)])
                del drawn[self.count :]
                share, count = share + block.share, count + len(keys)
                self.malformed += len(parsed.malformed)
        if count:
            weight = stands_for / (share * shard.size)
            self.rows = sorted([*self.rows, *((key / weight, texts) for key, texts in drawn)])[: self.count]
            self.estimate += count * weight

    def seconds(self) -> float:
        """All the work over all the cores, unless reading the largest shard, which one thread does, takes longer."""
        sizes, is_ranked = [shard.size for shard in self.run.corpus.shards], self.work.is_ranked
        reading = (1 + is_ranked) * self.read_seconds / max(self.read_bytes, 1)
        working = self.timed_seconds / max(self.timed_bytes, 1)
        return max(sum(sizes) * (reading + working) / side_by_side(self.work, self.run.threads), max(sizes) * reading)


def sample_corpus(
    model: Any, inputs: StrPath | Sequence[StrPath], rows: int, *, also: Sequence[dict[str, Any]] = (), **options: Any
) -> dict[str, Any]:
    """Score quantiles, the share that would be kept and the projected seconds, from `rows` rows. Nothing is written.

    The other arguments are those of `filter_corpus`, and a cut-off may be left out.
    """
    check_value("sample", Option("", int, minimum=1), rows)
    if options.get("cluster"):
        raise OptionError("--sample runs on this machine. Leave out --cluster.")
    run, work, names = prepare(model, inputs, [], also, options)
    total, draw = sum(shard.size for shard in run.corpus.shards), _Draw(run, work, rows)
    budget, chosen = max(_LEAST_BYTES, rows * _BYTES_A_ROW), _chosen(run.corpus.shards)
    for done, (shard, stands_for) in enumerate(chosen.items()):
        run.listener.progress("Sampling", done, len(chosen))
        try:
            draw.add(shard, stands_for, 1 + int(budget * stands_for / max(total, 1)))
        except (DataError, OSError) as error:
            run.listener.notice(f"Left out of the sample: {error}")
    if not draw.rows:
        raise DataError("The sample has no sound rows. Check the input, --text-column and --format.")
    kept, models = np.ones(len(draw.rows), bool), []
    for index, (rule, loaded, name) in enumerate(zip(work.rules, run.models.get(), names, strict=True)):
        counts = Counter[str]()
        scores = rule.scores(loaded, Texts.pack([texts[index] for _, texts in draw.rows]), counts)
        passed = rule.allows(scores)
        if rule.best is not None:
            passed[np.argsort(-rule.direction * scores)[ranking.share_of(len(scores), rule.best) :]] = False
        kept &= passed
        found = np.percentile(scores, QUANTILES, method="nearest").tolist()
        figures = {"quantiles": dict(zip(QUANTILES, found, strict=True)), "passed_share": float(passed.mean())}
        models.append(rule.described(name, counts, "") | figures)
    corpus = {"shards": len(run.corpus.shards), "bytes": total, "estimated_rows": round(draw.estimate)}
    projected = {"kept_share": float(kept.mean()), "projected_seconds": draw.seconds(), "threads": run.threads}
    return {**corpus, "sampled": len(kept), "malformed_seen": draw.malformed, **projected, "models": models}
