"""Training any network by minibatches: the optimisers, clipping and the running average of the weights."""

import copy
import math
import time
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import cuts, offsets_of
from textwren.errors import OptionError
from textwren.neural.runtime import arrays, find_device, half_precision, load_arrays, torch_threads
from textwren.training.learner import Problem, Saved
from textwren.training.loop import EpochLearner, Run

_RATES = {"sgd": 0.3, "momentum": 0.05}
_AVERAGE_EVERY = 8


class NetworkLearner(EpochLearner):
    """A task says how its network is built and what it computes for some rows. The rest is shared."""

    adam_rate = 0.002
    table_speed = 1.0
    """Adam's steps in embedding tables, as a multiple of its others."""
    halved = False
    """Whether training multiplies matrices in 16 bits, on a processor that does so faster. Prediction never does."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.device = find_device(self.settings["device"])
        self.batch_size: int = self.settings["batch_size"] or 32
        self.weight_decay: float = self.settings["weight_decay"] or 0.0
        self.default_patience = 4 if problem.training_rows < 20_000 else 2

    @abstractmethod
    def build(self) -> nn.Module: ...

    @abstractmethod
    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        """The mean loss of a batch."""

    @abstractmethod
    def outputs(self, network: Any, rows: np.ndarray) -> Any:
        """What the task's judge takes, for any number of rows."""

    @abstractmethod
    def scorer(self, network: Any) -> Saved: ...

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        return np.array_split(random.permutation(rows), -(-len(rows) // self.batch_size))

    def start(self, rows: np.ndarray) -> Run:
        return _NetworkRun(self, rows)


def batches_of_like_length(rows: np.ndarray, lengths: np.ndarray, size: int, random: Any) -> list[np.ndarray]:
    """For a network that pads. The noise keeps a row from meeting the same neighbours in every epoch."""
    order = np.argsort(lengths * random.uniform(0.8, 1.25, len(rows)))
    batches = np.array_split(rows[order], -(-len(rows) // size))
    return [batches[number] for number in random.permutation(len(batches))]


def batches_of_like_size(
    rows: np.ndarray, lengths: np.ndarray, size: float, random: Any, noise: float = 0.15
) -> list[np.ndarray]:
    """The same, with about `size` tokens in each batch."""
    order = np.argsort(lengths * random.uniform(1 - noise, 1 + noise, len(rows)))
    batches = [rows[order[start:stop]] for start, stop in cuts(offsets_of(lengths[order]), math.ceil(size))]
    return [batches[number] for number in random.permutation(len(batches))]


def _optimizers(parameters: Iterable[nn.Parameter], learner: NetworkLearner) -> list[torch.optim.Optimizer]:
    """Embedding tables get no momentum, and their decay elsewhere: either would touch all their rows at every step."""
    name, decay = learner.settings["optimizer"], learner.weight_decay
    rate = learner.settings["learning_rate"] or _RATES.get(name, learner.adam_rate)
    dense: list[nn.Parameter] = []
    tables: list[nn.Parameter] = []
    for parameter in parameters:
        (tables if hasattr(parameter, "is_table") else dense).append(parameter)
    if name == "adam":
        optimizers: list[Any] = [torch.optim.AdamW(dense, rate, weight_decay=decay, fused=True)]
        return optimizers + ([torch.optim.SparseAdam(tables, rate * learner.table_speed)] if tables else [])
    optimizers = [torch.optim.SGD(dense, rate, momentum=0.9 * (name == "momentum"), weight_decay=decay)]
    return optimizers + ([torch.optim.SGD(tables, rate * (10 if name == "momentum" else 1))] if tables else [])


class _NetworkRun(Run):
    """The model that is scored and saved is a running average of the weights, which takes the noise out of the last
    steps as a falling learning rate would, with no need to know when training will end."""

    def __init__(self, learner: NetworkLearner, rows: np.ndarray) -> None:
        self.learner, self.rows, self.settings, self.steps = learner, rows, learner.settings, 0
        with torch.random.fork_rng([]):
            torch.manual_seed(self.settings["seed"])
            self.network = learner.build()
        # The copy shares whatever has no weights, such as a pretrained table.
        shared = {id(module.reader): module.reader for module in self.network.modules() if hasattr(module, "reader")}
        self.average = copy.deepcopy(self.network, shared).to(learner.device).eval().requires_grad_(False)
        self.parameters = list(self.network.to(learner.device).parameters())
        self.optimizers = _optimizers(self.parameters, learner)

    def epoch(self, number: int, deadline: float) -> float:
        random = np.random.default_rng([self.settings["seed"], number])
        batches, losses = self.learner.batches(self.rows, random), []
        with torch.random.fork_rng([]), torch_threads(self.settings["threads"]):
            torch.manual_seed(int(random.integers(2**62)))
            for batch in batches:
                losses.append(self._step(batch))
                if len(losses) % _AVERAGE_EVERY == 0 or len(losses) == len(batches):
                    self._update_average((len(losses) - 1) % _AVERAGE_EVERY + 1)
                    self.learner.problem.listener.progress(f"Epoch {number}", len(losses), len(batches))
                    if time.monotonic() > deadline:
                        break
        loss = float(torch.stack(losses).mean())
        if not np.isfinite(loss):
            raise OptionError("The loss grew without bound. Lower --learning-rate, or leave it out.")
        return loss

    def _step(self, batch: np.ndarray) -> Tensor:
        with half_precision(self.learner.halved):
            loss = self.learner.loss(self.network, batch)
        loss.backward()
        gradients = []
        for parameter in self.parameters:
            if parameter.grad is not None and parameter.grad.is_sparse:
                rows = parameter.grad._indices()[0]
                parameter.grad = parameter.grad._coalesced_(bool((rows[1:] > rows[:-1]).all())).coalesce()
                gradients.append(parameter.grad.values())
            elif parameter.grad is not None:
                gradients.append(parameter.grad)
        if (limit := self.settings["clip"]) and (norm := nn.utils.get_total_norm(gradients)) > limit:
            for gradient in gradients:
                gradient *= limit / norm
        for optimizer in self.optimizers:
            optimizer.step()
        for parameter in self.parameters:
            parameter.grad = None
        self.steps += 1
        return loss.detach()

    @torch.no_grad()
    def _update_average(self, steps: int) -> None:
        """The average spans about the last fifth of training."""
        share = min(1.0, steps / (0.2 * self.steps))
        for mean, parameter in zip(self.average.parameters(), self.parameters, strict=True):
            if self.learner.weight_decay and hasattr(parameter, "is_table") and parameter.requires_grad:
                # The decay of several steps at once.
                parameter.mul_(max(0, 1 - self.optimizers[-1].defaults["lr"] * self.learner.weight_decay) ** steps)
            mean.lerp_(parameter, share)

    def outputs(self, rows: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch_threads(self.settings["threads"]):
            return self.learner.outputs(self.average, rows)

    def snapshot(self, to_resume: bool = False) -> dict[str, Any]:
        snapshot: dict[str, Any] = {"average": arrays(self.average.state_dict())}
        if to_resume:
            moments = [
                [
                    [index, {name: _stored(value) for name, value in state.items()}]
                    for index, state in each.state_dict()["state"].items()
                ]
                for each in self.optimizers
            ]
            snapshot |= {"weights": arrays(self.network.state_dict()), "moments": moments, "steps": self.steps}
        return snapshot

    def restore(self, snapshot: dict[str, Any]) -> None:
        load_arrays(self.average, snapshot["average"])
        if "weights" in snapshot:
            load_arrays(self.network, snapshot["weights"])
            self.steps = snapshot["steps"]
            for optimizer, moments in zip(self.optimizers, snapshot["moments"], strict=True):
                state = {index: {name: _revived(value) for name, value in each.items()} for index, each in moments}
                optimizer.load_state_dict({**optimizer.state_dict(), "state": state})

    def scorer(self) -> Saved:
        return self.learner.scorer(self.average)


def _stored(value: Any) -> Any:
    return (value.cpu().numpy().copy() if value.ndim else value.item()) if isinstance(value, Tensor) else value


def _revived(value: Any) -> Any:
    return torch.tensor(value) if isinstance(value, np.ndarray | float) else value
