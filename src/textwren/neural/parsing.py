"""The parsers' networks: a head for arcs and a head for phrases, each beside one for parts of speech."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textwren.data import cuts, offsets_of, ranges
from textwren.neural.embedder import Reader
from textwren.neural.encoders import batches_by_length
from textwren.neural.layers import Dropout, gather
from textwren.neural.linear import Linear
from textwren.neural.output import NEVER
from textwren.neural.runtime import tensor
from textwren.neural.spans import SpanScorer
from textwren.neural.trainer import batches_of_like_size
from textwren.neural.words import Regime, TrainedNetwork, WordLearner, WordNetwork
from textwren.structure.chart import best_brackets
from textwren.structure.nesting import candidates
from textwren.structure.spanning_tree import best_heads
from textwren.text.schemes import MISSING
from textwren.training.learner import Problem
from textwren.training.parsing import Inventory, Parsed, TreeFinder
from textwren.training.tagging import Marked
from textwren.trees import ConstituencyTree, DependencyTree

_ARC_SIZE, _SPAN_SIZE, _FARTHEST = 96, 128, 16
_WORDS_AT_ONCE, _SPANS_AT_ONCE = 2048, 1 << 13
_REGIME = Regime(100, 2, 0.3, 0.3, 0.08, 0.15)

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The places, reaches and labels of `Parsed`."""


def _mistakes(scores: Tensor, wanted: np.ndarray) -> Tensor:
    return functional.cross_entropy(
        scores.float(), tensor(wanted, scores.device), ignore_index=MISSING, reduction="sum"
    )


class _Head(nn.Module):
    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        self.barred = np.where([inventory.inside, inventory.at_top], 0, NEVER).astype(np.float32)

    def allowed(self, scores: Tensor, is_top: np.ndarray) -> Tensor:
        """Labels stand only where training had them: `root` on the root, and nowhere else."""
        return scores + tensor(self.barred[is_top.astype(np.int64)], scores.device)


