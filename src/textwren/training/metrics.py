"""Scores for labels and for numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_BINS = 15


def ratio(top: Any, bottom: Any) -> Any:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=np.asarray(bottom) > 0)


def overlap_scores(names: Sequence[Any], hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> dict[str, Any]:
    """Precision, recall and F1 from each label's counts. The macro average is over labels that were said or true."""
    precision, recall, f1 = ratio(hits, said), ratio(hits, true), ratio(2 * hits, said + true)
    used = np.flatnonzero(said + true)
    return {
        "macro_f1": float(f1[used].mean()) if len(used) else 0.0,
        "micro_f1": float(ratio(2 * hits.sum(), said.sum() + true.sum())),
        "labels": [
            {
                "label": names[i],
                "precision": float(precision[i]),
                "recall": float(recall[i]),
                "f1": float(f1[i]),
                "support": int(true[i]),
            }
            for i in used.tolist()
        ],
    }


def label_scores(names: Sequence[Any], true: np.ndarray, said: np.ndarray) -> dict[str, Any]:
    """For one label a row, given as indexes into `names`."""
    size, right = len(names), true == said
    pairs, counts = np.unique(true[~right].astype(np.int64) * size + said[~right], return_counts=True)
    return {
        "accuracy": float(right.mean()),
        **overlap_scores(names, *(np.bincount(each, minlength=size) for each in (true[right], said, true))),
        "confusions": [
            {"true": names[pairs[i] // size], "predicted": names[pairs[i] % size], "count": int(counts[i])}
            for i in np.argsort(-counts, kind="stable")[:10]
        ],
    }


def label_set_scores(names: Sequence[Any], true: np.ndarray, said: np.ndarray) -> dict[str, Any]:
    """For any number of labels a row, given as Boolean matrices. A row is accurate if its whole set is right."""
    return {
        "accuracy": float((true == said).all(axis=1).mean()),
        **overlap_scores(names, (true & said).sum(axis=0), said.sum(axis=0), true.sum(axis=0)),
    }


def _bins(confidence: np.ndarray, bins: int) -> np.ndarray:
    return np.clip(np.ceil(confidence * bins).astype(int) - 1, 0, bins - 1)


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = _BINS) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    return float(np.abs(np.bincount(_bins(confidence, bins), confidence - right)).sum() / len(right))


def reliability(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A row for each bin that isn't empty: its mean confidence, its accuracy and its size."""
    numbers = _bins(confidence, _BINS if len(confidence) >= 500 else _BINS // 3)  # few rows would give only noise
    sizes = np.bincount(numbers)
    return np.stack([*(ratio(np.bincount(numbers, each), sizes) for each in (confidence, right)), sizes], 1)[sizes > 0]


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(ratio((first * second).sum(), np.sqrt((first**2).sum() * (second**2).sum())))


def ranks(values: np.ndarray) -> np.ndarray:
    _, members, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[members]


def number_scores(true: np.ndarray, said: np.ndarray) -> dict[str, Any]:
    errors = said - true
    squared, variance = (errors**2).mean(), true.var()
    return {
        "rmse": float(np.sqrt(squared)),
        "mae": float(np.abs(errors).mean()),
        "r2": float(1 - squared / variance if variance else squared == 0),
        "pearson": _correlation(true, said),
        "spearman": _correlation(ranks(true), ranks(said)),
    }
