"""Skip-gram and CBOW with negative sampling.

All the words of a window share one set of negatives, so a step is a small matrix product on rows that stay in the
cache. A word's vector is read once, as it enters the window, and its changes are written once, as it leaves.
"""

import math
import time
from typing import Any

import numpy as np

from textwren.data import Rows, frozen, offsets_of, release
from textwren.errors import DataError, OptionError
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.hashing import STEP, below, mix
from textwren.kernel.lanes import LANES, load, prefetch, spread, store, total
from textwren.kernel.rows import add_row, sum_rows
from textwren.text.spelling import Speller
from textwren.text.word_list import BEGIN, MARKS
from textwren.threads import thread_map
from textwren.training.learner import Problem
from textwren.training.loop import EpochLearner, Run
from textwren.training.word_table import WordTable

_JOB_WORDS, _WORDS_TO_SEE = 1 << 16, 50_000_000
_REACH, _STEPS = 8, 64
_SCORES = (np.arange(2 * _REACH * _STEPS) + 0.5) / _STEPS - _REACH
_SLOPES, _LOSSES = (1 / (1 + np.exp(_SCORES))).astype(np.float32), np.log1p(np.exp(-_SCORES)).astype(np.float32)
_GROUP = 3
"""Outputs are taken three at a time, which is what the registers hold."""


@helper
def _slope(score: np.float32, sign: np.float32, rate: np.float32) -> Any:
    """The step and the loss for a score that should have the given sign. The sign 0 asks nothing."""
    step: Any = np.int32((sign * score + np.float32(_REACH)) * np.float32(_STEPS))
    place = np.uint32(min(max(step, 0), len(_SLOPES) - 1))
    return sign * rate * _SLOPES[place], sign * sign * _LOSSES[place]


@helper
def _step(hidden: Any, places: Any, count: int, output: Any, rows: Any, signs: Any, rate: Any, steps: Any) -> Any:
    """Move the `count` hidden vectors at `places`, and three output rows, towards or away from each other."""
    keep_apart()
    width, loss = output.shape[1], np.float32(0)
    a, b, c = rows
    for i in range(np.uint64(count)):
        first = second = third = spread(0)
        for d in range(0, width, LANES):
            h = load(hidden, places[i] + d)
            first += h * load(output, a + d)
            second += h * load(output, b + d)
            third += h * load(output, c + d)
        steps[i, 0], one = _slope(total(first), signs[0], rate)
        steps[i, 1], two = _slope(total(second), signs[1], rate)
        steps[i, 2], three = _slope(total(third), signs[2], rate)
        loss += one + two + three
    for d in range(0, width, LANES):
        x, y, z = load(output, a + d), load(output, b + d), load(output, c + d)
        first = second = third = spread(0)
        for i in range(np.uint64(count)):
            h, p, q, r = load(hidden, places[i] + d), spread(steps[i, 0]), spread(steps[i, 1]), spread(steps[i, 2])
            first, second, third = first + p * h, second + q * h, third + r * h
            store(hidden, places[i] + d, h + p * x + q * y + r * z)
        store(output, a + d, x + first)
        store(output, b + d, load(output, b + d) + second)  # read again, since a negative may be drawn twice
        store(output, c + d, load(output, c + d) + third)
    return loss


@helper
def _fetch(table: np.ndarray, row: int) -> None:
    for d in range(0, table.shape[1] + 15, 16):
        prefetch(table, row * table.shape[1] + d)


@kernel
def _draw(ids: np.ndarray, sampling: Any, negatives: int, seed: int) -> Any:
    """The words that subsampling keeps, the number of each one's line, and its targets: itself, then negatives."""
    ranks, keep, noise = sampling
    words, lines, state = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32), mix(np.uint64(seed))
    count = line = 0
    for word in ids:
        state += STEP
        line += word == BEGIN
        words[count], lines[count] = ranks[word], line
        count += np.uint32(mix(state)) < keep[word]
    targets = np.empty((count + 1, 1 + negatives), np.int32)
    for at in range(count + 1):
        targets[at, 0] = words[at] if at < count else 0
        for k in range(1, 1 + negatives):
            state += STEP
            targets[at, k] = noise[below(mix(state), len(noise))]
    return words[:count], lines, targets


