"""The options of prediction."""

from dataclasses import dataclass

from textwren.options.declare import option


@dataclass(kw_only=True)
class PredictOptions:
    top: int | None = option(
        "also give the K likeliest labels, next words or outputs", int, minimum=1, common=True, metavar="K"
    )
    min_probability: float | None = option(
        "give no label that is less likely than this", float, minimum=0, maximum=1, common=True, metavar="P"
    )
    explain: bool | None = option(
        "also give the words that moved the decision most, or each word's score", bool, common=True
    )
    pooling: str | None = option(
        "how word vectors become a text's (default: mean)", choices=("mean", "sum"), common=True
    )
