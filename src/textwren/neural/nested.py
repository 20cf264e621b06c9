"""The network of nested entities: each run of words has, for each label, a probability of its own."""

from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from textwren.data import ranges
from textwren.neural.embedder import Reader
from textwren.neural.runtime import tensor
from textwren.neural.spans import SpanScorer
from textwren.neural.words import Regime, TrainedNetwork, WordLearner, WordNetwork
from textwren.structure.nesting import candidates, compatible
from textwren.text.schemes import Scheme, Spans
from textwren.training.learner import Problem
from textwren.training.span_scores import touching
from textwren.training.tagging import Marked, SpanFinder

_SPANS_AT_ONCE, _SPAN_SIZE = 1 << 14, 96
_REGIME = Regime(96, 5, 0.2, 0.3, 0.08, 0.3)


def _yes_or_no(scores: Tensor, wanted: np.ndarray, known: np.ndarray) -> Tensor:
    weights = None if known.all() else tensor(known, scores.device)
    return functional.binary_cross_entropy_with_logits(scores, tensor(wanted, scores.device), weights, reduction="sum")


class NestedNetwork(WordNetwork):
    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__(reader, design)
        self.scheme = Scheme(**design["scheme"])
        self.output = SpanScorer(self.size, _SPAN_SIZE, len(self.scheme.labels))
        self.roles = nn.Linear(self.size, 3 * len(self.scheme.labels))
        for layer in (self.output.output, self.roles):
            nn.init.constant_(layer.bias, -4.5)  # nearly every run of words is no entity

    def find(self, vectors: Tensor, offsets: np.ndarray) -> Spans:
        """The spans that are more likely than not. They cross or coincide only if some did in training."""
        widest, found = self.design["widest"], []
        step = 1 + _SPANS_AT_ONCE // min(widest, int(np.diff(offsets).max()))
        for first in range(0, len(vectors), step):
            stop = min(first + step + widest, len(vectors))
            inner = offsets[slice(*np.searchsorted(offsets, [first, stop]))]
            starts, ends = candidates(np.concatenate([[first], inner, [stop]]) - first, widest)
            starts, ends = starts[starts < step], ends[starts < step]
            chances = self.output(vectors[first:stop], starts, ends).sigmoid().cpu().numpy()
            spans, labels = (chances > 0.5).nonzero()
            found.append(Spans(starts[spans] + first, ends[spans] + first, labels, chances[spans, labels]))
        likely = Spans.join(found)
        likely = likely.take(np.argsort(-likely.chances, kind="stable"))
        return likely.take(compatible(*likely[:2], self.design["may_cross"], self.design["may_coincide"])).in_order()


class NestedTagger(TrainedNetwork, SpanFinder):
    kind, build = "nested", NestedNetwork

    def __init__(self, network: NestedNetwork) -> None:
        super().__init__(network)
        self.scheme, design = network.scheme, network.design
        kinds = [type(design[name]) for name in ("widest", "may_cross", "may_coincide")]
        if not self.scheme.is_nested or kinds != [int, bool, bool] or not 0 < design["widest"] < 2**31:
            raise ValueError("its limits on spans are impossible")

    def find(self, marked: Marked, with_chances: bool) -> Spans:
        with self.reading(marked) as vectors:
            return self.network.find(vectors, marked.sentences.offsets)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"widest_span": self.network.design["widest"]}


class NestedLearner(WordLearner):
    trained = NestedTagger

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, _REGIME)
        self.gold = problem.targets
        starts, ends = self.gold.within(np.arange(self.marked.sentences.offsets[problem.training_rows]))[:2]
        self.design |= {
            "scheme": self.gold.scheme.state(),
            "widest": int((ends - starts).max()),
            "may_cross": not compatible(starts, ends, False, True).all(),
            "may_coincide": not compatible(starts, ends, True, False).all(),
        }

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        part, places = self.marked.take(np.sort(rows))
        starts, ends = candidates(part.sentences.offsets, self.design["widest"])
        vectors = network(self.looked, part)
        scores = network.output(vectors, starts, ends)
        gold, wanted = self.gold.within(places), np.zeros(scores.shape, np.float32)
        first = places.searchsorted(gold.starts)
        wanted[starts.searchsorted(first) + gold.ends - gold.starts - 1, gold.labels] = 1
        known = ~touching(Spans(starts, ends, ends), self.gold.missing[places])
        # Telling which words begin, end and lie in an entity is an easier task, which teaches the encoder sooner.
        roles, widths = np.zeros((len(places), 3, scores.shape[1]), np.float32), gold.ends - gold.starts
        roles[first, 0, gold.labels] = roles[first + widths - 1, 1, gold.labels] = 1
        roles[ranges(first, widths), 2, np.repeat(gold.labels, widths)] = 1
        guessed = network.roles(vectors).view(roles.shape)
        span_loss = _yes_or_no(scores, wanted, known[:, None])
        return (span_loss + _yes_or_no(guessed, roles, ~self.gold.missing[places, None, None])) / len(places)

    def outputs(self, network: Any, rows: np.ndarray) -> Any:
        found = [
            network.find(network(self.looked, part), part.sentences.offsets).moved(places)
            for part, places in self.runs(rows)
        ]
        return Spans.join(found)._asdict()
