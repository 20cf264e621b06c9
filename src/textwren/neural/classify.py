"""Training and running the `mlp`, `cnn` and `lstm` classifiers and regressors."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textwren.data import Texts
from textwren.errors import OptionError
from textwren.neural.autoencoder import AutoencoderScorer
from textwren.neural.embedder import Reader
from textwren.neural.encoders import batches_by_length
from textwren.neural.pooled import MatrixNetwork, Prepared, TextNetwork, column_reader, dense_rows
from textwren.neural.runtime import arrays, find_device, load_arrays, rebuilt, tensor, torch_threads
from textwren.neural.trainer import NetworkLearner, batches_of_like_length
from textwren.options.training import NETWORK_SHAPE
from textwren.text.bag_of_words import BagOfWords
from textwren.text.tokenizer import Tokenizer
from textwren.training.columns import Standardizer
from textwren.training.learner import Evidence, Problem, Scorer
from textwren.training.targets import ONE_OF, REAL

_BATCH_TOKENS = 4096
_DROPOUTS = ("dropout", "input_dropout", "word_dropout")


def _network(design: dict[str, Any], reader: Any) -> Any:
    return TextNetwork(reader, design) if isinstance(reader, Reader) else MatrixNetwork(design)


def _batches(inputs: Any, rows: np.ndarray) -> list[np.ndarray]:
    """Places in `rows`, in batches of bounded memory."""
    lengths = inputs.lengths()[rows] + 2 if isinstance(inputs, Prepared) else np.full(len(rows), inputs.shape[1] // 256)
    return batches_by_length(lengths, _BATCH_TOKENS)


def _scores(network: Any, inputs: Any, rows: np.ndarray) -> np.ndarray:
    scores = np.empty((len(rows), network.output.out_features), np.float32)
    for batch in _batches(inputs, rows):
        scores[batch] = network(inputs, rows[batch]).cpu().numpy()
    return scores


class NetworkScorer(Scorer):
    threaded = True

    def __init__(self, design: dict[str, Any], reader: Any, network: Any) -> None:
        self.design, self.reader, self.network = design, reader, network.eval().requires_grad_(False)
        self.outputs, self._threads = design["outputs"], 1
        self.width = None if isinstance(reader, BagOfWords) else design["columns"]

    def run_on(self, threads: int, device: str | None) -> None:
        self._threads = threads
        self.network.to(find_device(device))

    def _prepared(self, inputs: Any) -> Any:
        if self.design["columns"]:
            return self.reader.apply(inputs)
        texts = Prepared.of(inputs, self.reader.lexicon.tokenizer, self.design["pair"])
        return texts._replace(looked=self.reader.look_up(texts.sentences.words))

    def scores(self, inputs: Any) -> np.ndarray:
        count = inputs.shape[0] if self.width else len(inputs)
        with torch.inference_mode(), torch_threads(self._threads if count > 1 else 1):
            return _scores(self.network, self._prepared(inputs), np.arange(count))

    def evidence(self, inputs: Any, directions: np.ndarray) -> list[Evidence]:
        """Each word's vector times the gradient of the score with respect to it."""
        if self.width:
            return super().evidence(inputs, directions)
        if self.design["columns"]:
            return self._bag_evidence(self._prepared(inputs), directions)
        texts = self._prepared(inputs)
        words, sums = list(texts.sentences.words), [defaultdict[str, float](float) for _ in directions]
        for rows in _batches(texts, np.arange(len(inputs))):
            with torch.enable_grad(), torch_threads(self._threads), torch.backends.cudnn.flags(enabled=False):
                x = self.network.embed(texts, rows).requires_grad_()
                self.network(texts, rows, x).backward(tensor(directions[rows].astype(np.float32), x.device))
            amounts = (x.detach() * x.grad).sum(dim=1).tolist()
            numbers = texts.sentences.numbers[texts.sentences.positions(texts.sentence_rows(rows))]
            for row, number, amount in zip(np.repeat(rows, texts.lengths()[rows]), numbers, amounts, strict=True):
                sums[row][words[number]] += amount
        return [list(each.items()) for each in sums]

    def _bag_evidence(self, matrix: Any, directions: np.ndarray) -> list[Evidence]:
        """Each word's value times the gradient at the halfway point: at the text itself, units may be saturated."""
        found: list[Evidence] = [[] for _ in directions]
        for rows in _batches(matrix, np.arange(len(directions))):
            x = dense_rows(matrix, rows, self.network.output.weight.device)
            with torch.enable_grad(), torch_threads(self._threads):
                half = (x / 2).requires_grad_()
                self.network.scores(half).backward(tensor(directions[rows].astype(np.float32), x.device))
            for row, amounts in zip(rows, (half.grad * x).cpu().numpy(), strict=True):  # type: ignore[operator]
                found[row] = [(self.reader.words[column], float(amounts[column])) for column in amounts.nonzero()[0]]
        return found

    def facts(self) -> dict[str, Any]:
        words = {} if self.width else {"words": self.design["columns"] or self.reader.lexicon.sizes["words"] - 1}
        return {"parameters": sum(each.numel() for each in self.network.parameters()), **words}

    def state(self) -> dict[str, Any]:
        weights = arrays(self.network.state_dict())
        return {"kind": "network", "design": self.design, "reader": self.reader.state(), "weights": weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "NetworkScorer":
        design = state["design"]
        if design["columns"]:
            reader = column_reader(state["reader"], design["columns"], "words" in state["reader"])
        elif design["pooling"] in ("max", "min", "mean", "sum"):
            reader = Reader.from_state(state["reader"])
        else:
            raise ValueError("its pooling is of no known kind")
        return cls(design, reader, rebuilt(lambda: _network(design, reader), state["weights"]))


class NetworkClassifierLearner(NetworkLearner):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        settings, inputs, rows = self.settings, problem.inputs, problem.training_rows
        earlier: Any = problem.init and problem.init.scorer
        is_text = isinstance(inputs, Texts)
        columns = earlier.design["columns"] if earlier else None if is_text else inputs.shape[1]
        shape = {name: settings[name] for name in ("model", "pair", *NETWORK_SHAPE)}
        shape["hidden"] = shape["hidden"] or [256 if settings["pair"] or settings["model"] == "mlp" else 0]
        if not earlier and not any(shape["hidden"]) and settings["model"] != "cnn" and settings["activation"] != "relu":
            raise OptionError("This network has no hidden layer for --activation to act on. Add one with --hidden.")
        self.design = (earlier.design if earlier else shape) | {name: settings[name] for name in _DROPOUTS}
        self.design |= {"outputs": problem.targets.outputs, "columns": columns}
        if self.design["input_dropout"] is None:  # dropping one of a few measurements would lose too much
            self.design["input_dropout"] = 0.3 if is_text else 0.0
        self.reader: Any
        if columns:
            self.reader = earlier.reader if earlier else Standardizer.fit(inputs[:rows], settings["standardize"])
            self.inputs = self.reader.apply(inputs)
        else:
            if earlier and settings["freeze_vectors"] and not earlier.reader.pretrained:
                raise OptionError("--freeze-vectors needs pretrained vectors, and the --init model has none.")
            tokenizer = earlier.reader.lexicon.tokenizer if earlier else Tokenizer.chosen(settings)
            texts = Prepared.of(inputs, tokenizer, bool(settings["pair"]))
            sentences = rows * (2 if settings["pair"] else 1)
            self.reader, looked = Reader.learn(
                texts.sentences, sentences, tokenizer, settings, earlier and earlier.reader
            )
            self.inputs = texts._replace(looked=looked)
        self.batch_size = settings["batch_size"] or int(np.clip(rows // 100, 16, 256))
        # A network needs some hundred steps, however few the rows, before its held-out score means anything.
        self.least_epochs = -(-100 // -(-rows // self.batch_size))

    def build(self) -> nn.Module:
        network = _network(self.design, self.reader)
        if (earlier := self.problem.init) and isinstance(earlier.scorer, AutoencoderScorer):
            network.hidden.load_state_dict(earlier.scorer.network.hidden.state_dict())
        elif earlier:
            weights = arrays(network.state_dict())
            for name, learned in arrays(earlier.scorer.network.state_dict()).items():
                if name.startswith("output."):
                    earlier.carry(learned, weights[name])
                else:
                    weights[name][: len(learned)] = learned  # tables have grown by the new words
            load_arrays(network, weights)
            if self.settings["freeze_vectors"]:  # also the rows that the earlier model had tuned
                network.embedder.changes.requires_grad_(False)
        return network

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        if self.settings["model"] != "lstm":
            return super().batches(rows, random)
        return batches_of_like_length(rows, self.inputs.lengths()[rows], self.batch_size, random)

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        targets, scores = self.problem.targets[rows], network(self.inputs, rows)
        wanted, weights = tensor(targets.dense(), self.device), tensor(targets.weights, self.device)
        if targets.kind == REAL:
            losses = (scores - wanted) ** 2
        elif self.settings["loss"] == "squared":
            losses = (scores.sigmoid() - wanted) ** 2
        elif targets.kind == ONE_OF:
            losses = -scores.log_softmax(dim=1) * wanted
        else:
            losses = functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")
        return (losses.sum(dim=1) * weights).mean()

    def outputs(self, network: Any, rows: np.ndarray) -> np.ndarray:
        return _scores(network, self.inputs, rows)

    def scorer(self, network: Any) -> Scorer:
        return NetworkScorer(self.design, self.reader, network)