class ArcHead(_Head):
    """Biaffine scores for arcs and for their labels. The labels' matrices are diagonal, which loses little."""

    def __init__(self, size: int, inventory: Inventory, dropout: float) -> None:
        super().__init__(inventory)
        self.roles, self.dropout = Linear(size, 4 * _ARC_SIZE), Dropout(dropout)
        self.seek = Linear(_ARC_SIZE, _ARC_SIZE + 1)  # the head that a word looks for, and its score as the root
        nn.init.zeros_(self.seek.weight)
        self.distances = nn.Parameter(torch.empty(2 * _FARTHEST + 1).zero_())
        self.naming = Linear(3 * _ARC_SIZE, len(inventory.labels))

    def _roles(self, x: Tensor) -> tuple[Tensor, ...]:
        """Each word as a dependent and as a head, for arcs and then for labels."""
        return self.dropout(functional.leaky_relu(self.roles(x), 0.1)).chunk(4, dim=1)

    def _arcs(self, sought: Tensor, offered: Tensor, starts: np.ndarray, lengths: np.ndarray) -> Tensor:
        """Sentences, words, heads. Padding repeats a sentence's last word."""
        steps = np.arange(lengths.max())
        rows = (starts[:, None] + np.minimum(steps, lengths[:, None] - 1)).reshape(-1, 1)
        sought, offered = (gather(each, rows).view(len(starts), len(steps), -1) for each in (sought, offered))
        scores = (sought[:, :, :-1] @ offered.mT).float()
        scores.diagonal(dim1=1, dim2=2).copy_(sought[:, :, -1])
        distances = np.clip(steps - steps[:, None], -_FARTHEST, _FARTHEST) + _FARTHEST
        return scores + 4 * self.distances[tensor(distances, scores.device)]

    def _labels(self, own: Tensor, others: Tensor, reaches: np.ndarray) -> Tensor:
        heads = gather(others, (np.arange(len(reaches)) + reaches)[:, None])
        return self.allowed(self.naming(torch.cat([own, heads, own * heads], dim=1)), reaches == 0)

    def loss(self, x: Tensor, offsets: np.ndarray, gold: Parts) -> Tensor:
        (_, reaches, labels), lengths = gold, np.diff(offsets)
        dependents, heads, own, others = self._roles(x)
        scores = self._arcs(self.seek(dependents), heads, offsets[:-1], lengths)
        is_word = np.arange(scores.shape[1]) < lengths[:, None]
        wanted = np.full(is_word.shape, MISSING)
        wanted[is_word] = is_word.nonzero()[1] + reaches
        scores = scores.masked_fill(tensor(~is_word[:, None], x.device), NEVER).flatten(0, 1)
        return _mistakes(scores, wanted.ravel()) + _mistakes(self._labels(own, others, reaches), labels)

    def parse(self, x: Tensor, offsets: np.ndarray) -> Parts:
        lengths, reaches = np.diff(offsets), np.zeros(len(x), np.int64)
        dependents, heads, own, others = self._roles(x)
        sought, heads = self.seek(dependents), heads.contiguous()
        for rows in batches_by_length(lengths, _WORDS_AT_ONCE // 2):
            scores = self._arcs(sought, heads, offsets[rows], lengths[rows]).cpu().numpy()
            places = ranges(offsets[rows], lengths[rows])
            reaches[places] = best_heads(scores, lengths[rows]) + np.repeat(offsets[rows], lengths[rows]) - places
        return np.arange(len(x)), reaches, self._labels(own, others, reaches).cpu().numpy().argmax(axis=1)


class PhraseHead(_Head):
    """Whether each run of words is a phrase, and a label only for those that are."""

    def __init__(self, size: int, inventory: Inventory, dropout: float) -> None:
        super().__init__(inventory)
        self.finding, self.naming = SpanScorer(size, _SPAN_SIZE, 1), SpanScorer(size, _SPAN_SIZE, len(inventory.labels))
        nn.init.constant_(self.finding.output.bias, -3)

    def _labels(self, x: Tensor, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Tensor:
        is_whole = ends - starts == np.diff(offsets)[offsets.searchsorted(starts, "right") - 1]
        return self.allowed(self.naming(x, starts, ends), is_whole)

    def loss(self, x: Tensor, offsets: np.ndarray, gold: Parts) -> Tensor:
        (places, widths, labels), (starts, ends) = gold, candidates(offsets, len(x))
        wanted = np.zeros((len(starts), 1), np.float32)
        wanted[starts.searchsorted(places) + widths - 1] = 1
        scores = self.finding(x, starts, ends).float()
        found = functional.binary_cross_entropy_with_logits(scores, tensor(wanted, x.device), reduction="sum")
        return found + _mistakes(self._labels(x, offsets, places, places + widths), labels)

    def parse(self, x: Tensor, offsets: np.ndarray) -> Parts:
        lengths, runs = np.diff(offsets), []
        for first, stop in cuts(offsets_of(lengths * (lengths + 1) // 2), _SPANS_AT_ONCE):
            own, words = offsets[first : stop + 1] - offsets[first], x[offsets[first] : offsets[stop]]
            starts, ends = candidates(own, len(words))
            chosen = best_brackets(self.finding(words, starts, ends).cpu().numpy().ravel(), lengths[first:stop])
            if self.barred[0].all():  # training had no phrase inside another
                chosen &= np.isin(starts, own) & np.isin(ends, own)
            order = np.lexsort((-ends[chosen], starts[chosen]))
            starts, ends = starts[chosen][order], ends[chosen][order]
            labels = self._labels(words, own, starts, ends).cpu().numpy().argmax(axis=1)
            runs.append(np.stack([starts + offsets[first], ends - starts, labels]))
        return tuple(np.concatenate(runs, axis=1))


class ParserNetwork(WordNetwork):
    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__(reader, design)
        self.inventory, self.dropout = Inventory.checked(**design["inventory"]), Dropout(design["dropout"])
        head: Any = {DependencyTree.kind: ArcHead, ConstituencyTree.kind: PhraseHead}[self.inventory.kind]
        self.head = head(self.size, self.inventory, design["dropout"])
        self.tagging = Linear(self.size, len(self.inventory.tags) or 1)

    def parse(self, vectors: Tensor, offsets: np.ndarray) -> Parsed:
        runs = []
        for first, stop in cuts(offsets, _WORDS_AT_ONCE):
            x, own = vectors[offsets[first] : offsets[stop]], offsets[first : stop + 1] - offsets[first]
            runs.append(Parsed(self.tagging(x).cpu().numpy().argmax(axis=1), *self.head.parse(x, own)))
        return Parsed.join(runs)


class NetworkParser(TrainedNetwork, TreeFinder):
    kind, build = "parser", ParserNetwork

    def __init__(self, network: ParserNetwork) -> None:
        super().__init__(network)
        self.inventory = network.inventory

    def parse(self, marked: Marked) -> Parsed:
        with self.reading(marked) as vectors:
            return self.network.parse(vectors, marked.sentences.offsets)


class ParserLearner(WordLearner):
    trained = NetworkParser
    most_epochs, training_sample = 80, 200

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, _REGIME)
        self.gold: Parsed = problem.targets.gold
        self.design["inventory"], self.default_patience = problem.targets.inventory._asdict(), 6
        self.batch_words = self.batch_size * len(self.gold.tags) / problem.training_rows

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        return batches_of_like_size(rows, self.marked.sentences.lengths(rows), self.batch_words, random)

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        part, places = self.marked.take(np.sort(rows))
        firsts, stops = (self.gold.places.searchsorted(places, side) for side in ("left", "right"))
        own = ranges(firsts, stops - firsts)
        gold = places.searchsorted(self.gold.places[own]), self.gold.reaches[own], self.gold.labels[own]
        x = network.dropout(network(self.looked, part))
        total = network.head.loss(x, part.sentences.offsets, gold)
        return (total + _mistakes(network.tagging(x), self.gold.tags[places])) / len(x)

    def outputs(self, network: Any, rows: np.ndarray) -> Any:
        runs = [network.parse(network(self.looked, part), part.sentences.offsets) for part, _ in self.runs(rows)]
        return Parsed.join(runs)._asdict()
