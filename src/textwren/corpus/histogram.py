"""Histograms whose range isn't known beforehand: fine bins are counted and added up, and merged for showing."""

import itertools
import math
from typing import Any

import numpy as np

_LARGEST, _BARS = 1e300, 12


def fine_bins(scores: np.ndarray, kind: str) -> dict[str, int]:
    """Counts by lower edge: tenths of a probability, or else the score cut to its leading digits."""
    if kind == "probability":
        return {str(tenth / 10): count for tenth, count in enumerate(np.bincount(_tenths(scores)).tolist()) if count}
    scores = np.nan_to_num(scores).clip(-_LARGEST, _LARGEST)
    powers = np.floor(np.log10(abs(scores).clip(1e-9))) - (2 if kind == "value" else 1)
    edges, counts = np.unique(np.floor(scores / 10**powers) + 1j * powers, return_counts=True)
    return {f"{edge.real:.0f}e{edge.imag:.0f}": count for edge, count in zip(edges, counts.tolist(), strict=True)}


def _tenths(shares: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(shares) * 10).clip(0, 9).astype(np.int64)


def _edges(low: float, high: float, kind: str) -> list[float]:
    if kind == "probability":
        return [tenth / 10 for tenth in range(11)]
    if low > 0 and high > 30 * low:
        first, last = math.floor(math.log10(low)), math.floor(math.log10(high)) + 1
        powers = range(first, last + _BARS, 1 + (last - first) // _BARS)
        return [float(f"{digit}e{power}") for power in powers for digit in ((1, 2, 5) if last - first < 6 else (1,))]
    finest = math.floor(math.log10(max(abs(low), abs(high), 1e-9))) - (2 if kind == "value" else 1)
    steps = ((digit, power) for power in itertools.count(finest) for digit in (1, 2, 5))
    digit, power = next(step for step in steps if step[0] * 10.0 ** step[1] * _BARS >= high - low)
    start = math.floor(low / (digit * 10.0**power)) - 1
    return [float(f"{digit * place}e{power}") for place in range(start, start + _BARS + 5)]


def bars(fine: dict[str, int], kind: str) -> list[dict[str, Any]]:
    """About a dozen bins with round edges. Each holds its lower edge, and the last of a probability both."""
    if not fine:
        return []
    lows = np.array(list(map(float, fine)))
    edges = _edges(lows.min(), lows.max(), kind)
    places = (np.searchsorted(edges, lows, "right") - 1).clip(0)
    counts = np.bincount(places, list(fine.values()), len(edges))
    shown = range(10) if kind == "probability" else range(places.min(), places.max() + 1)
    return [{"from": edges[place], "to": edges[place + 1], "rows": int(counts[place])} for place in shown]
