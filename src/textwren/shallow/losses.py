"""The losses of the shallow models, and their gradients.

Hinge, perceptron and logistic loss are one family: the soft maximum, over the classes, of `margin + score`, less the
true class's score. Logistic loss has temperature 1 and no margin. At temperature 0, a margin of 1 gives the hinge and
no margin gives the perceptron. An output that stands alone is two classes, with the scores 0 and w.
"""

import math

import numpy as np

from textwren.data import Rows
from textwren.kernel.compile import helper

SQUARED_HINGE, HINGE, LOGISTIC, PERCEPTRON, SQUARED = range(5)
LOSSES = ("squared-hinge", "hinge", "logistic", "perceptron", "squared")


@helper
def _one_sided(loss: int, temperature: float, score: float) -> tuple[float, float]:
    """The loss of a score that should be positive, and its slope."""
    shortfall = (loss <= HINGE) - score
    if loss == SQUARED_HINGE:
        return max(shortfall, 0.0) ** 2, -2 * max(shortfall, 0.0)
    if temperature == 0:
        return max(shortfall, 0.0), -1.0 if shortfall >= 0 else 0.0
    small = math.exp(-abs(shortfall) / temperature)
    return max(shortfall, 0.0) + temperature * math.log1p(small), -(1.0 if shortfall > 0 else small) / (1 + small)


@helper
def _joint(loss: int, temperature: float, scores: np.ndarray, true: int, share: float, slopes: np.ndarray) -> float:
    """The loss when one class is true, adding `share` of its gradient to `slopes`. `slopes` has room for twice that."""
    count, margin = len(scores), 1.0 if loss == HINGE else 0.0
    best, top = true, np.float64(scores[true])
    for k in range(count):
        if k != true and scores[k] + margin >= top:
            best, top = k, scores[k] + margin
    slopes[true] -= share
    if temperature == 0:
        slopes[best] += share
        return top - scores[true]
    total = 0.0
    for k in range(count):
        below = (scores[k] + margin * (k != true) - top) / temperature
        slopes[count + k] = math.exp(np.float32(below)) if below > -16 else 0.0
        total += slopes[count + k]
    for k in range(count):
        slopes[k] += slopes[count + k] * (share / total)
    return top + temperature * math.log(total) - scores[true]


@helper
def row_loss(
    loss: int, joint: bool, temperature: float, scores: np.ndarray, targets: Rows, row: int, slopes: np.ndarray
) -> float:
    """One example's loss. Its gradient goes to the first half of `slopes`, which is twice as long as `scores`."""
    total = 0.0
    for k in range(len(scores)):
        slopes[k] = 0
    for j in range(targets.offsets[row], targets.offsets[row + 1]):
        label, share = np.int64(targets.columns[j]), np.float64(targets.values[j])
        if joint:
            total += share * _joint(loss, temperature, scores, label, share, slopes)
        else:
            slopes[label] = share
    if joint:
        return total
    for k in range(len(scores)):
        wanted, score = slopes[k], np.float64(scores[k])
        if loss == SQUARED:
            total += (score - wanted) ** 2
            slopes[k] = 2 * (score - wanted)
            continue
        slopes[k] = 0
        for sign, share in ((1.0, np.float64(wanted)), (-1.0, 1.0 - wanted)):
            if share > 0:
                value, slope = _one_sided(loss, temperature, sign * score)
                total += share * value
                slopes[k] += share * sign * slope
    return total
