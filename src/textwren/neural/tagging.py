"""The network of tags and flat entities: a score for each tag of each word."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.neural.embedder import Reader
from textwren.neural.runtime import with_gradients
from textwren.neural.words import Regime, TrainedNetwork, WordLearner, WordNetwork
from textwren.structure import chain
from textwren.training.learner import Problem
from textwren.training.tagging import Marked, TagScorer

_TAGS, _ENTITIES = Regime(96, 4, 0.2, 0.35, 0.08, 0.15), Regime(80, 4, 0.15, 0.25, 0.15, 0.3)


class TagNetwork(WordNetwork):
    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__(reader, design)
        self.output = nn.Linear(self.size, design["tags"])
        self.transitions = nn.Parameter(torch.empty(design["tags"] + 1, design["tags"] + 1).zero_())

    def links(self) -> np.ndarray:
        return self.transitions.detach().to("cpu", copy=True).numpy()


class NetworkTagScorer(TrainedNetwork, TagScorer):
    kind, build = "tag-network", TagNetwork

    def __init__(self, network: TagNetwork) -> None:
        super().__init__(network)
        self.transitions = network.links()

    def scores(self, marked: Marked) -> np.ndarray:
        with self.reading(marked) as vectors:
            return self.network.output(vectors).cpu().numpy()


class TagLearner(WordLearner):
    trained = NetworkTagScorer

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, _TAGS if problem.targets.scheme.is_plain else _ENTITIES)
        scheme, spans, missing, _ = problem.targets
        self.design["tags"], self.tags, self.constraints = (
            scheme.size,
            scheme.tags(spans, missing),
            scheme.constraints(),
        )

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        part, places = self.marked.take(rows)
        scores, is_crf = network.output(network(self.looked, part)), self.settings["head"] == "crf"
        # With no transitions and no constraints, each word has a softmax of its own.
        links = network.links() + (self.constraints if is_crf else 0)
        total, *gradients = chain.loss(scores.detach().cpu().numpy(), part.sentences.offsets, self.tags[places], links)
        parts = list(zip([scores, network.transitions], gradients, strict=True))
        return with_gradients(total, parts if is_crf else parts[:1]) / len(scores)

    def outputs(self, network: Any, rows: np.ndarray) -> Any:
        scores = torch.cat([network.output(network(self.looked, part)) for part, _ in self.runs(rows)])
        return {"scores": scores.cpu().numpy(), "transitions": network.links()}
