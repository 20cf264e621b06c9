"""The options of word vectors."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import like, option
from textwren.options.training import NetworkOptions, TrainOptions, used_by

MODELS = ("skipgram", "cbow")
VECTOR_FORMATS = ("word2vec", "word2vec-binary", "glove")


@dataclass(kw_only=True, eq=False, repr=False)
class WordVectorOptions(TrainOptions):
    model: str = option(
        "predict a word from each neighbour, or from their mean", default="skipgram", choices=MODELS, common=True
    )
    dimensions: int = option("the size of a vector", int, 100, minimum=1, maximum=4096, common=True)
    subwords: bool | None = option(
        "build words from character n-grams too, so that unseen words have vectors", bool, common=True
    )
    char_ngrams: Any = option(
        "the shortest and longest n-gram of --subwords (default: 3,6)",
        int,
        many=True,
        minimum=1,
        maximum=16,
        metavar="MIN,MAX",
    )
    window: int = option("how many words on each side are neighbours", int, 5, minimum=1, maximum=100)
    negatives: int = option("how many random words each true one is told from", int, 5, minimum=1, maximum=100)
    sample: float | None = option(
        "words above this frequency are skipped now and then; 0 skips none (default: 0.0001, or more for few words)",
        float, minimum=0, maximum=1,
    )  # fmt: skip
    min_count: int | None = option("how often a word must be seen (default: 5, or 1 for under 1 MB)", int, minimum=1)
    max_words: int | None = option("keep only this many of the commonest words", int, minimum=2)
    tokenizer: str | None = option(
        "how text is split (default: whitespace if punctuation is set apart already, or else words)",
        choices=("words", "whitespace"),
    )
    keep_case: bool | None = option("tell capitals from small letters", bool)
    epochs: int | None = option("passes over the text (default: 5, or up to 30 for little text)", int, minimum=1)
    learning_rate: float | None = option(
        "the size of the first steps", float, minimum=1e-9, maximum=10, models={"skipgram": 0.025, "cbow": 0.05}
    )
    max_seconds: float | None = like(NetworkOptions, "max_seconds", used_by(*MODELS))
    checkpoint: Any = like(NetworkOptions, "checkpoint", used_by(*MODELS))
