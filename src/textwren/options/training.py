"""The options that every task's training shares, and those of every network."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import option

NETWORKS = ("mlp", "cnn", "lstm")
NETWORK_SHAPE = (
    "dimensions", "affixes", "char_cnn", "hidden", "activation", "windows", "width", "pooling",
)  # fmt: skip
_ANY_NETWORK = (*NETWORKS, "window")
_DEVICE = "where a network runs: cpu, cuda, cuda:1 or mps (default: cpu)"


def used_by(*models: str, default: Any = None) -> dict[str, Any]:
    return dict.fromkeys(models, default)


@dataclass(kw_only=True, eq=False, repr=False)
class RunOptions:
    threads: int | None = option("the number of threads (default: one for each core)", int, minimum=1, common=True)
    device: str | None = option(_DEVICE, metavar="NAME", common=True)


@dataclass(kw_only=True, eq=False, repr=False)
class TrainOptions(RunOptions):
    seed: int = option("the seed of every random choice", int, 0, minimum=0, maximum=2**32 - 1, common=True)


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkOptions(TrainOptions):
    """For the shared loop, trainer and embedder. Defaults that differ between tasks are left to each task."""

    device: str | None = option(_DEVICE, metavar="NAME", models=used_by(*_ANY_NETWORK))
    patience: int | None = option(
        "stop after this many epochs with no better held-out score (default: 2 to 4, by the data's size)",
        int, minimum=1, models=used_by("bag", *_ANY_NETWORK),
    )  # fmt: skip
    max_seconds: float | None = option(
        "stop training after about this long", float, minimum=0.001, models=used_by("bag", *_ANY_NETWORK)
    )
    stop_loss: float | None = option(
        "stop when an epoch's mean loss is this low", float, minimum=0, models=used_by("bag", *_ANY_NETWORK)
    )
    checkpoint: Any = option(
        "where to keep the state from which a killed run resumes (default: beside the model; in Python, nowhere)",
        models=used_by("bag", *_ANY_NETWORK), path=True, metavar="FILE",
    )  # fmt: skip

    optimizer: str | None = option(
        "how weights are updated", choices=("adam", "sgd", "momentum"), models=used_by(*_ANY_NETWORK, default="adam")
    )
    batch_size: int | None = option(
        "the number of texts in each step (default: by the data's size)", int, minimum=1, models=used_by(*_ANY_NETWORK)
    )
    weight_decay: float | None = option(
        "how fast weights shrink",
        float,
        minimum=0,
        maximum=1,
        models=used_by(*_ANY_NETWORK, default=0.0),
    )
    clip: float | None = option(
        "the greatest length of a step's gradient, or 0 for none",
        float,
        minimum=0,
        models=used_by(*_ANY_NETWORK, default=5.0),
    )
    activation: str | None = option(
        "the hidden units", choices=("relu", "tanh", "sigmoid"), models=used_by(*_ANY_NETWORK, default="relu")
    )
    vectors: Any = option(
        "pretrained word vectors: our own or a neural language model's, a word2vec, GloVe or fastText file, "
        "or a Hugging Face model's name or folder",
        models=used_by(*_ANY_NETWORK), path=True, metavar="SOURCE",
    )  # fmt: skip
