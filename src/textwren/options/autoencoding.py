"""The options of autoencoders."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textwren.options.classifying import RegressorOptions
from textwren.options.declare import like, option
from textwren.options.training import NetworkOptions, used_by

FOR_TEXTS = ("max_words", "min_count", "tokenizer", "keep_case")
_MLP = used_by("mlp")


@dataclass(kw_only=True, eq=False, repr=False)
class AutoencoderOptions(NetworkOptions):
    model: str = option("the kind of model", default="mlp", choices=("mlp",))
    hidden: Any = option(
        "the sizes of the encoder's layers, the code's last; several are trained one at a time, and then together "
        "(default: 128, or half the inputs if that is less)",
        int, many=True, minimum=1, maximum=65536, common=True, metavar="N,N",
    )  # fmt: skip
    sparsity: float | None = option(
        "the weight of a penalty on the code's mean absolute activation, such as 0.5", float, minimum=0, common=True
    )
    noise: float | None = option(
        "the share of inputs that are hidden in training, and must be restored (default: 0.5, or 0 for numbers)",
        float, minimum=0, maximum=0.95, common=True, metavar="SHARE",
    )  # fmt: skip
    max_words: int | None = option(
        "how many of the commonest words are inputs (default: 4000)", int, minimum=1, common=True
    )
    min_count: int | None = option("how many texts a word must be in (default: 1)", int, minimum=1)
    tokenizer: str | None = like(RegressorOptions, "tokenizer", None)
    keep_case: bool | None = like(RegressorOptions, "keep_case", None)
    standardize: bool | None = like(RegressorOptions, "standardize", None)

    epochs: int | None = like(RegressorOptions, "epochs", _MLP)
    learning_rate: float | None = like(RegressorOptions, "learning_rate", _MLP)
    dropout: float | None = like(RegressorOptions, "dropout", used_by("mlp", default=0.0))
    activation: str | None = option(
        "the hidden units (default: tanh, or relu with --sparsity)", choices=("relu", "tanh", "sigmoid"), models=_MLP
    )
    vectors: ClassVar[None] = None  # type: ignore[misc]  # no option here: a bag of words has no word vectors
