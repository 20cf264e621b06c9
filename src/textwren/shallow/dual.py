"""Dual coordinate descent for one output under an L2 penalty (Hsieh and others, 2008).

It minimises `sum(w**2 / freedom) / 2 + sum(cost * loss(target, w.x + b))`, with the bias as a constant feature.
"""

import math

import numpy as np

from textwren.data import Rows, frozen
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import shuffle
from textwren.kernel.lanes import prefetch
from textwren.shallow.losses import HINGE, LOGISTIC, SQUARED


@helper
def _logistic_step(alpha: float, cost: float, margin: float, curvature: float) -> float:
    """The best dual value of one row. Newton's method on its logit stays inside (0, cost) by itself."""
    low, high = -margin - curvature * (cost - alpha), -margin + curvature * alpha
    logit = min(max(-margin, low), high)
    for _ in range(30):
        share = 1 / (1 + math.exp(-logit))
        slope = logit + margin + curvature * (cost * share - alpha)
        if abs(slope) < 1e-7:
            break
        low, high = (low, logit) if slope > 0 else (logit, high)
        logit -= slope / (1 + curvature * cost * share * (1 - share))
        if not low < logit < high:
            logit = (low + high) / 2
    return cost / (1 + math.exp(-logit))


@helper
def _add_row(x: Rows, row: int, amount: float, freedom: np.ndarray, w: np.ndarray) -> None:
    step = np.float32(amount)
    for j in range(x.offsets[row], x.offsets[row + 1]):
        column = x.columns[np.uint64(j)]
        w[column] += step * x.values[np.uint64(j)] * freedom[column]
    w[-1] += step * freedom[-1]


@kernel
def descend(
    x: Rows, rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, freedom: np.ndarray, loss: int,
    w: np.ndarray, tolerance: float, passes: int, seed: int,
) -> bool:  # fmt: skip
    """Write the weights into `w`, which starts at zero, and say whether they converged. Targets are 1, -1 or real.

    Rows far beyond the margin are set aside, and looked at again once the rest has settled.
    """
    count = len(rows)
    order, curvatures = np.empty(count, np.int32), np.empty(count, np.float32)
    signs, alphas = np.empty(count, np.float32), np.empty(count)
    for i in range(count):
        order[i], curvatures[i], alphas[i], signs[i] = i, -1, 0, 1 if loss == SQUARED else targets[i]
    active, slack = count, np.inf
    for turn in range(passes):
        shuffle(order, active, seed + turn)
        kept, looked, squares, moving = 0, active, 0.0, 0
        for position in range(looked):
            i = order[position]
            row, ahead = rows[i], x.offsets[rows[order[min(position + 2, looked - 1)]]]
            for line in range(0, 64, 16):
                prefetch(x.columns, ahead + line)
                prefetch(x.values, ahead + line)
            score = w[-1]
            for j in range(x.offsets[row], x.offsets[row + 1]):
                score += w[x.columns[np.uint64(j)]] * x.values[np.uint64(j)]
            margin, alpha, cost = signs[i] * score, alphas[i], costs[i]
            ridge = 0.0 if loss == HINGE else 0.5 / cost
            slope = margin - (targets[i] if loss == SQUARED else 1.0) + ridge * alpha
            if loss == LOGISTIC:
                slope = alpha / cost - 1 / (1 + math.exp(margin))
            elif loss != SQUARED and alpha == 0 and slope >= 0:
                if slope > slack:
                    continue
                slope = 0.0
            elif loss == HINGE and alpha == cost and slope < 0:
                slope = 0.0
            order[position], order[kept] = order[kept], i
            kept += 1
            if abs(slope) < 1e-9:
                continue
            squares, moving = squares + slope * slope, moving + 1
            if curvatures[i] < 0:
                curvature = freedom[-1]
                for j in range(x.offsets[row], x.offsets[row + 1]):
                    curvature += freedom[x.columns[np.uint64(j)]] * x.values[np.uint64(j)] ** 2
                curvatures[i] = curvature
            if loss == LOGISTIC:
                moved = _logistic_step(alpha, cost, margin, curvatures[i])
            else:
                moved = alpha - slope / (curvatures[i] + ridge)
                if loss != SQUARED:
                    moved = min(max(moved, 0.0), cost if loss == HINGE else np.inf)
            alphas[i] = moved
            _add_row(x, row, (moved - alpha) * signs[i], freedom, w)
        active, slack = kept, math.sqrt(squares / max(moving, 1))
        if slack <= tolerance:
            if looked == count:
                return True
            active = count
    return False


@kernel
def _count(x: Rows, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(rows)):
        if weights[i]:
            for j in range(x.offsets[rows[i]], x.offsets[rows[i] + 1]):
                counts[x.columns[np.uint64(j)]] += weights[i]


def count_features(x: Rows, rows: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    """For each feature, the summed weight of the rows that have it."""
    counts = np.zeros(width, np.float32)
    _count(x, rows, frozen(weights), counts)
    return counts
