"""A network's classifier or regressor in a small file."""

import math
from typing import Any, Self

import numpy as np

from textwren.formats.packing import pack, unpack
from textwren.neural.classify import NetworkScorer
from textwren.training.small import KeyedRows, Small, States, unpack_rows

_LEXICON_TABLES = {"embedder.words": "words", "embedder.traits": "traits"}
_CHANGES, _PRETRAINED = "embedder.changes", "pretrained"
_MOST_WEIGHTS = 1 << 32


class SmallNetworkScorer(Small, NetworkScorer):
    """Layers take 8 bits a weight. A dropped word or affix is an unknown one, and a dropped pretrained row is zero."""

    @staticmethod
    def states(scorer: Any) -> States:
        whole = NetworkScorer.state(scorer)
        weights, reader, tables = whole["weights"], whole["reader"], {}
        for name in sorted(_LEXICON_TABLES.keys() & weights.keys()):
            tables[name] = KeyedRows(reader["lexicon"][_LEXICON_TABLES[name]], weights[name][1:])
            weights[name] = weights[name][:1]
        if "lexicon" in reader:  # without affixes, their keys are never used
            reader["lexicon"] |= dict.fromkeys(_LEXICON_TABLES.values(), np.zeros(0, np.uint64))
        if pretrained := reader.get("pretrained"):
            tables[_PRETRAINED] = KeyedRows(np.arange(len(pretrained["table"])), pretrained["table"].astype(np.float32))
            tables[_CHANGES] = KeyedRows(reader["tuned"], weights[_CHANGES][1:])
            weights[_CHANGES] = weights[_CHANGES][:1]
            reader |= {"pretrained": pretrained | {"table": list(pretrained["table"].shape)}, "tuned": None}
        layers = {name: _in_bytes(each) if each.ndim > 1 else each for name, each in weights.items()}
        fixed = whole | {"kind": "small-network", "weights": layers}
        return lambda detail: fixed | {"tables": {name: rows.packed(detail)[1] for name, rows in tables.items()}}

    @classmethod
    def _unpacked(cls, state: dict[str, Any]) -> Self:
        weights = {
            name: unpack(each["codes"]).astype(np.float32) * each["units"] if isinstance(each, dict) else each
            for name, each in state["weights"].items()
        }
        reader = dict(state["reader"])
        for name, packed in state["tables"].items():
            keys, rows = unpack_rows(packed)
            if name == _PRETRAINED:
                if math.prod(map(int, reader["pretrained"]["table"])) > _MOST_WEIGHTS:
                    raise ValueError("its pretrained vectors have an impossible size")
                table = np.zeros(reader["pretrained"]["table"], np.float16)
                table[keys] = rows
                reader["pretrained"] = reader["pretrained"] | {"table": table}
                continue
            weights[name] = np.concatenate([weights[name], rows])
            if name == _CHANGES:
                reader["tuned"] = keys
            else:
                reader["lexicon"] = reader["lexicon"] | {_LEXICON_TABLES[name]: keys}
        return super(Small, cls).from_state(state | {"weights": weights, "reader": reader})  # type: ignore[return-value]


def _in_bytes(layer: np.ndarray) -> dict[str, Any]:
    units = np.maximum(abs(layer).max(axis=-1, keepdims=True) / 127, np.float32(1e-30))
    return {"codes": pack(np.rint(layer / units)), "units": units}
