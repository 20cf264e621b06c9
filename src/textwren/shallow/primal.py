"""Solvers that follow the gradient: one example at a time, or all at once with a line search.

Both minimise `penalty(w) + sum(cost * loss)`. The last row of `w` is the bias, the weight of a constant feature.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.data import Rows
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import shuffle
from textwren.shallow.losses import HINGE, LOGISTIC, PERCEPTRON, row_loss


@dataclass
class Objective:
    x: Any
    """A CSR matrix whose last column is all ones."""
    targets: Rows
    outputs: int
    costs: np.ndarray
    loss: int
    penalty: str

    @property
    def temperature(self) -> float:
        return float(self.loss == LOGISTIC)

    def safe_step(self) -> float:
        """A step at which no example's squared error can overshoot."""
        return 0.5 / float((self.x.power(2).sum(axis=1) * self.costs / self.costs.mean()).max())


@helper
def _pay_l1(w: np.ndarray, paid: np.ndarray, owed: float, column: int) -> None:
    """Pull a feature's weights toward zero by the penalty that has built up (Tsuruoka and others, 2009)."""
    for k in range(w.shape[1]):
        before = w[column, k]
        if before > 0:
            w[column, k] = max(0.0, before - (owed + paid[column, k]))
        elif before < 0:
            w[column, k] = min(0.0, before + (owed - paid[column, k]))
        paid[column, k] += w[column, k] - before


@kernel
def _stochastic_epoch(
    x: Rows, targets: Rows, costs: np.ndarray, loss: int, temperature: float, w: np.ndarray, paid: np.ndarray,
    steps: np.ndarray, l2: float, l1: float, owed: float, seed: int,
) -> float:  # fmt: skip
    count, outputs = len(costs), w.shape[1]
    order, scores, slopes = np.arange(count).astype(np.int32), np.empty(outputs), np.empty(2 * outputs)
    shuffle(order, count, seed)
    scale = 1.0  # the true weights are `scale * w`, so that L2 decay touches one number
    for position in range(count):
        row, step = np.int64(order[position]), steps[position]
        scores[:] = 0
        for j in range(x.offsets[row], x.offsets[row + 1]):
            for k in range(outputs):
                scores[k] += w[x.columns[j], k] * (x.values[j] * scale)
        row_loss(loss, outputs > 1, temperature, scores, targets, row, slopes)
        owed += step * l1
        for j in range(x.offsets[row], x.offsets[row + 1]):
            for k in range(outputs):
                w[x.columns[j], k] -= slopes[k] * (step * costs[row] * x.values[j] / scale)
            if l1:
                _pay_l1(w, paid, owed, np.int64(x.columns[j]))
        scale /= 1 + step * l2
        if scale < 1e-9 or position == count - 1:
            for column in range(len(w)):
                for k in range(outputs):
                    w[column, k] *= scale
                if l1:
                    _pay_l1(w, paid, owed, column)
            scale = 1.0
    return owed


def stochastic(problem: Objective, epochs: int, rate: float | None, diminishing: bool, seed: int) -> np.ndarray:
    """Stochastic gradient descent."""
    x, count, total = Rows.of(problem.x), len(problem.costs), float(problem.costs.sum())
    rate = rate or problem.safe_step() * (4 if problem.loss == LOGISTIC else 1)
    l2, l1 = (problem.penalty == "l2") / total, (problem.penalty == "l1") / total
    w = np.zeros((problem.x.shape[1], problem.outputs))
    paid, owed = np.zeros_like(w if l1 else w[:1]), 0.0
    costs = problem.costs * (count / total)
    for epoch in range(epochs):
        done = (epoch + np.arange(count) / count) / epochs
        # Bottou's rule for a strongly convex objective, then brought down to zero so that the last steps add no noise.
        steps = rate * (1 - done) / (1 + rate * l2 * count * epochs * done) if diminishing else np.full(count, rate)
        owed = _stochastic_epoch(
            x, problem.targets, costs, problem.loss, problem.temperature, w, paid, steps, l2, l1, owed, seed + epoch
        )
    return w


@kernel
def _total_loss(loss: int, temperature: float, scores: np.ndarray, targets: Rows, costs: np.ndarray) -> float:
    """The sum of the losses. Each score is replaced by its slope."""
    outputs = scores.shape[1]
    total, slopes = 0.0, np.empty(2 * outputs)
    for row in range(len(costs)):
        total += costs[row] * row_loss(loss, outputs > 1, temperature, scores[row], targets, row, slopes)
        for k in range(outputs):
            scores[row, k] = costs[row] * slopes[k]
    return total


def loss_and_slopes(problem: Objective, w: np.ndarray, temperature: float) -> tuple[float, np.ndarray]:
    """The loss, and its gradient with respect to the scores."""
    scores = np.ascontiguousarray(problem.x @ w)
    return _total_loss(problem.loss, temperature, scores, problem.targets, problem.costs), scores


def full_batch(problem: Objective, passes: int, tolerance: float) -> np.ndarray:
    """Accelerated proximal gradient descent with a backtracking line search (FISTA).

    A line search stalls at a hinge's corner, so the corner is rounded off, and less so each time the descent settles.
    """
    w = np.zeros((problem.x.shape[1], problem.outputs))
    temperatures = [0.3, 0.1, 0.01, 0.001] if problem.loss in (HINGE, PERCEPTRON) else [problem.temperature]
    step, first = 1.0, None
    for temperature in temperatures:
        ahead, speed = w, 1.0
        for _ in range(max(1, passes // len(temperatures))):
            value, slopes = loss_and_slopes(problem, ahead, temperature)
            gradient = problem.x.T @ slopes
            for _ in range(100):
                moved = ahead - step * gradient
                if problem.penalty == "l1":
                    moved -= np.clip(moved, -step, step)
                elif problem.penalty == "l2":
                    moved /= 1 + step
                change = moved - ahead
                distance = float((change**2).sum())
                promised = value + (gradient * change).sum() + distance / (2 * step)
                if loss_and_slopes(problem, moved, temperature)[0] <= promised + 1e-9 * abs(value):
                    break
                step /= 2
            if (change * (moved - w)).sum() < 0:  # the momentum points uphill
                speed = 1.0
            faster = (1 + math.sqrt(1 + 4 * speed**2)) / 2
            w, ahead, speed = moved, moved + (speed - 1) / faster * (moved - w), faster
            first = first or math.sqrt(distance) / step
            if math.sqrt(distance) / step <= tolerance * first / 100:
                break
            step *= 1.1
    return w
