"""The options of language models."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import option
from textwren.options.training import NETWORKS, NetworkOptions, used_by

COUNTS = ("kneser-ney", "interpolated", "add-k", "mle")
MEMORY_HELP = "the memory that counting may take, such as 2G; the rest goes to disk (default: half of what is free)"


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageModelOptions(NetworkOptions):
    model: str = option("the kind of model", default="kneser-ney", choices=(*COUNTS, *NETWORKS), common=True)
    order: int | None = option(
        "the length of the n-grams", int, minimum=1, maximum=32, models=used_by(*COUNTS, "mlp", default=5), common=True
    )
    tokenizer: str = option("how text is split", default="whitespace", choices=("whitespace", "words", "characters"))
    lowercase: bool | None = option("put all text in small letters, now and when the model is used", bool)
    alphabet: str | None = option("the characters to keep; any other becomes a space", metavar="LETTERS")
    vocabulary: Any = option("a file of the only words to know (in Python, also a list)", metavar="FILE")
    max_words: int | None = option(
        "know only this many of the commonest words (default: all; for networks, 100,000)", int, minimum=1
    )
    min_count: int | None = option("know only words seen this often (default: 1; for networks, 2)", int, minimum=1)

    memory: Any = option(MEMORY_HELP, models=used_by(*COUNTS), metavar="SIZE")
    prune: Any = option(
        "for each order, leave out n-grams seen at most this often, such as 0,0,1; the last goes on for higher orders",
        int, many=True, minimum=0, models=used_by("kneser-ney"), metavar="N,N",
    )  # fmt: skip
    weights: Any = option(
        "each order's weight, from words up, perhaps after one for the uniform distribution (default: fitted by EM)",
        float, many=True, minimum=0, maximum=1, models=used_by("interpolated"), metavar="X,X",
    )  # fmt: skip
    k: float | None = option("what is added to every count", float, minimum=1e-12, maximum=1e6, models={"add-k": 1.0})

    epochs: int | None = option(
        "passes over the text; with --patience, the most (default: chosen from the text)",
        int, minimum=1, models=used_by(*NETWORKS),
    )  # fmt: skip
    learning_rate: float | None = option(
        "the size of the steps (default: by the optimizer)",
        float,
        minimum=1e-9,
        maximum=1000,
        models=used_by(*NETWORKS),
    )
    weight_decay: float | None = option(
        "how fast weights shrink (default: by the text's size)", float, minimum=0, maximum=1, models=used_by(*NETWORKS)
    )
    dimensions: int | None = option(
        "the size of a word's vector", int, minimum=1, maximum=4096, models=used_by(*NETWORKS, default=256)
    )
    hidden: Any = option(
        "the sizes of the hidden layers, or 0 for none",
        int, many=True, minimum=0, maximum=65536, models={"mlp": [512], "cnn": [0], "lstm": [0]}, metavar="N,N",
    )  # fmt: skip
    width: int | None = option("the number of LSTM units", int, minimum=1, maximum=8192, models={"lstm": 512})
    layers: int | None = option("the number of layers", int, minimum=1, maximum=12, models={"cnn": 4, "lstm": 1})
    dropout: float | None = option(
        "the share of hidden units dropped in training (default: by the text's size)",
        float, minimum=0, maximum=0.95, models=used_by(*NETWORKS),
    )  # fmt: skip
    input_dropout: float | None = option(
        "the share of inputs dropped in training (default: by the text's size)",
        float, minimum=0, maximum=0.95, models=used_by(*NETWORKS),
    )  # fmt: skip


@dataclass(kw_only=True)
class GenerateOptions:
    count: int | None = option(
        "how many continuations to write (default: 1)", int, minimum=1, maximum=10**6, common=True
    )
    max_length: int = option("the most words to add", int, 100, minimum=1, maximum=10**6, common=True)
    beam: int | None = option(
        "search for the likeliest text with a beam this wide, in place of sampling; 1 is greedy",
        int, minimum=1, maximum=1000, common=True,
    )  # fmt: skip
    temperature: float | None = option(
        "below 1 favours likely words, and 0 is greedy (default: 1)", float, minimum=0, maximum=1000, common=True
    )
    top_k: int | None = option("sample among this many of the likeliest words", int, minimum=1, common=True)
    top_p: float | None = option(
        "sample among the fewest words that have this much probability", float, minimum=1e-9, maximum=1, common=True
    )
    seed: int | None = option("repeat a sampling (default: a new one each time)", int, minimum=0, common=True)


@dataclass(kw_only=True)
class RerankOptions:
    lm_weight: float | None = option(
        "the weight of the model's log10 probability beside the list's own score (default: 1)", float, common=True
    )
    length_weight: float | None = option("what each word adds to a hypothesis's score (default: 0)", float, common=True)


@dataclass(kw_only=True)
class PreparationOptions:
    """For opening a language model whose text must be prepared as a pipeline prepared its training text."""

    sentencepiece: Any = option("split text with this SentencePiece model first", path=True, metavar="FILE")
    normalize: str | None = option(
        "normalise text and round perplexities as this pipeline does", choices=("datatrove",)
    )
    allow_unknown: bool | None = option("score text even if it seems that the model's tokenizer is missing", bool)
