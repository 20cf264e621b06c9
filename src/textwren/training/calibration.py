"""From raw scores to probabilities that mean what they say, and to the cut-offs that decide labels."""

import math
from dataclasses import dataclass

import numpy as np

from textwren.kernel.compile import kernel
from textwren.training.targets import ONE_OF, REAL, Targets

SLOPES, LOGITS, SHARES = range(3)
_MOST_CELLS = 4_000_000


@kernel
def _calibrate(
    scores: np.ndarray, scale: np.ndarray, shifts: np.ndarray, damping: float, exclusive: bool
) -> np.ndarray:
    """Each score's slope, logit and probability. NumPy would need longer for one text than the model does."""
    rows, outputs = scores.shape
    found = np.empty((3, rows, outputs))
    for row in range(rows):
        mean, square, top, total = 0.0, 0.0, -np.inf, 0.0
        for k in range(outputs):
            mean += scores[row, k] / outputs
        for k in range(outputs):
            square += (scores[row, k] - mean) ** 2 / outputs
        for k in range(outputs):
            found[0, row, k] = scale[0 if exclusive else k] / (1 + damping * math.sqrt(square))
            found[1, row, k] = (scores[row, k] + shifts[k]) * found[0, row, k]
            top = max(top, found[1, row, k])
        for k in range(outputs):
            found[2, row, k] = math.exp(found[1, row, k] - top if exclusive else -found[1, row, k])
            total += found[2, row, k]
        for k in range(outputs):
            found[2, row, k] = found[2, row, k] / total if exclusive else 1 / (1 + found[2, row, k])
    return found


def mean_loss(logits: np.ndarray, wanted: np.ndarray, weights: np.ndarray, kind: int) -> float:
    """Cross-entropy, or squared error for real targets."""
    if kind == REAL:
        losses = ((logits - wanted) ** 2).sum(axis=1)
    elif kind == ONE_OF:
        logits = logits - logits.max(axis=1, keepdims=True)
        losses = np.log(np.exp(logits).sum(axis=1)) - (wanted * logits).sum(axis=1)
    else:
        losses = (np.logaddexp(0, logits) - wanted * logits).sum(axis=1)
    return float((losses * weights).sum() / max(weights.sum(), 1e-30))


