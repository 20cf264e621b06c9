"""The options of sequence-to-sequence models."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textwren.options.declare import like, option
from textwren.options.language import LanguageModelOptions
from textwren.options.training import NetworkOptions

DEFAULT_IMAGE_ENCODER = "facebook/dinov2-small"


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2SeqOptions(NetworkOptions):
    model: str = option("the kind of model", default="lstm", choices=("lstm",))
    epochs: int | None = like(LanguageModelOptions, "epochs", {"lstm": None})
    patience: int | None = option(
        "stop after this many epochs with no better held-out score (default: 3 to 12, by the data's size)",
        int, minimum=1, models={"lstm": None},
    )  # fmt: skip
    learning_rate: float | None = like(LanguageModelOptions, "learning_rate", {"lstm": None})
    weight_decay: float | None = like(NetworkOptions, "weight_decay", {"lstm": 0.1})
    dropout: float | None = like(
        LanguageModelOptions, "dropout", {"lstm": None},
        help="the share of inputs and hidden units dropped in training (default: 0.1 to 0.3, by the data's size)",
    )  # fmt: skip
    batch_size: int | None = like(
        NetworkOptions, "batch_size", {"lstm": None},
        help="the number of pairs of average length in each step (default: by the data's size)",
    )  # fmt: skip
    dimensions: int | None = option(
        "the size of every vector, an even number (default: 128 or 256, by the data's size)",
        int, minimum=2, maximum=4096, models={"lstm": None},
    )  # fmt: skip
    layers: int | None = option(
        "the number of layers in the encoder, and in the decoder", int, minimum=1, maximum=12, models={"lstm": 2}
    )
    pieces: int | None = option(
        "how many subwords to learn (default: by the data's size)",
        int,
        minimum=0,
        maximum=200_000,
        models={"lstm": None},
    )
    copy: bool | None = option("let the output copy from the source", bool, models={"lstm": True})
    image_encoder: Any = option(
        f"for captions, a Hugging Face model's name or folder (default: {DEFAULT_IMAGE_ENCODER})",
        path=True, metavar="SOURCE", models={"lstm": None},
    )  # fmt: skip
    # No options here: the network learns its own subwords, and its units are fixed.
    vectors: ClassVar[None] = None  # type: ignore[misc]
    activation: ClassVar[None] = None  # type: ignore[misc]


@dataclass(kw_only=True)
class DecodingOptions:
    """For predicting and scoring. They name files, so a server's clients can't give them."""

    beam: int | None = option(
        "how many outputs the search keeps; 1 is greedy (default: 5)", int, minimum=1, maximum=200
    )
    max_length: int | None = option(
        "the most subwords in an output (default: by the source's length)", int, minimum=1, maximum=10_000
    )
    lm: Any = option("a language model of the outputs, to guide the search", metavar="MODEL")
    lm_weight: float | None = option("how much that model counts (default: 0.1)", float, minimum=0, maximum=100)
    database: Any = option(
        "a SQLite database: prefer SQL that it compiles, and score by the rows it gives", path=True, metavar="FILE"
    )
    query_seconds: float | None = option("how long a query may run (default: 5)", float, minimum=0.001)
