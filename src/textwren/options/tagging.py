"""The options of taggers."""

from dataclasses import dataclass
from typing import Any

from textwren.options.classifying import RegressorOptions
from textwren.options.declare import like, option
from textwren.options.training import NetworkOptions, used_by

NETWORKS = ("cnn", "window", "lstm")
LEARNED = (*NETWORKS, "linear")


def _share(what: str, models: tuple[str, ...]) -> Any:
    return option(
        f"the share of {what} (default: by what is learned)", float, minimum=0, maximum=0.95, models=used_by(*models)
    )


@dataclass(kw_only=True, eq=False, repr=False)
class TaggerOptions(NetworkOptions):
    model: str = option("the kind of model", default="cnn", choices=(*LEARNED, "gazetteer"), common=True)
    gazetteer: Any = option(
        "a list of names, one a line, or a table of names and labels; can be repeated (in Python, also a dict)",
        many=True, common=True, metavar="LABEL=FILE",
    )  # fmt: skip
    names_only: bool | None = option("only say which words are names, and not of which type", bool)
    ignore_case: bool | None = option("let small letters match a name with capitals", bool, models=used_by("gazetteer"))
    head: str | None = option(
        "whether tags are learned as a sequence or each on its own",
        choices=("crf", "softmax"), models=used_by(*LEARNED, default="crf"),
    )  # fmt: skip
    features: bool | None = option(
        "for tags and flat entities, add the linear model's scores to the network's",
        bool, models={"cnn": True, "window": False, "lstm": True},
    )  # fmt: skip

    epochs: int | None = like(RegressorOptions, "epochs", used_by(*LEARNED))
    patience: int | None = like(NetworkOptions, "patience", used_by(*LEARNED))
    max_seconds: float | None = like(NetworkOptions, "max_seconds", used_by(*LEARNED))
    stop_loss: float | None = like(NetworkOptions, "stop_loss", used_by(*LEARNED))
    checkpoint: Any = like(NetworkOptions, "checkpoint", used_by(*LEARNED))
    learning_rate: float | None = like(RegressorOptions, "learning_rate", used_by(*NETWORKS) | {"linear": 0.3})
    min_count: int | None = option(
        "how often a word or feature must be seen", int, minimum=1, models=used_by(*LEARNED, default=1)
    )
    dropout: float | None = _share("hidden units or features dropped in training", LEARNED)

    dimensions: int | None = option(
        "the size of a word's vector (default: 80 to 160, by what is learned)",
        int, minimum=1, maximum=4096, models=used_by(*NETWORKS),
    )  # fmt: skip
    freeze_vectors: bool | None = like(RegressorOptions, "freeze_vectors", used_by(*NETWORKS, default=True))
    affixes: bool | None = like(RegressorOptions, "affixes", used_by(*NETWORKS, default=True))
    char_cnn: bool | None = like(RegressorOptions, "char_cnn", used_by(*NETWORKS))
    input_dropout: float | None = _share("inputs dropped in training", NETWORKS)
    word_dropout: float | None = _share("common words replaced by the unknown word in training", NETWORKS)
    weight_decay: float | None = like(NetworkOptions, "weight_decay", used_by(*NETWORKS, default=0.1))
    hidden: Any = option(
        "the sizes of the hidden layers, or 0 for none",
        int, many=True, minimum=0, maximum=65536, models={"cnn": [0], "window": [256], "lstm": [0]}, metavar="N,N",
    )  # fmt: skip
    layers: int | None = option(
        "the number of layers (default: 4 or 5 for cnn, 1 for lstm)",
        int,
        minimum=1,
        maximum=12,
        models={"cnn": None, "lstm": 1},
    )
    width: int | None = option(
        "the number of LSTM units in each direction", int, minimum=1, maximum=8192, models={"lstm": 128}
    )
    window: int | None = option(
        "how many words are seen on each side of a word", int, minimum=0, maximum=16, models={"window": 2}
    )
