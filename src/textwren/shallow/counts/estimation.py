"""From a corpus to an n-gram table, in bounded memory.

N-grams with the same last word but one share all that smoothing needs: their contexts, the shorter n-grams that they
back off to, and the longer ones that give Kneser-Ney its counts. So each part of the table is estimated alone, in two
passes with the discounts between them. Only a context's back-off is stored in another part, and is sent there.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from textwren.progress import Listener
from textwren.shallow.counts.building import (
    SHELF_SHARE,
    WORK_SHARE,
    Level,
    assemble,
    each_part,
    lay_out,
    number,
    part_count,
)
from textwren.shallow.counts.shelf import Buckets, Shelf
from textwren.shallow.counts.smoothing import PRUNED, TOTAL, Smoothing, tally
from textwren.shallow.counts.table import NgramTable
from textwren.text.corpus import Corpus
from textwren.text.word_list import BEGIN, END, WordList
from textwren.threads import thread_map

_CHUNK_WORDS = 1 << 19


class Estimation:
    """`prune[n]` is the greatest count at which an n-gram of order `n` is left out."""

    def __init__(
        self, words: WordList, prune: list[int], continuations: bool, memory: int, threads: int, listener: Listener
    ) -> None:
        self.words, self.prune, self.order, self.continuations = words, prune, len(prune) - 1, continuations
        self.memory, self.threads, self.listener = memory, threads, listener

    def run(self, corpus: Corpus, rows: np.ndarray, smooth: Callable[[np.ndarray], Smoothing]) -> NgramTable:
        """`smooth` is given how many n-grams of each order have each count up to 4."""
        parts = part_count(corpus.words_in(rows)) if self.order > 1 else 1
        with Shelf(SHELF_SHARE * self.memory / 2) as self.shelf:
            self.tallies = [Buckets(self.shelf, parts, n, 5) for n in range(2, self.order)]
            self.levels: list[list[Any]] = []
            self.frequencies = np.zeros((self.order + 1, 6), np.int64)
            self.word_tallies = np.zeros((len(self.words), 5), np.uint32)
            with Shelf(SHELF_SHARE * self.memory / 2) as shelf:
                counts = self._count(corpus, rows, Buckets(shelf, parts, self.order))
            self.frequencies[1] += np.bincount(np.minimum(counts, 5), minlength=6)
            self.smoothing = smooth(self.frequencies)
            unigrams = self._unigrams(counts)
            laid_out = self._each("Smoothing", lambda part: lay_out(self._smooth(part))) if self.order > 1 else [[]]
            return assemble(self.words, unigrams, laid_out, True)

    def _each(self, stage: str, job: Callable[[int], Any]) -> Iterator[Any]:
        for done, result in enumerate(each_part(job, self.needs, WORK_SHARE * self.memory, self.threads), 1):
            self.listener.progress(stage, done, len(self.needs))
            yield result

    def _count(self, corpus: Corpus, rows: np.ndarray, windows: Buckets) -> np.ndarray:
        """The first pass. Returns the words' counts."""
        counts = np.zeros(len(self.words), np.int64)

        def sort(lines: Corpus) -> tuple[Any, np.ndarray, np.ndarray]:
            lasts = np.flatnonzero(lines.ids != BEGIN)
            newest = np.flatnonzero(lines.ids == lines.ids.max())[:, None] - np.arange(self.order)
            run = windows.sorted_run(lines.ids, lasts) if self.order > 1 else None
            return run, lines.ids[lasts], lines.ids[np.maximum(newest, 0)]

        from_bigrams = self.continuations and self.order > 1
        last: list[np.ndarray] = []
        for run, words, newest in thread_map(sort, corpus.parts(rows, _CHUNK_WORDS), self.threads):
            windows.add(run)
            top = max([newest[0, 0], *(each[0, 0] for each in last[:1])])
            last = [each for each in (*last, newest) if each[0, 0] == top]
            if not from_bigrams:
                np.add.at(counts, words, 1)
        if self.order == 1:
            return counts
        if from_bigrams:
            self._count_last_as_lmplz(np.concatenate(last))
        self.needs = windows.sizes() * (40 + 20 * self.order)
        waiting: list[Any] = []
        for levels, frequencies, messages, bigrams in self._each(
            "Counting", lambda part: self._count_part(windows.take(part))
        ):
            self.levels.append(levels)
            self.frequencies[2:] += frequencies
            waiting.append(messages)
            # Sent in bulk: a run from every part to every part would take time that grows with their square.
            if (
                len(self.levels) == len(self.needs)
                or sum(len(rows) for each in waiting for rows, _ in each) > _CHUNK_WORDS
            ):
                for buckets, sent in zip(self.tallies, zip(*waiting, strict=True), strict=True):
                    buckets.add(buckets.run_of(*map(np.concatenate, zip(*sent, strict=True))))
                waiting = []
            lasts, firsts, tallies = bigrams
            self.word_tallies[firsts] = tallies
            if from_bigrams:
                np.add.at(counts, lasts, 1)
        return counts

    def _count_last_as_lmplz(self, windows: np.ndarray) -> None:
        """In the statistics for its discounts, lmplz enters the last n-gram of each lower order with its plain count.

        Doing the same gives the same probabilities. The last n-grams end in the newest word, as these windows do.
        """
        for n in range(1, self.order):
            windows = windows[windows[:, n - 1] == windows[:, n - 1].max()]
            if windows[0, n - 1] == BEGIN:
                break
            self.frequencies[n, min(len(np.unique(windows[:, n])), 5)] -= 1
            self.frequencies[n, min(len(windows), 5)] += 1

    def _count_part(self, windows: np.ndarray) -> Any:
        """`windows` has each word with those before it, last first."""
        nodes, going, found = windows[:, 0], np.arange(len(windows)), []
        for n in range(2, self.order + 1):
            words = windows[:, n - 1][going]
            nodes, parents, firsts = number(nodes, words)
            found.append((parents, firsts, np.bincount(nodes, minlength=len(firsts)).astype(np.int32)))
            nodes, going = nodes[words != BEGIN], going[words != BEGIN]
        del windows, nodes, going, words

        levels, frequencies, messages, paths = [], [], [], []
        contexts = np.zeros(len(self.words), np.uint32)  # every word alone has the same, empty context
        for n, (parents, firsts, seen) in enumerate(found, 2):
            counts = seen
            if self.continuations and n < self.order:  # the number of different words that came before it
                counts = np.bincount(found[n - 1][0], minlength=len(seen)).astype(np.int32) + seen * (firsts == BEGIN)
            frequencies.append(np.bincount(np.minimum(counts, 5), minlength=6))
            counts = np.where(seen > self.prune[n], counts, -counts) if self.prune[n] else counts
            contexts, *path = number(contexts[parents], firsts)
            paths.append(path)
            tallies = tally(contexts, counts)
            levels.append(self.shelf.put(np.stack([parents, firsts, counts.view(np.uint32), contexts])))
            if n == 2:
                bigrams = parents, path[1], tallies
                continue
            # Most contexts were followed by one word, once. Their part assumes so unless it hears otherwise.
            sent = rest = np.flatnonzero((tallies[:, TOTAL] != 1) | (tallies[:, PRUNED] != bool(self.prune[n])))
            spelled = np.empty((len(sent), n - 1), np.uint32)
            for column, (shorter, first) in enumerate(reversed(paths)):
                spelled[:, column], rest = first[rest], shorter[rest]
            messages.append((spelled, tallies[sent]))
        return levels, frequencies, messages, bigrams

    def _unigrams(self, counts: np.ndarray) -> np.ndarray:
        smoothing, size = self.smoothing, len(counts)
        total = tally(np.zeros(size, np.uint32), counts)
        self.chances = smoothing.own(1, counts, total[:, TOTAL], False) + smoothing.backoffs(1, total, False) / (
            size - 1
        )
        backoffs, seen = np.ones(size), np.flatnonzero(self.word_tallies[:, TOTAL])
        if self.order > 1:
            backoffs[seen] = smoothing.backoffs(2, self.word_tallies[seen], seen == BEGIN)
        unigrams = _logarithms(self.chances, backoffs)
        unigrams[BEGIN, 0] = -np.inf
        return unigrams

    def _smooth(self, part: int) -> Iterator[Level]:
        """The second pass."""
        smoothing, chances, ends = self.smoothing, self.chances, np.arange(len(self.words)) == END
        heard = [buckets.take(part) for buckets in self.tallies]
        nodes = np.concatenate([np.empty(0, np.uint32), *(rows[:, 0] for rows in heard)])
        for n, item in enumerate(self.levels[part], 2):
            parents, firsts, stored, contexts = self.shelf.get(item)
            counts, from_start = stored.view(np.int32), firsts == BEGIN
            tallies, starts = tally(contexts, counts), np.zeros(len(contexts), bool)
            starts[contexts[from_start]] = True
            backoffs = smoothing.backoffs(n, tallies, starts[: len(tallies)])
            own = smoothing.own(n, np.abs(counts), tallies[:, TOTAL][contexts], from_start)
            chances, ends = own + backoffs[contexts] * chances[parents], ends[parents]
            if n == self.order:
                yield Level(parents, firsts, _logarithms(chances), counts > 0)
                break
            # Numbered after this level's own n-grams, the contexts that were sent here get those n-grams' numbers.
            words = np.concatenate([firsts, *(rows[:, n - 1] for rows in heard[n - 2 :])])
            nodes = number(np.concatenate([parents, nodes]), words)[0][len(firsts) :]
            once = tally(np.arange(2, dtype=np.uint32), np.full(2, -1 if self.prune[n + 1] else 1))
            usual = smoothing.backoffs(n + 1, once, np.array([False, True]))
            backoffs, told = np.append(usual, np.float32(1))[np.where(ends, 2, from_start)], heard[n - 2]
            places, nodes = nodes[: len(told)], nodes[len(told) :]
            backoffs[places] = smoothing.backoffs(n + 1, told[:, n:], from_start[places])
            yield Level(parents, firsts, _logarithms(chances, backoffs), counts > 0)


def _logarithms(*columns: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log10(np.stack(columns, axis=1, dtype=np.float32))
