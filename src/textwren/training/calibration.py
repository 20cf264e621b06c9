"""From raw scores to probabilities that mean what they say, and to the cut-offs that decide labels."""

from dataclasses import dataclass

import numpy as np

from textwren.training.targets import ONE_OF, REAL, Targets

_MOST_CELLS = 4_000_000


def probabilities(logits: np.ndarray, kind: int) -> np.ndarray:
    if kind != ONE_OF:
        return 0.5 + 0.5 * np.tanh(0.5 * logits)
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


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
    """Logits are `scale * (scores + shifts)`: a temperature, and for independent labels also Platt's offset."""

    scale: float
    shifts: np.ndarray
    loss: float = 0.0
    """The held-out loss that it reached."""

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return (scores + self.shifts) * self.scale

    @classmethod
    def fit(cls, scores: np.ndarray, targets: Targets) -> "Calibration":
        """Fisher scoring on held-out scores. Weak priors keep a handful of rows from overturning the model."""
        kind, result = targets.kind, cls(1.0, np.zeros(targets.outputs))
        if not targets.weights.any():
            return result
        chosen = np.arange(0, len(scores), 1 + scores.size // _MOST_CELLS)
        scores, targets = scores[chosen].astype(np.float64), targets[chosen]
        wanted, weights = targets.dense(), targets.weights / max(targets.weights.mean(), 1e-30)
        if kind == REAL:
            return cls(1.0, result.shifts, mean_loss(scores, wanted, weights, kind))
        if kind == ONE_OF:
            scores -= scores.mean(axis=1, keepdims=True)
        size = float(np.sqrt((scores**2).mean())) or 1.0
        usual, stiffness = np.log(2 / size), 8 / size**2

        def objective(each: Calibration) -> float:
            each.loss = mean_loss(each.logits(scores), wanted, weights, kind)
            priors = (np.log(each.scale) - usual) ** 2 + stiffness * (each.shifts**2).sum()
            return each.loss * len(scores) + priors / 2

        result.scale = float(np.exp(usual))
        best = objective(result)
        for _ in range(50):
            logits = result.logits(scores)
            shares = probabilities(logits, kind)
            errors = (shares - wanted) * weights[:, None]
            slope = (errors * logits).sum() + np.log(result.scale) - usual
            if kind == ONE_OF:
                centred = logits - (shares * logits).sum(axis=1, keepdims=True)
                step = slope / ((shares * centred**2 * weights[:, None]).sum() + 1)
                steps = np.zeros(targets.outputs)
            else:
                # The shifts meet only the scale, so they can be eliminated from the Newton system.
                spread = shares * (1 - shares) * weights[:, None]
                slopes = result.scale * errors.sum(axis=0) + stiffness * result.shifts
                own = result.scale**2 * spread.sum(axis=0) + stiffness
                cross = result.scale * (spread * logits).sum(axis=0)
                step = (slope - (cross * slopes / own).sum()) / (
                    (spread * logits**2).sum() + 1 - (cross**2 / own).sum()
                )
                steps = (slopes - cross * step) / own
            for length in 0.5 ** np.arange(20) / max(1, abs(step)):
                trial = cls(float(result.scale * np.exp(-length * step)), result.shifts - length * steps)
                if (value := objective(trial)) < best:
                    break
            else:
                break
            result, gain, best = trial, best - value, value
            if gain < 0.01:
                break
        return result


def best_thresholds(shares: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each label, the probability from which saying yes gives the best F1 on held-out rows.

    For calibrated probabilities that is half of the best F1 (Lipton and others, 2014), which varies less from sample
    to sample than the place of the peak does. A label with few examples leans on the others.
    """
    positives = present.sum(axis=0)
    hits = np.take_along_axis(present, np.argsort(-shares, axis=0, kind="stable"), axis=0).cumsum(axis=0)
    best = (2 * hits / (np.arange(1, len(shares) + 1)[:, None] + positives)).max(axis=0, initial=0)
    typical = np.average(best, weights=positives) if positives.any() else 1.0
    return (best * positives + typical * 5) / (positives + 5) / 2
