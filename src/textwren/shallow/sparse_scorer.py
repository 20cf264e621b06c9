"""The one sparse scorer: find a text's n-grams, look up their rows, and add the rows up."""

from collections import defaultdict
from typing import Any, Self

import numpy as np

from textwren.data import MAX_TEXT_BYTES, Texts, frozen
from textwren.kernel.compile import kernel
from textwren.kernel.lanes import LANES, load, prefetch, spread, store
from textwren.text.features import Extractor
from textwren.text.ngrams import describe, length_scale, workspace
from textwren.text.vocabulary import check_slots
from textwren.training.learner import Evidence, Scorer

_LARGEST = np.iinfo(np.int16).max


@kernel
def _score(
    buffer: np.ndarray, offsets: np.ndarray, characters: np.ndarray, recipe: np.ndarray, slots: np.ndarray,
    table: np.ndarray, affine: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    width = affine.shape[1]
    scratch, found = workspace(offsets, recipe)
    _, rows, values, _ = found
    sums = np.empty(width + LANES, np.float32)
    for text in range(len(offsets) - 1):
        stop = describe(buffer, offsets[text], offsets[text + 1], characters, recipe, slots, scratch, found)
        squares = np.float32(0)
        for i in range(np.uint64(1), np.uint64(stop)):
            at = np.uint64(rows[i]) * np.uint64(width)
            prefetch(table, at + np.uint64(width - 1))
            squares += (np.float32(table[at]) * values[i]) ** 2
        # Lanes past the end of a row read the next one, and are never used.
        for first in range(1, width, LANES):
            total = spread(0)
            for i in range(np.uint64(1), np.uint64(stop)):
                total += load(table, rows[i] * width + first) * spread(values[i])
            store(sums, first, total)
        scale = length_scale(np.float64(squares * affine[0, 0] ** 2), recipe)
        for k in range(1, width):
            out[text, k - 1] = sums[k] * affine[0, k] * scale + affine[1, k]


@kernel
def _best_output(
    text: bytes, characters: np.ndarray, recipe: np.ndarray, slots: np.ndarray, table: np.ndarray, affine: np.ndarray,
    boundary: float,
) -> int:  # fmt: skip
    """`_score` for one text. Making its arrays here takes a fraction of the time that Python needs."""
    offsets, out = np.empty(2, np.int64), np.empty((1, affine.shape[1] - 1), np.float32)
    offsets[0], offsets[1] = 0, len(text)
    _score(np.frombuffer(text, np.uint8), offsets, characters, recipe, slots, table, affine, out)
    best = 0
    for k in range(1, out.shape[1]):
        best = k if out[0, k] > out[0, best] else best
    return best if out.shape[1] > 1 else int(out[0, 0] > boundary)


class SparseScorer(Scorer):
    """A row of `table` holds a feature's length, then its weight for each output, in 16 bits.

    `affine` has each column's unit, and under it each output's bias.
    """

    def __init__(self, extractor: Extractor, table: np.ndarray, affine: np.ndarray) -> None:
        if table.dtype != np.int16 or table.ndim != 1 or affine.ndim != 2 or len(affine) != 2 or affine.shape[1] < 2:
            raise ValueError("its weights have the wrong shape")
        self.extractor = extractor
        self.table = frozen(table)
        self.affine = frozen(np.ascontiguousarray(affine, np.float32))
        self.outputs = affine.shape[1] - 1
        self.rows = table[:-LANES].reshape(-1, self.outputs + 1)
        check_slots(extractor.slots, len(self.rows))
        self._arrays = extractor.tokenizer.table, extractor.recipe, extractor.slots, self.table, self.affine

    @classmethod
    def of(cls, extractor: Extractor, lengths: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> Self:
        """From weights over the vocabulary's rows, with the features' expansion already multiplied in."""
        units = np.append(lengths.max(), np.maximum(weights.max(axis=0), -weights.min(axis=0))) / _LARGEST
        units[units == 0] = 1
        table = np.zeros(len(weights) * len(units) + LANES, np.int16)
        rows = table[:-LANES].reshape(len(weights), -1)
        rows[:, 0] = np.rint(lengths / units[0])
        for start in range(0, len(weights), 1 << 14):
            rows[start : start + (1 << 14), 1:] = np.rint(weights[start : start + (1 << 14)] / units[1:])
        return cls(extractor, table, np.array([units, np.append(0, bias)]))

    def state(self) -> dict[str, Any]:
        return {"kind": "sparse", "extractor": self.extractor.state(), "table": self.table, "affine": self.affine}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "SparseScorer":
        return cls(Extractor.from_state(state["extractor"]), state["table"], state["affine"])

    def facts(self) -> dict[str, Any]:
        return {"features": len(self.rows) - 1, **self.extractor.facts()}

    def scores(self, inputs: Texts) -> np.ndarray:
        out = np.empty((len(inputs.offsets) - 1, self.outputs), np.float32)
        _score(inputs.buffer, inputs.offsets, *self._arrays, out)
        return out

    def best(self, text: str, boundary: float) -> int:
        if 4 * len(text) > MAX_TEXT_BYTES:
            return super().best(text, boundary)
        return _best_output(text.encode("utf-8", "surrogatepass"), *self._arrays, boundary)

    def evidence(self, inputs: Texts, directions: np.ndarray) -> list[Evidence]:
        found = self.extractor.find(inputs)
        values = self.extractor.scaled(found, self.rows[found.rows, 0] * self.affine[0, 0])
        result = []
        for text, direction in enumerate(directions):
            part = slice(*found.offsets[text : text + 2])
            amounts = values[part] * (self.rows[found.rows[part], 1:] @ (direction * self.affine[0, 1:]))
            sums: dict[str, float] = defaultdict(float)
            for start, end, amount in zip(found.starts[part], found.ends[part], amounts.tolist(), strict=True):
                sums[inputs.decode(start, end)] += amount
            result.append(list(sums.items()))
        return result
