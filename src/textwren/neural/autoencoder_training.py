"""Training an autoencoder: if it has several layers, first each on the codes of the one before, and then the whole."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import Texts
from textwren.neural.autoencoder import BITS, NUMBERS, WORDS, AutoencoderNetwork, AutoencoderScorer
from textwren.neural.pooled import dense_rows
from textwren.neural.runtime import torch_threads
from textwren.neural.trainer import NetworkLearner
from textwren.text.bag_of_words import BagOfWords
from textwren.text.tokenizer import Tokenizer
from textwren.training.columns import Standardizer
from textwren.training.learner import Problem, Saved
from textwren.training.splits import Fold

_LEAST_STEPS = 50
"""Unless the epochs are given, each goes over a small set often enough for this many steps."""
_WARM_UP_STEPS = 300
_TOO_FEW_ROWS, _EPOCHS_OF_FEW = 50, 40
_LAYER_EPOCHS = 3
_UNIT_COLUMNS, _UNIT_ROWS = 8, 20_000


class _Stage(NetworkLearner):
    """Learns to reconstruct the rows of a matrix."""

    def __init__(self, problem: Problem, design: dict[str, Any], matrix: Any) -> None:
        super().__init__(problem)
        self.design, self.matrix = design, matrix
        self.batch_size = self.settings["batch_size"] or int(np.clip(problem.training_rows // 100, 16, 128))
        # A word is in few of a batch's texts, and its value is small, so its weights need long steps.
        self.adam_rate = 0.005 if design["inputs"] == WORDS else 0.1 / max(design["columns"], *design["hidden"]) ** 0.5
        self.worthwhile_gain = {WORDS: 0.005, NUMBERS: 0.0005, BITS: 0.00002}[design["inputs"]]
        self.default_patience = 2

    def build(self) -> nn.Module:
        network = AutoencoderNetwork(self.design)
        if self.design["inputs"] == WORDS:  # or else the units would first be spent on learning which words are common
            totals = self.matrix[: self.problem.training_rows].sum(axis=0)
            network.output.bias.data = torch.tensor(np.log(totals / totals.mean()), dtype=torch.float32)
        return network

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        batches = super().batches(rows, random)
        while len(batches) < _LEAST_STEPS and not self.settings["epochs"]:
            batches += super().batches(rows, random)
        return batches

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        return network.loss(dense_rows(self.matrix, rows, self.device), self.settings["sparsity"] or 0)

    def outputs(self, network: Any, rows: np.ndarray) -> np.ndarray:
        return network.map(network.errors, self.matrix, rows)

    def scorer(self, network: Any) -> Any:
        return network


class _Layer(_Stage):
    def trained(self, name: str, fold: Fold) -> Any:
        self._train(0, name, fold, self.settings["epochs"] or _LAYER_EPOCHS, 1)
        run = self.start(fold.train)
        run.restore(self._best or {})
        return run.scorer()


class AutoencoderLearner(_Stage):
    def __init__(self, problem: Problem) -> None:
        settings, inputs, rows = problem.settings, problem.inputs, problem.training_rows
        self.reader: Any
        if isinstance(inputs, Texts):
            limits = settings["max_words"] or 4000, settings["min_count"] or 1
            self.reader = BagOfWords.learn(inputs[:rows], Tokenizer.chosen(settings), *limits, settings["threads"])
            kind, matrix = WORDS, self.reader.apply(inputs, settings["threads"])
        else:
            values = inputs[:rows] if isinstance(inputs, np.ndarray) else inputs[:rows].data
            kind = BITS if not settings["standardize"] and ((values == 0) | (values == 1)).all() else NUMBERS
            self.reader = Standardizer.fit(inputs[:rows], kind == NUMBERS and settings["standardize"])
            matrix = self.reader.apply(inputs)
        design = {
            "inputs": kind,
            "columns": matrix.shape[1],
            "hidden": settings["hidden"] or [int(np.clip(matrix.shape[1] // 2, 1, 128))],
            "activation": settings["activation"] or ("relu" if settings["sparsity"] else "tanh"),
            "noise": 0.5 * (kind == WORDS) if settings["noise"] is None else settings["noise"],
            "dropout": settings["dropout"],
        }
        super().__init__(problem, design, matrix)
        # A fresh decoder's error stands still at first, and that mustn't end training.
        self.least_epochs = -(-_WARM_UP_STEPS // max(_LEAST_STEPS, rows // self.batch_size))
        if rows < _TOO_FEW_ROWS:  # each row may be the only one of its kind, so a held-out score says nothing
            self.needs_held_out, self.least_epochs = False, _EPOCHS_OF_FEW
        self._layers: list[nn.Module] = []
        self._layers_fold: Fold | None = None
        self._layer_history: list[dict[str, Any]] = []

    def start(self, rows: np.ndarray) -> Any:
        """Each fold has its own layers, which never saw its held-out rows. The final run takes over the last fold's."""
        folds = self._folds or [Fold(rows, rows[:0])]
        fold = next((each for each in folds if each.train is rows), folds[-1])
        if len(self.design["hidden"]) > 1 and not (self._layers and (fold is self._layers_fold or not self._folds)):
            self._train_layers(fold)
        return super().start(rows)

    def _layer_checkpoint(self, number: int) -> str | None:
        return self._path and f"{self._path}.{number}"

    def _train_layers(self, fold: Fold) -> None:
        self._layers, self._layers_fold, self._layer_history = [], fold, []
        matrix, sizes, seconds = self.matrix, self.design["hidden"], self.settings["max_seconds"]
        for number, size in enumerate(sizes, 1):
            design = self.design | {"columns": matrix.shape[1], "hidden": [size]}
            own = {
                "checkpoint": self._layer_checkpoint(number),
                "max_seconds": seconds and 0.25 * seconds / len(sizes) / max(len(self._folds), 1),
                "stop_loss": None,  # it is the whole network's, and the codes' loss is on another scale
            }
            problem = dataclasses.replace(self.problem, settings=self.settings | own, history=[])
            layer = _Layer(problem, design if number == 1 else design | {"inputs": NUMBERS}, matrix)
            network = layer.trained(f"layer {number}", fold)
            self._layers.append(network.hidden.layers[0])
            self._layer_history += problem.history
            if number < len(sizes):
                with torch_threads(self.settings["threads"]):
                    matrix = network.map(network.hidden, matrix, np.arange(matrix.shape[0]))

    def build(self) -> nn.Module:
        network: Any = super().build()
        for fresh, learned in zip(network.hidden.layers, self._layers, strict=False):
            fresh.load_state_dict(learned.state_dict())
        return network

    def finish(self) -> Saved:
        scorer = super().finish()
        self.problem.history[:0] = self._layer_history
        for number in range(1, len(self._layers) + 1):
            if (path := self._layer_checkpoint(number)) and not self.problem.interrupted:
                Path(path).unlink(missing_ok=True)
        return scorer

    def scorer(self, network: Any) -> Saved:
        with torch_threads(self.settings["threads"]):
            return AutoencoderScorer(self.design, self.reader, network, self._units(network))

    def _units(self, network: Any) -> list[list[list[int]]]:
        """For each unit, the columns that correlate most with it. Weights would say this of the first layer only."""
        size = self.problem.training_rows
        rows = np.arange(0, size, 1 + size // _UNIT_ROWS)
        sample = x = self.matrix[rows]
        spreads = np.sqrt(np.maximum((sample**2).mean(axis=0) - sample.mean(axis=0) ** 2, 1e-12))
        units = []
        for layer in network.hidden.layers:
            x = network.hidden.activation(torch.from_numpy(network.map(layer, x, np.arange(len(rows))))).numpy()
            ties = (sample.T @ (x - x.mean(axis=0))).T / spreads
            best = np.argsort(-ties, axis=1, kind="stable")[:, :_UNIT_COLUMNS]
            units.append([columns[own[columns] > 0].tolist() for columns, own in zip(best, ties, strict=True)])
        return units
