"""Making an n-gram table a part at a time, whether its n-grams were counted or read from a file."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Spool
from textwren.errors import DataError
from textwren.kernel.compile import kernel
from textwren.kernel.lanes import prefetch
from textwren.shallow.counts.shelf import Buckets
from textwren.shallow.counts.table import PARENT, SCORE, WORD, NgramTable, home
from textwren.text.word_list import WordList
from textwren.threads import thread_map

SHELF_SHARE, WORK_SHARE = 0.2, 0.6
"""The shares of `--memory` for records that wait between stages, and for the parts being worked on."""
_LOAD = 0.7
_PART_SIZE, _MOST_PARTS = 100_000, 1024


def part_count(records: int) -> int:
    """Enough parts for most to fit the processor's cache."""
    return min(_MOST_PARTS, 1 << (records // _PART_SIZE).bit_length())


@kernel
def _number(parents: Any, words: Any, slots: Any, ids: Any, distinct_parents: Any, distinct_words: Any) -> int:
    count = 0
    for i in range(len(ids)):
        ahead = min(i + 16, len(ids) - 1)
        prefetch(slots, home(parents[ahead], words[ahead], len(slots)))
        at = np.uint64(home(parents[i], words[i], len(slots)))
        while slots[at] and (distinct_parents[slots[at]] != parents[i] or distinct_words[slots[at]] != words[i]):
            at = at + np.uint64(1) if at + np.uint64(1) < np.uint64(len(slots)) else np.uint64(0)
        if not slots[at]:
            count += 1
            slots[at], distinct_parents[count], distinct_words[count] = count, parents[i], words[i]
        ids[i] = slots[at] - 1
    return count


def number(parents: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct pairs in the order that they appear: each pair's number, and each number's pair."""
    ids, distinct = np.empty(len(words), np.uint32), np.empty((2, len(words) + 1), np.uint32)
    pairs = np.ascontiguousarray(parents), np.ascontiguousarray(words)
    count = _number(*pairs, np.zeros(3 * len(words) + 1, np.uint32), ids, distinct[0], distinct[1])
    return ids, distinct[0, 1 : count + 1], distinct[1, 1 : count + 1]


class Level(NamedTuple):
    """One part's n-grams of one order. Each is a word before its parent, which is an n-gram of the level below."""

    parents: np.ndarray
    words: np.ndarray
    values: np.ndarray
    """The score, and below the top order the back-off."""
    kept: np.ndarray | None = None


@kernel
def _place(parents: Any, words: Any, values: Any, kept: Any, region: np.ndarray, slots: np.ndarray) -> None:
    size, width = region.shape
    for i in range(len(words)):
        ahead = min(i + 16, len(words) - 1)
        prefetch(region, home(parents[ahead], words[ahead], size) * width)
        if kept[i]:
            at = home(parents[i], words[i], size)
            while region[np.uint64(at), WORD]:
                at = at + 1 if at + 1 < size else 0
            region[at, PARENT], region[at, WORD], slots[i] = parents[i], words[i] + 1, at
            for j in range(width - SCORE):
                region[at, SCORE + j] = values[i, j]


def lay_out(levels: Iterable[Level]) -> list[tuple[np.ndarray, int]]:
    """Each level's region, and the number of n-grams in it."""
    regions, slots = [], None
    for parents, words, values, kept in levels:
        kept = np.ones(len(words), bool) if kept is None else kept
        region = np.zeros((int(kept.sum() / _LOAD) + 1, SCORE + values.shape[1]), np.uint32)
        parents, slots = parents if slots is None else slots[parents], np.zeros(len(words), np.uint32)
        _place(np.ascontiguousarray(parents), np.ascontiguousarray(words), values.view(np.uint32), kept, region, slots)
        regions.append((region, int((kept & ~np.isnan(values[:, 0])).sum())))
    return regions


def each_part(job: Callable[[int], Any], needs: np.ndarray, memory: float, threads: int) -> Iterator[Any]:
    """Run a job on each part in turn, given the bytes that each needs. Large ones run alone, so as to fit."""
    if needs.max() > memory:
        raise DataError(
            "The n-grams around this text's commonest word need "
            f"--memory {needs.max() / WORK_SHARE / 2**30 + 0.1:.1f}G or more."
        )
    shared = needs * (2 * threads + 1) <= memory
    for run in np.split(np.arange(len(needs)), np.flatnonzero(np.diff(shared)) + 1):
        alone = max(1, min(threads, int(memory // max(needs[run].sum(), 1)) * threads))
        yield from thread_map(job, run.tolist(), threads if shared[run[0]] else alone)


def assemble(words: WordList, unigrams: np.ndarray, laid_out: Iterable[Any], closed: bool) -> NgramTable:
    """The table from every part's regions, which go to disk as they come if they are many."""
    spool, counts, end = Spool(np.uint32), [], 0
    regions: list[list[tuple[int, int]]] = []
    for part in laid_out:
        regions.append([])
        for region, _ in part:
            spool.append(region.ravel())
            regions[-1].append((end, len(region)))
            end += region.size
        counts.append([count for _, count in part])
    totals = [len(words), *np.sum(counts, axis=0, dtype=int).tolist()]
    places = np.array(regions, np.int64).reshape(len(regions), len(totals) - 1, 2)
    return NgramTable(words, unigrams.astype(np.float32), spool.array(), places, totals, closed)


def table_of(words: WordList, unigrams: np.ndarray, buckets: list[Buckets], memory: float, threads: int) -> NgramTable:
    """From records that hold each n-gram's values, in a set of buckets for each order from two up."""

    def levels(part: int) -> Iterator[Level]:
        records = [each.take(part) for each in buckets]
        nodes = np.concatenate([np.empty(0, np.uint32), *(rows[:, 0] for rows in records)])
        for n, own in enumerate(records, 2):
            nodes, parents, firsts = number(nodes, np.concatenate([rows[:, n - 1] for rows in records[n - 2 :]]))
            values = np.zeros((len(firsts), own.shape[1] - n), np.float32)
            values[:, 0] = np.nan
            values[nodes[: len(own)]], nodes = own[:, n:].view(np.float32), nodes[len(own) :]
            yield Level(parents, firsts, values)

    needs = sum((each.sizes() * (60 + 8 * each.width) for each in buckets), np.zeros(1))
    return assemble(words, unigrams, each_part(lambda part: lay_out(levels(part)), needs, memory, threads), False)
