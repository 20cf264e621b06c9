"""The options of parsers."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import like, option
from textwren.options.tagging import TaggerOptions
from textwren.options.training import NetworkOptions, used_by

MODELS = ("lstm", "cnn")


def _as_for_tagger(name: str, default: Any = None) -> Any:
    return like(TaggerOptions, name, used_by(*MODELS, default=default))


@dataclass(kw_only=True, eq=False, repr=False)
class ParserOptions(NetworkOptions):
    model: str = option("the kind of encoder", default="lstm", choices=MODELS, common=True)
    epochs: int | None = _as_for_tagger("epochs")
    patience: int | None = option(
        "stop after this many epochs with no better held-out score (default: 6)",
        int,
        minimum=1,
        models=used_by(*MODELS),
    )
    learning_rate: float | None = _as_for_tagger("learning_rate")
    min_count: int | None = _as_for_tagger("min_count", 1)
    dimensions: int | None = option(
        "the size of a word's vector", int, minimum=1, maximum=4096, models={"lstm": 100, "cnn": 128}
    )
    freeze_vectors: bool | None = _as_for_tagger("freeze_vectors", True)
    affixes: bool | None = _as_for_tagger("affixes", True)
    char_cnn: bool | None = _as_for_tagger("char_cnn", True)
    dropout: float | None = _as_for_tagger("dropout")
    input_dropout: float | None = _as_for_tagger("input_dropout")
    word_dropout: float | None = _as_for_tagger("word_dropout")
    weight_decay: float | None = _as_for_tagger("weight_decay", 0.1)
    layers: int | None = option("the number of layers", int, minimum=1, maximum=12, models={"lstm": 2, "cnn": 6})
    width: int | None = like(TaggerOptions, "width", {"lstm": 128})
