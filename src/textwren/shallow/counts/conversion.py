"""Between n-gram tables and ARPA files, and from a mixture of tables to one."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from textwren.data import Texts, release
from textwren.errors import DataError
from textwren.formats.arpa import Block, arpa_lines, open_arpa, write_arpa
from textwren.formats.streams import StrPath, writing
from textwren.progress import Listener
from textwren.shallow.counts.building import SHELF_SHARE, WORK_SHARE, number, part_count, table_of
from textwren.shallow.counts.shelf import Buckets, Shelf
from textwren.shallow.counts.table import MOST_ORDER, NgramTable
from textwren.text.vocabulary import Vocabulary
from textwren.text.word_list import BEGIN, END, MARKS, UNKNOWN, Splitter, WordList, find_words, keys_of
from textwren.threads import thread_map
from textwren.training.mixture import Mixture

_NO_UNKNOWN = -100.0
"""What an unknown word scores if a file has no `<unk>`, as in KenLM."""


def _buckets(shelf: Shelf, counts: list[int]) -> list[Buckets]:
    parts, order = part_count(sum(counts) // 2), len(counts)
    return [Buckets(shelf, parts, n, 1 + (n < order)) for n in range(2, order + 1)]


def read_arpa(path: StrPath, encoding: str, memory: int, threads: int, listener: Listener) -> NgramTable:
    splitter = Splitter({})
    with open_arpa(path, encoding) as reader, Shelf(SHELF_SHARE * memory) as shelf:
        if len(reader.counts) > MOST_ORDER:
            raise DataError(f"{reader.name} has order {len(reader.counts)}, and the limit is {MOST_ORDER}.")
        blocks, buckets, found = iter(reader), _buckets(shelf, reader.counts), [0] * len(reader.counts)
        spellings: list[str] = []
        given, longer = [], []
        for block in blocks:
            if block.order > 1:
                longer = [block]
                break
            values, text = reader.parse(block)
            tokens = splitter.tokenizer.tokenize(text)
            spellings += text.cut(tokens.starts, tokens.ends)
            given.append(values)
        found[0] = len(spellings)
        # Some toolkits write the unknown word in capitals.
        alias = {"<UNK>": "<unk>"} if "<unk>" not in spellings else {}
        words = WordList(splitter, Texts.pack(list(dict.fromkeys(MARKS + [alias.get(w, w) for w in spellings]))))
        vocabulary = Vocabulary.of(keys_of(Texts.pack([*words.spellings, *alias])))

        def numbers(text: Texts) -> np.ndarray:
            """A word that isn't known wraps around to the greatest number."""
            ids = find_words(text.buffer, text.offsets, splitter.tokenizer.table, vocabulary.slots)[0] - np.uint32(1)
            ids[ids == len(words)] = UNKNOWN
            return ids

        unigrams = np.zeros((len(words), 2), np.float32)
        unigrams[: len(MARKS), 0] = _NO_UNKNOWN
        if spellings:
            unigrams[numbers(Texts.pack(spellings))] = np.concatenate(given)

        def sort(block: Block) -> tuple[int, int, Any]:
            values, text = reader.parse(block)
            ids, own = numbers(text), buckets[block.order - 2]
            if len(ids) and ids[bad := ids.argmax()] >= len(words):
                tokens = splitter.tokenizer.tokenize(text)
                line = block.line + text.decode(0, tokens.starts[bad]).count("\n")
                word = text.decode(tokens.starts[bad], tokens.ends[bad])
                raise DataError(
                    f"{reader.name}, line {line}: the word {word!r} isn't among the 1-grams. "
                    "The file may be cut short or damaged."
                )
            return block.order, len(values), own.run_of(ids, values[:, : own.width - own.order])

        for order, count, run in thread_map(sort, itertools.chain(longer, blocks), threads):
            buckets[order - 2].add(run)
            found[order - 1] += count
            listener.progress("Reading n-grams", sum(found), sum(reader.counts))
        for order, (count, promised) in enumerate(zip(found, reader.counts, strict=True), 1):
            if count != promised:
                problem = "is cut short" if count < promised else "is damaged"
                raise DataError(f"{reader.name} {problem}: it promises {promised:,} {order}-grams and has {count:,}.")
        return table_of(words, unigrams, buckets, WORK_SHARE * memory, threads)


def save_arpa(table: NgramTable, path: StrPath, threads: int) -> None:
    words = table.words.words

    def section(order: int) -> Iterator[np.ndarray]:
        if order == 1:
            yield arpa_lines(np.arange(len(words), dtype=np.uint32)[:, None], table.unigrams, words)
            return
        yield from thread_map(
            lambda part: arpa_lines(*table.grams(part, order), words), range(len(table.regions)), threads
        )
        release(table.entries)

    with writing(path) as file:
        write_arpa(file, table.counts, map(section, range(1, table.order + 1)))


def _distinct(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row, alike for equal rows, and a row that has each number."""
    ids = np.zeros(len(grams), np.uint32)
    for column in grams.T:
        ids = number(ids, column)[0]
    firsts = np.empty(int(ids.max(initial=0)) + bool(len(ids)), np.int64)
    firsts[ids] = np.arange(len(ids))
    return ids, firsts


def _last_scores(model: Any, grams: np.ndarray) -> np.ndarray:
    order = grams.shape[1]
    return model.logprobs(grams.ravel(), order=order)[order - 1 :: order].astype(np.float64)


def merge(mixture: Mixture, memory: int, threads: int) -> NgramTable:
    """One back-off model with every member's n-grams, each at the mixture's probability.

    An unseen n-gram then backs off once, and not in each member, so its score changes a little.
    """
    tables = [merge(each, memory, threads) if isinstance(each, Mixture) else each for each in mixture.members]
    words, order = mixture.words, max(table.order for table in tables)
    grams = [np.arange(len(words), dtype=np.uint32)[:, None]]
    renumbered = [words.numbers(table.words.spellings).astype(np.uint32) for table in tables]
    for n in range(2, order + 1):
        listed = [
            numbers[table.grams(part, n)[0]]
            for table, numbers in zip(tables, renumbered, strict=True)
            for part in range(len(table.regions) * (n <= table.order))
        ]
        grams.append(np.concatenate(listed))
    for n in range(order, 1, -1):  # a back-off needs its context to be there
        grams[n - 1] = grams[n - 1][_distinct(grams[n - 1])[1]]
        grams[n - 2] = np.concatenate([grams[n - 2], grams[n - 1][:, :-1]]) if n > 2 else grams[0]
    values = [np.stack([_last_scores(mixture, each), np.zeros(len(each))], axis=1, dtype=np.float32) for each in grams]
    values[0][BEGIN, 0] = -np.inf

    def table(n: int) -> NgramTable:
        with Shelf(np.inf) as shelf:
            buckets = _buckets(shelf, list(map(len, grams[:n])))
            for each, rows, numbers in zip(buckets, grams[1:], values[1:], strict=False):
                each.add(each.run_of(rows, numbers[:, : each.width - each.order]))
            return table_of(words, values[0], buckets, memory, threads)

    for n in range(2, order + 1):
        contexts, rows = grams[n - 2], grams[n - 1]
        ids = _distinct(np.concatenate([contexts, rows[:, :-1]]))[0][len(contexts) :]
        here, below = (
            np.maximum(1 - np.bincount(ids, 10**scores, len(contexts)), 1e-9)
            for scores in (values[n - 1][:, 0].astype(np.float64), _last_scores(table(n - 1), rows[:, 1:]))
        )
        values[n - 2][:, 1] = np.log10(here / below) * (contexts[:, -1] != END)
    return table(order)