@kernel
def _learn(drawn: Any, pieces: Rows, tables: Any, window: int, is_cbow: bool, rate: np.float32, seed: int) -> Any:
    """Returns the summed loss and the number of predictions. Threads share the tables with no locks."""
    words, lines, targets = drawn
    vectors, output = tables
    width, outputs, size = vectors.shape[1], targets.shape[1], 2
    while size <= 2 * window:
        size *= 2
    # A ring of the window's vectors as they change, and then CBOW's mean; and the same as they were.
    ring, before = np.zeros((size + 1) * width, np.float32), np.zeros((size + 1) * width, np.float32)
    places, mean, steps = np.empty(size, np.int64), np.full(1, size * width), np.empty((size, _GROUP), np.float32)
    state, loss, predictions, none, minus = mix(np.uint64(seed) + STEP), 0.0, 0, np.float32(0), np.float32(-1)
    for centre in range(-window, len(words) + window + 1):
        leaving, entering = centre - window - 1, centre + window
        if leaving >= 0:
            at = (leaving & size - 1) * width
            add_row(ring, at, before, at, width, -1)
            for j in range(pieces.offsets[words[leaving]], pieces.offsets[words[leaving] + 1]):
                add_row(vectors, pieces.columns[j] * width, ring, at, width, 1)
        if entering < len(words):
            at, ahead = (entering & size - 1) * width, words[min(entering + 1, len(words) - 1)]
            for j in range(pieces.offsets[ahead], pieces.offsets[ahead + 1]):
                _fetch(vectors, pieces.columns[j])
            sum_rows(vectors, pieces, words[entering], ring, at)
            for d in range(at, at + width, LANES):
                store(before, d, load(ring, d))
        if not 0 <= centre < len(words):
            continue
        for k in range(outputs):
            _fetch(output, targets[centre + 1, k])
        state += STEP
        reach, count, word = 1 + int(np.int64(below(mix(state), window))), 0, words[centre]
        for other in range(max(0, centre - reach), min(len(words), centre + reach + 1)):
            places[count] = (other & size - 1) * width
            count += (other != centre) & (lines[other] == lines[centre])
        if not count:
            continue
        for d in range(0, width * is_cbow, LANES):
            sums = spread(0)
            for i in range(count):
                sums += load(ring, places[i] + d)
            store(ring, mean[0] + d, sums * spread(1 / count))
            store(before, mean[0] + d, sums * spread(1 / count))
        hidden, used = (mean, 1) if is_cbow else (places, count)
        for k in range(0, outputs, _GROUP):
            a, b, c = (
                targets[centre, k],
                targets[centre, min(k + 1, outputs - 1)],
                targets[centre, min(k + 2, outputs - 1)],
            )
            signs = (
                np.float32(1) if k == 0 else minus if a != word else none,
                minus if k + 1 < outputs and b != word else none,
                minus if k + 2 < outputs and c != word else none,
            )
            loss += _step(ring, hidden, used, output, (a * width, b * width, c * width), signs, rate, steps)
        predictions += used
        for d in range(0, width * is_cbow, LANES):
            change = load(ring, mean[0] + d) + load(before, mean[0] + d) * spread(-1)
            for i in range(count):
                store(ring, places[i] + d, load(ring, places[i] + d) + change)
    return loss, predictions


