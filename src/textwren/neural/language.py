"""The `mlp`, `cnn` and `lstm` language models. One table holds the words' vectors for both input and output."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import Texts, ranges
from textwren.neural.encoders import Dilated, Joined, Recurrent, batches_by_length
from textwren.neural.layers import Dropout, FeedForward, Layout
from textwren.neural.linear import Linear, linear
from textwren.neural.output import INPUT_SCALE, Sample, WordOutput, inclusion_chances
from textwren.neural.pretrained import Pretrained
from textwren.neural.runtime import arrays, find_device, rebuilt, tensor, torch_threads
from textwren.neural.trainer import NetworkLearner, batches_of_like_length
from textwren.text.tokenizer import Tokenizer
from textwren.text.word_list import BEGIN, WordList
from textwren.training.learner import Problem, Scorer
from textwren.training.word_scorer import WordScorer

_SHAPE = ("model", "order", "dimensions", "hidden", "width", "layers", "activation")
_REGIMES = {"mlp": (0.001, 0.1, 0.2, 0.3), "cnn": (0.001, 0.2, 0.2, 0.3), "lstm": (0.002, 0.3, 0.3, 0.1)}
"""Adam's learning rate, the dropout of hidden units and of inputs, and the weight decay, for a million words."""
_TRAINING_SPAN, _BATCH_TOKENS, _BATCH_SCORES = 128, 2048, 1 << 21


class LanguageNetwork(WordOutput):
    def __init__(self, design: dict[str, Any], words: int) -> None:
        size, model, dropout = design["dimensions"], design["model"], design["dropout"]
        super().__init__(words, size)
        self.encoder: Any
        if model == "lstm":
            self.encoder = Recurrent(size, design["width"], design["layers"], 1, dropout)
        else:
            self.encoder = (
                Dilated(size, design["layers"], dropout) if model == "cnn" else Joined(size, design["order"] - 2, 0)
            )
        self.input_dropout, self.dropout = Dropout(design["input_dropout"]), Dropout(dropout * (model != "mlp"))
        self.hidden = FeedForward(self.encoder.size, design["hidden"], design["activation"], dropout)
        self.project = Linear(self.hidden.size, size)

    def forward(self, vectors: Tensor, layout: Layout) -> Tensor:
        """For each word, the vector to which the next word's should be near."""
        return self.head(self.encoder(self.input_dropout(vectors * INPUT_SCALE), layout))

    def head(self, encoded: Tensor) -> Tensor:
        return self.project(self.hidden(self.dropout(encoded)))

    def go_on(self, ids: np.ndarray, past: Any) -> tuple[Tensor, Any]:
        """The same for more words of one sentence. `past` is what the words before them left, or None."""
        device = self.words.device
        if isinstance(self.encoder, Recurrent):
            encoded, past = self.encoder.go_on(self.words[tensor(ids, device)] * INPUT_SCALE, past)
            return self.head(encoded), past
        seen = ids if past is None else np.append(past, ids)
        found = self(self.words[tensor(seen, device)], Layout(np.array([len(seen)]), device))
        return found[-len(ids) :], seen[-self.encoder.reach :]

    def distributions(self, predictions: Tensor) -> Tensor:
        """Natural logarithms, normalised over the whole vocabulary."""
        scores = linear(predictions, self.words, self.bias)
        scores[:, BEGIN] = -math.inf
        return scores.log_softmax(dim=1)