@dataclass
class Calibration:
    """Logits are `scale * (scores + shifts)`: a temperature for alternatives, or Platt's two numbers for each label.

    Alternatives are also divided by `1 + damping * their spread`. A text that moves all the scores far is less sure
    than its margin suggests, and one that barely moves them is more so.
    """

    scale: np.ndarray
    shifts: np.ndarray
    damping: float = 0.0
    loss: float = 0.0
    """The held-out loss that it reached."""

    def __post_init__(self) -> None:
        self.scale, self.shifts = np.array(self.scale, np.float64), np.array(self.shifts, np.float64)
        self.damping = float(self.damping)
        if self.shifts.ndim != 1 or self.scale.shape not in ((1,), self.shifts.shape):
            raise ValueError("its calibration doesn't match its labels")

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Three matrices like the scores: `SLOPES`, `LOGITS` and `SHARES`."""
        exclusive = len(self.scale) < len(self.shifts)
        return _calibrate(scores.astype(np.float64, "C"), self.scale, self.shifts, float(self.damping), exclusive)

    @classmethod
    def fit(cls, scores: np.ndarray, targets: Targets, distinct: float = 1.0) -> "Calibration":
        """`distinct` is the share of the rows that aren't copies of others, since copies are no further evidence."""
        best = cls.fit_undamped(scores, targets, distinct)
        if targets.kind == ONE_OF and len(scores) * distinct >= 200:
            spreads = scores.std(axis=1, keepdims=True)
            for damping in np.array([0.5, 2]) / max(float(spreads.mean()), 1e-9):
                trial = cls.fit_undamped(scores / (1 + damping * spreads), targets, distinct)
                if trial.loss < best.loss:
                    best, trial.damping = trial, float(damping)
        return best

    @classmethod
    def fit_undamped(cls, scores: np.ndarray, targets: Targets, distinct: float = 1.0) -> "Calibration":
        """Fisher scoring on held-out scores. Weak priors keep a handful of rows from overturning the model."""
        kind, result = (
            targets.kind,
            cls(np.ones(1 if targets.kind == ONE_OF else targets.outputs), np.zeros(targets.outputs)),
        )
        if not targets.weights.any():
            return result
        chosen = np.arange(0, len(scores), 1 + scores.size // _MOST_CELLS)
        scores, targets = scores[chosen].astype(np.float64), targets[chosen]
        wanted, weights = targets.dense(), targets.weights * (distinct / max(targets.weights.mean(), 1e-30))
        if kind == REAL:
            return cls(result.scale, result.shifts, loss=mean_loss(scores, wanted, weights, kind))
        if kind == ONE_OF:
            scores -= scores.mean(axis=1, keepdims=True)
        size = max(float(np.sqrt((scores**2).mean())), 0.1)
        usual, stiffness = np.log(2 / size), 8 / size**2

        def objective(each: Calibration) -> float:
            each.loss = mean_loss(each.apply(scores)[LOGITS], wanted, weights, kind)
            priors = ((np.log(each.scale) - usual) ** 2).sum() + stiffness * (each.shifts**2).sum()
            return each.loss * weights.sum() + priors / 2

        result.scale *= np.exp(usual)
        best = objective(result)
        for _ in range(50):
            _, logits, shares = result.apply(scores)
            errors = (shares - wanted) * weights[:, None]
            slope = (errors * logits).sum(axis=None if kind == ONE_OF else 0) + np.log(result.scale) - usual
            if kind == ONE_OF:
                centred = logits - (shares * logits).sum(axis=1, keepdims=True)
                step = slope / ((shares * centred**2 * weights[:, None]).sum() + 1)
                steps = np.zeros(targets.outputs)
            else:
                # Each label has its own system of two equations.
                spread = shares * (1 - shares) * weights[:, None]
                slopes = result.scale * errors.sum(axis=0) + stiffness * result.shifts
                own = result.scale**2 * spread.sum(axis=0) + stiffness
                cross = result.scale * (spread * logits).sum(axis=0)
                step = (slope - cross * slopes / own) / ((spread * logits**2).sum(axis=0) + 1 - cross**2 / own)
                steps = (slopes - cross * step) / own
            for length in 0.5 ** np.arange(20):
                lengths = length / np.maximum(1, abs(step))
                trial = cls(result.scale * np.exp(-lengths * step), result.shifts - lengths * steps)
                if (value := objective(trial)) < best:
                    break
            else:
                break
            result, gain, best = trial, best - value, value
            if gain < 0.01:
                break
        return result


def f1_curves(shares: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Row `i` is each label's F1 if it is given to the `i + 1` rows where it is likeliest."""
    hits = np.take_along_axis(present, np.argsort(-shares, axis=0, kind="stable"), axis=0).cumsum(axis=0)
    return 2 * hits / (np.arange(1, len(shares) + 1)[:, None] + present.sum(axis=0))


def best_thresholds(shares: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each label, the probability from which saying yes gives the best F1 on held-out rows.

    The peak of an F1 curve moves from sample to sample, so cut-offs are averaged by how near they come to it. A label
    with few held-out examples stays near one half.
    """
    if not len(shares):
        return np.full(shares.shape[1], 0.5)
    positives, curves, ranked = present.sum(axis=0), f1_curves(shares, present), -np.sort(-shares, axis=0)
    cutoffs = (ranked + np.vstack([ranked[1:], ranked[-1:] / 2])) / 2
    nearness = np.exp(4 * np.sqrt(positives) * (curves - curves.max(axis=0))) / np.arange(1, len(shares) + 1)[:, None]
    return (np.average(cutoffs, axis=0, weights=nearness) * positives + 0.25) / (positives + 0.5)