def _aligned(rows: int, width: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of lanes straddles two."""
    room = np.zeros(rows * width + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)


class VectorLearner(EpochLearner):
    needs_held_out, training_sample = False, 0

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        (listed, corpus), settings = problem.inputs, self.settings
        self.ids, counts = corpus.ids, np.zeros(len(listed), np.int64)
        for start in range(0, len(self.ids), 1 << 23):
            counts += np.bincount(self.ids[start : start + (1 << 23)], minlength=len(counts))
            release(self.ids)
        counts[: len(MARKS)] = 0
        order, self.seen = np.argsort(-counts, kind="stable")[: len(counts) - len(MARKS)], int(counts.sum())
        if len(order) < 2:
            raise DataError("Fewer than two words are seen often enough. Give more text, or lower --min-count.")
        self.words, ranks = listed.words[order], np.zeros(len(counts), np.int32)
        ranks[order] = np.arange(len(order))
        # In a small vocabulary every word is frequent, and the usual threshold would leave nothing to learn from.
        sample = max(1e-4, 1 / len(order)) if settings["sample"] is None else settings["sample"]
        excess = np.maximum(counts, 1) / ((sample or 1) * self.seen)
        keep = (np.minimum((np.sqrt(excess) + 1) / excess, 1) * (counts > 0) * (2**32 - 1)).astype(np.uint32)
        bounds = (counts[order] ** 0.75).cumsum()
        bounds = np.rint(bounds / bounds[-1] * max(1 << 18, 16 * len(order))).astype(np.int64)
        self.sampling = ranks, keep, np.repeat(np.arange(len(order), dtype=np.int32), np.diff(bounds, prepend=0))

        self.speller = settings["subwords"] and Speller.learn(self.words, *settings["subwords"])
        self.pieces = self._pieces()
        self.least_epochs = settings["epochs"] or int(np.clip(_WORDS_TO_SEE // self.seen, 5, 30))

    def _pieces(self) -> Rows:
        """A word's vector is the mean of its own row and those of its character n-grams."""
        count = len(self.words)
        offsets, grams = self.speller.rows(self.words) if self.speller else (np.zeros(count + 1, np.int64), [])
        sizes = np.diff(offsets) + 1
        columns = np.insert(np.array(grams, np.int64) + count, offsets[:-1], np.arange(count))
        return Rows.build(offsets_of(sizes), columns, np.repeat(1 / sizes, sizes))

    def start(self, rows: np.ndarray) -> Run:
        return _VectorRun(self)


class _VectorRun(Run):
    def __init__(self, learner: VectorLearner) -> None:
        self.learner, self.size, count = learner, learner.settings["dimensions"], len(learner.words)
        width = -(-self.size // LANES) * LANES  # the spare columns are zero in both tables, and so they stay
        self.tables = _aligned(count + (learner.speller.size if learner.speller else 0), width), _aligned(count, width)
        random = np.random.default_rng(learner.settings["seed"])
        for block in np.array_split(self.tables[0], 1 + len(self.tables[0]) // 10_000):
            block[:, : self.size] = (random.random((len(block), self.size), np.float32) * 2 - 1) / self.size

    def epoch(self, number: int, deadline: float) -> float:
        learner, settings = self.learner, self.learner.settings
        random, began = np.random.default_rng([settings["seed"], number]), time.monotonic()
        starts = random.permutation(np.arange(0, len(learner.ids), _JOB_WORDS))
        limit, seeds = settings["max_seconds"] or math.inf, random.integers(2**62, size=len(starts)).tolist()

        def job(index: int) -> tuple[float, int]:
            # The steps shrink to nothing by the end of the epochs or of the time, whichever comes first.
            left = 1 - (number - 1 + index / len(starts)) / learner.least_epochs
            left = min(left, (deadline - time.monotonic()) / limit) if deadline < math.inf else left
            ids = frozen(learner.ids[starts[index] : starts[index] + _JOB_WORDS])
            drawn = _draw(ids, learner.sampling, settings["negatives"], seeds[index])
            rate, is_cbow = np.float32(settings["learning_rate"] * max(left, 1e-3)), settings["model"] == "cbow"
            return _learn(drawn, learner.pieces, self.tables, settings["window"], is_cbow, rate, seeds[index])

        in_time = (index for index in range(len(starts)) if not index or began < time.monotonic() < deadline)
        sums = np.zeros(2)
        for done, found in enumerate(thread_map(job, in_time, settings["threads"]), 1):
            sums += found
            learner.problem.listener.progress(f"Epoch {number} of {learner.least_epochs}", done, len(starts))
            if done % 1024 == 0:
                release(learner.ids)
        if not np.isfinite(self.tables[1][:1000]).all():
            raise OptionError("The vectors grew without bound. Lower --learning-rate, or leave it out.")
        return float(sums[0] / max(sums[1], 1))

    def outputs(self, rows: np.ndarray) -> np.ndarray:
        return self.tables[0][rows]

    def snapshot(self, to_resume: bool = False) -> dict[str, Any]:
        return {"tables": [table.copy() for table in self.tables[: 1 + to_resume]]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for table, saved in zip(self.tables, snapshot["tables"], strict=False):
            table[:] = saved

    def scorer(self) -> WordTable:
        learner, table = self.learner, self.tables[0][:, : self.size].copy()
        table[: len(learner.words)] = learner.pieces.matrix(len(table)) @ table
        return WordTable(learner.words, table, learner.speller or None)