def _logprobs(network: Any, ids: np.ndarray) -> np.ndarray:
    ids, out, device = ids.astype(np.int64), np.zeros(len(ids), np.float32), network.words.device
    starts = np.flatnonzero(ids == BEGIN)
    lengths = np.diff(starts, append=len(ids)) - 1

    def score(places: np.ndarray, predictions: Tensor) -> None:
        step = max(32, _BATCH_SCORES // len(network.words))
        for first in range(0, len(places), step):
            nexts = places[first : first + step] + 1
            found = network.distributions(predictions[first : first + step]).gather(1, tensor(ids[nexts, None], device))
            out[nexts] = found[:, 0].cpu().numpy() / math.log(10)

    for batch in batches_by_length(lengths, _BATCH_TOKENS):
        places, past = ranges(starts[batch], lengths[batch]), None
        if len(places) <= _BATCH_TOKENS:
            score(places, network(network.words[tensor(ids[places], device)], Layout(lengths[batch], device)))
            continue
        for piece in np.array_split(places, len(places) // _BATCH_TOKENS + 1):  # one very long line
            predictions, past = network.go_on(ids[piece], past)
            score(piece, predictions)
    return out


@dataclass(eq=False)
class _State:
    past: Any
    prediction: Tensor
    distribution: np.ndarray | None = None


class NeuralWordScorer(WordScorer):
    threaded = True

    def __init__(self, design: dict[str, Any], words: WordList, network: Any) -> None:
        self.design, self.words, self.network, self._threads = design, words, network.eval().requires_grad_(False), 1

    def run_on(self, threads: int, device: str | None) -> None:
        self._threads = threads
        self.network.to(find_device(device))

    def logprobs(self, ids: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch_threads(self._threads):
            return _logprobs(self.network, ids)

    def advance(self, state: Any, ids: list[int]) -> _State:
        with torch.inference_mode(), torch_threads(1):
            predictions, past = self.network.go_on(np.array(ids), state.past if state else None)
        return _State(past, predictions[-1:])

    def distribution(self, state: Any) -> np.ndarray:
        if state.distribution is None:
            with torch.inference_mode(), torch_threads(1):
                state.distribution = self.network.distributions(state.prediction)[0].cpu().numpy() / math.log(10)
        return state.distribution

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "parameters": sum(each.numel() for each in self.network.parameters())}

    def state(self) -> dict[str, Any]:
        weights = arrays(self.network.state_dict())
        return {"kind": "language-network", "design": self.design, "words": self.words.state(), "weights": weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "NeuralWordScorer":
        words = WordList.from_state(state["words"])
        network = rebuilt(lambda: LanguageNetwork(state["design"], len(words)), state["weights"])
        return cls(state["design"], words, network)


class NeuralLanguageLearner(NetworkLearner):
    training_sample = 100

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.words, self.corpus = problem.inputs
        settings, rows = self.settings, np.arange(problem.training_rows)
        parts = self.corpus.parts(rows, 1 << 22)
        self.counts = np.asarray(sum(np.bincount(part.ids, minlength=len(self.words)) for part in parts))
        tokens = self.corpus.words_in(rows)
        self.design = {name: settings[name] for name in _SHAPE}
        self.adam_rate, *dropouts, decay = _REGIMES[settings["model"]]
        # The more text there is, the less a network can learn it by heart.
        for name, rate in zip(("dropout", "input_dropout"), dropouts, strict=True):
            usual = float(np.interp(math.log10(tokens), [6, 7.5], [rate, 0.05]))
            self.design[name] = usual if settings[name] is None else settings[name]
        if settings["weight_decay"] is None and settings["optimizer"] == "adam":
            self.weight_decay = decay * min(1, 1e6 / tokens)
        self.batch_words = int(np.clip(tokens // 200, 64, 1024))
        self.least_epochs = -(-100 // -(-tokens // self.batch_words))
        self.inclusion = inclusion_chances(self.counts, np.arange(len(self.counts)) != BEGIN)

    def build(self) -> nn.Module:
        network = LanguageNetwork(self.design, len(self.words))
        network.start_from(self.counts)
        if self.settings["vectors"]:
            start = _starting_vectors(self.settings["vectors"], self.words.words, network.words.shape[1])
            with torch.no_grad():
                network.words[:, : start.shape[1]] += start * 0.04
        return network

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        """A batch is spans of the corpus: a start and a length for each. Long lines are cut into several."""
        firsts = self.corpus.offsets[rows]
        lengths = self.corpus.offsets[rows + 1] - firsts - 1
        counts = -(-lengths // _TRAINING_SPAN)
        steps = ranges(np.zeros(len(rows), np.int64), counts) * _TRAINING_SPAN
        spans = np.stack(
            [np.repeat(firsts, counts) + steps, np.minimum(np.repeat(lengths, counts) - steps, _TRAINING_SPAN)], 1
        )
        self._mean_words = lengths.sum() / len(spans)
        size = self.settings["batch_size"] or max(1, round(self.batch_words / self._mean_words))
        if self.design["model"] == "lstm":
            return batches_of_like_length(spans, spans[:, 1], size, random)
        return np.array_split(random.permutation(spans), -(-len(spans) // size))

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        places, device = ranges(rows[:, 0], rows[:, 1]), self.device
        given, wanted = self.corpus.ids[places].astype(np.int64), self.corpus.ids[places + 1].astype(np.int64)
        sample = Sample(network, given, wanted, self.inclusion)
        true, scores = sample.scores(network(sample.given, Layout(rows[:, 1], device)))
        losses = nn.functional.softplus(scores.logsumexp(dim=1) - true) * tensor(wanted != BEGIN, device)
        # Every word counts the same, whether its batch has short lines or long ones.
        return losses.sum() / (len(rows) * self._mean_words)

    def outputs(self, network: Any, rows: np.ndarray) -> np.ndarray:
        return _logprobs(network, self.corpus.take(rows).ids)

    def scorer(self, network: Any) -> Scorer:
        return NeuralWordScorer(self.design, self.words, network)


def _starting_vectors(source: Any, words: Texts, size: int) -> Tensor:
    """The words' pretrained vectors, along their main directions."""
    pretrained = Pretrained.open(source, Tokenizer())
    offsets, rows = pretrained.rows(words)
    vectors = Layout(np.diff(offsets), torch.device("cpu")).pool(torch.tensor(pretrained.table[rows]).float(), "mean")
    main = vectors @ torch.linalg.eigh(vectors.T @ vectors)[1].flip(1)[:, :size]
    return main / main.std().clamp(min=1e-6)
