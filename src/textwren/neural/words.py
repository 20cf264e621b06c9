"""What the networks that label words or spans share: the way to a vector for each word in its sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import cuts, offsets_of
from textwren.neural.embedder import Embedder, Looked, Reader
from textwren.neural.encoders import batches_by_length, word_encoder
from textwren.neural.layers import Dropout, FeedForward, Layout, gather
from textwren.neural.runtime import arrays, find_device, rebuilt, tensor, torch_threads
from textwren.neural.trainer import NetworkLearner, batches_of_like_length
from textwren.text.tokenizer import Tokenizer
from textwren.training.learner import Problem, Saved
from textwren.training.tagging import Marked

_DESIGN = ("model", "affixes", "char_cnn", "width", "window", "hidden", "activation")
_BATCH_WORDS, _MARKS = 1024, 5


class Regime(NamedTuple):
    """The defaults that depend on what is learned."""

    dimensions: int
    layers: int
    dropout: float
    input_dropout: float
    word_dropout: float
    affix_dropout: float


class WordNetwork(nn.Module):
    """A subclass adds the head."""

    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__()
        self.design, self.embedder = design, Embedder(reader, design)
        size, lists = self.embedder.size, design["lists"]
        self.marks = nn.Parameter(torch.randn(_MARKS * lists, size) * 0.1) if lists else None
        self.input_dropout, self.encoder = Dropout(design["input_dropout"]), word_encoder(size, design)
        self.hidden = FeedForward(self.encoder.size, design["hidden"] or (), design["activation"], design["dropout"])
        self.size = self.hidden.size

    def _encode(self, x: Tensor, lengths: np.ndarray) -> Tensor:
        return self.hidden(self.encoder(self.input_dropout(x), Layout(lengths, x.device)))

    def forward(self, looked: Looked, marked: Marked) -> Tensor:
        sentences, marks = marked
        x, offsets, lengths = self.embedder(looked, sentences.numbers), sentences.offsets, np.diff(sentences.offsets)
        if self.marks is not None:
            x = x + gather(self.marks, marks + _MARKS * np.arange(marks.shape[1]))
        if self.training or len(lengths) == 1:
            return self._encode(x, lengths)
        vectors = x.new_empty(len(x), self.size)
        if self.design["model"] == "lstm":
            for rows in batches_by_length(lengths, 2 * _BATCH_WORDS):
                if len(places := tensor(sentences.positions(rows), x.device)):
                    vectors[places] = self._encode(x[places], lengths[rows])
            return vectors
        for start, stop in cuts(offsets, _BATCH_WORDS if x.is_cpu else len(x)):  # runs that stay in the cache
            if (run := slice(offsets[start], offsets[stop])).start < run.stop:
                vectors[run] = self._encode(x[run], lengths[start:stop])
        return vectors


class TrainedNetwork(Saved):
    kind: ClassVar[str]
    build: ClassVar[type[WordNetwork]]
    threaded = True

    def __init__(self, network: Any) -> None:
        self.network, self.reader, self._threads = network.eval().requires_grad_(False), network.embedder.reader, 1
        self.lists: int = network.design["lists"]

    def run_on(self, threads: int, device: str | None) -> None:
        self._threads = threads
        self.network.to(find_device(device))

    @contextmanager
    def reading(self, marked: Marked) -> Iterator[Tensor]:
        with torch.inference_mode(), torch_threads(self._threads if len(marked.marks) > 256 else 1):
            yield self.network(self.reader.look_up(marked.sentences.words), marked)

    def facts(self) -> dict[str, Any]:
        size = sum(each.numel() for each in self.network.parameters())
        return {"parameters": size, "words": self.reader.lexicon.sizes["words"] - 1}

    def state(self) -> dict[str, Any]:
        weights = arrays(self.network.state_dict())
        return {"kind": self.kind, "design": self.network.design, "reader": self.reader.state(), "weights": weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        reader = Reader.from_state(state["reader"])
        return cls(rebuilt(lambda: cls.build(reader, state["design"]), state["weights"]))


class WordLearner(NetworkLearner):
    trained: ClassVar[type[TrainedNetwork]]
    adam_rate, worthwhile_gain = 0.003, 0.0002
    table_speed = 3.0

    def __init__(self, problem: Problem, regime: Regime) -> None:
        super().__init__(problem)
        self.marked: Marked = problem.inputs
        sentences, rows, settings = self.marked.sentences, problem.training_rows, self.settings
        self.reader, self.looked = Reader.learn(sentences, rows, Tokenizer(), settings, None)
        if settings["vectors"]:  # there is more to learn, and the network must lean on them and not on its own tables
            regime = Regime(160, regime.layers, 0.25, 0.25, 0.5, 0.5)
        self.design: dict[str, Any] = regime._asdict() | {name: settings.get(name) for name in _DESIGN}
        self.design |= {name: settings[name] for name in Regime._fields if settings.get(name) is not None}
        self.design["lists"], words = self.marked.marks.shape[1], int(sentences.offsets[rows])
        batch_words = np.clip(words // 400, min(320, words // 20), 2048)
        self.batch_size = settings["batch_size"] or max(1, round(batch_words * rows / words))
        self.least_epochs = -(-200 // -(-rows // self.batch_size))
        self.default_patience = 3 if words > 100_000 and not settings["vectors"] else 4

    def build(self) -> nn.Module:
        return self.trained.build(self.reader, self.design)

    def scorer(self, network: Any) -> Saved:
        return self.trained(network)

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        if self.design["model"] == "lstm":
            return batches_of_like_length(rows, self.marked.sentences.lengths(rows), self.batch_size, random)
        return super().batches(rows, random)

    def runs(self, rows: np.ndarray) -> Iterator[tuple[Marked, np.ndarray]]:
        """Any number of sentences, in parts of bounded size, each with the places of its words among all of them."""
        offsets = offsets_of(self.marked.sentences.lengths(rows))
        for start, stop in cuts(offsets, 1 << 15):
            yield self.marked.take(rows[start:stop])[0], np.arange(offsets[start], offsets[stop])
