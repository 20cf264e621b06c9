"""The contract between the parser and its learners: trees as arrays of numbers."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from textwren.data import offsets_of
from textwren.text.schemes import MISSING
from textwren.training.learner import Saved
from textwren.training.tagging import Marked
from textwren.trees import ConstituencyTree, DependencyTree

MOST_WORDS = 1000
"""A sentence costs memory in the square of its length."""


class Parsed(NamedTuple):
    """The trees of some sentences, end to end: a tag for each word, and the parts in the order of their `places`.

    A part is an arc from a word to the head that is `reaches` further on, where 0 means the root; or it is a phrase
    from a word on that is `reaches` wide.
    """

    tags: np.ndarray
    places: np.ndarray
    reaches: np.ndarray
    labels: np.ndarray

    @classmethod
    def join(cls, runs: Sequence["Parsed"]) -> "Parsed":
        firsts = offsets_of([len(run.tags) for run in runs])
        moved = [run._replace(places=run.places + first) for run, first in zip(runs, firsts, strict=False)]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def _parts(tree: Any) -> list[tuple[int, int, Any]]:
    """Phrases over the same words are one part, whose label is the chain of theirs."""
    if isinstance(tree, DependencyTree):
        return [(word, head and head - 1 - word, tree.labels[word]) for word, head in enumerate(tree.heads)]
    chains = groupby(tree.constituents, itemgetter(0, 1))
    return [(start, end - start, tuple(each[2] for each in group)) for (start, end), group in chains]


class Inventory(NamedTuple):
    """The tags and labels that a parser knows, the commonest first."""

    kind: str
    tags: list[Any]
    labels: list[Any]
    at_top: list[bool]
    """For each label, whether training had it on the root, or on the whole sentence."""
    inside: list[bool]
    """And whether anywhere else."""

    @classmethod
    def learn(cls, trees: Sequence[Any]) -> tuple["Inventory", Parsed]:
        tags = _ranked([tag for tree in trees for tag in tree.tags or () if tag is not None])
        parts = list(map(_parts, trees))
        labels, sizes = _ranked([part[2] for part in chain.from_iterable(parts)]), [len(tree.words) for tree in trees]
        numbered = [(place, reach, labels[label]) for place, reach, label in chain.from_iterable(parts)]
        places, reaches, numbers = np.array(numbered, np.int64).T
        owners = np.repeat(np.arange(len(trees)), list(map(len, parts)))
        is_top = reaches == (0 if trees[0].kind == DependencyTree.kind else np.array(sizes)[owners])
        uses = [(np.bincount(numbers[each], minlength=len(labels)) > 0).tolist() for each in (is_top, ~is_top)]
        found = [tags.get(tag, MISSING) for tree in trees for tag in tree.tags or [None] * len(tree.words)]
        parsed = Parsed(np.array(found, np.int64), places + offsets_of(sizes)[owners], reaches.copy(), numbers.copy())
        return cls(trees[0].kind, list(tags), list(labels), *uses), parsed

    @classmethod
    def checked(cls, kind: str, tags: Any, labels: Any, at_top: Any, inside: Any) -> "Inventory":
        """From a saved model."""
        names = labels if kind == DependencyTree.kind else list(chain.from_iterable(labels))
        if not (len(labels) == len(at_top) == len(inside) and all(labels) and set(map(type, names)) == {str}):
            raise ValueError("its labels are impossible")
        if any(isinstance(tag, np.ndarray) for tag in tags):
            raise ValueError("its tags are impossible")
        return cls(kind, list(tags), labels, at_top, inside)

    def trees(self, sentences: Sequence[list[str]], parsed: Parsed) -> list[Any]:
        offsets = offsets_of(list(map(len, sentences)))
        bounds = parsed.places.searchsorted(offsets)
        places = parsed.places - np.repeat(offsets[:-1], np.diff(bounds))
        labels, ends = list(map(self.labels.__getitem__, parsed.labels.tolist())), places + parsed.reaches
        tags = list(map(self.tags.__getitem__, parsed.tags.tolist())) if self.tags else None
        found = zip(sentences, pairwise(offsets.tolist()), pairwise(bounds.tolist()), strict=True)
        if self.kind == DependencyTree.kind:
            heads = np.where(parsed.reaches, ends + 1, 0).tolist()
            return [
                DependencyTree(words, heads[a:b], labels[a:b], tags=tags and tags[a:b]) for words, (a, b), _ in found
            ]
        parts = list(zip(places.tolist(), ends.tolist(), labels, strict=True))
        return [
            ConstituencyTree(
                words, [(start, end, label) for start, end, own in parts[c:d] for label in own], tags=tags and tags[a:b]
            )
            for words, (a, b), (c, d) in found
        ]


def _ranked(items: list[Any]) -> dict[Any, int]:
    return {item: number for number, (item, _) in enumerate(Counter(items).most_common())}


class TreeFinder(Saved):
    """A trained parser."""

    inventory: Inventory
    lists: int
    """How many of a gazetteer's lists it reads, which should be none."""

    @abstractmethod
    def parse(self, marked: Marked) -> Parsed:
        """There is at least one word, and no sentence is empty or has more than `MOST_WORDS`."""


class Forest(NamedTuple):
    """What a parser is to learn."""

    inventory: Inventory
    gold: Parsed
    """Of the training sentences."""
    trees: list[Any]
    documents: np.ndarray
    """A number for each sentence, the same for those that are held out together."""
