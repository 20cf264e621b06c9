"""`linear` and `bag` in a small file."""

from typing import Any, Self

import numpy as np

from textwren.formats.packing import pack, unpack
from textwren.shallow.sparse_scorer import SparseScorer
from textwren.text.features import Extractor
from textwren.text.vocabulary import halves_in, slots_for_halves
from textwren.training.small import KeyedRows, Small, States, unpack_rows

_LENGTHS_PER_OCTAVE = 8


class SmallSparseScorer(Small, SparseScorer):
    """A feature that was dropped is an unknown one."""

    @staticmethod
    def states(scorer: Any) -> States:
        scorer = getattr(scorer, "folded", scorer)
        lengths, weights = scorer.rows[:, 0] * scorer.affine[0, 0], scorer.rows[1:, 1:] * scorer.affine[0, 1:]
        # Words and their runs come commonest first. Character n-grams follow, and only unknown words read them.
        rows = KeyedRows(halves_in(scorer.extractor.slots, len(weights)), weights, np.arange(1, len(lengths)))
        octaves = np.rint(_LENGTHS_PER_OCTAVE * np.log2(np.maximum(lengths[1:], 1e-9)))
        fixed = {"extractor": scorer.extractor.state() | {"slots": None}, "bias": scorer.affine[1, 1:]}

        def state(detail: float) -> dict[str, Any]:
            kept, packed = rows.packed(detail)
            sizes = {"lengths": pack(octaves[kept]), "unknown_length": float(lengths[0])}
            return {"kind": "small-sparse", "rows": packed, **sizes, **fixed}

        return state

    @classmethod
    def _unpacked(cls, state: dict[str, Any]) -> Self:
        halves, weights = unpack_rows(state["rows"])
        extractor = Extractor.from_state(state["extractor"] | {"slots": slots_for_halves(halves)})
        lengths = np.append(state["unknown_length"], 2 ** (unpack(state["lengths"]) / _LENGTHS_PER_OCTAVE))
        return cls.of(extractor, lengths, np.pad(weights, ((1, 0), (0, 0))), state["bias"])
