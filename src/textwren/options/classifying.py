"""The options of classifiers and regressors."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import option
from textwren.options.training import NETWORK_SHAPE, NETWORKS, NetworkOptions, used_by

MODELS = ("linear", "bag", *NETWORKS, "tree", "knn")
SPARSE, LINEAR = used_by("linear", "bag", "tree", "knn"), used_by("linear")
FIXED_BY_INIT = ("tokenizer", "keep_case", "word_ngrams", "char_ngrams", "vectors", "ensemble", *NETWORK_SHAPE)
FOR_TEXTS = (
    "pair", "tokenizer", "keep_case", "word_ngrams", "char_ngrams", "min_count", "weighting", "dimensions", "affixes",
    "char_cnn", "vectors", "freeze_vectors", "word_dropout", "pooling",
)  # fmt: skip


@dataclass(kw_only=True, eq=False, repr=False)
class RegressorOptions(NetworkOptions):
    model: str = option("the kind of model", default="linear", choices=MODELS, common=True)
    pair: bool | None = option("read two text columns as a sentence pair", bool, common=True)
    ensemble: int | None = option(
        "train this many models from different random starts, and save them as one",
        int, minimum=2, maximum=100, models=used_by("bag", *NETWORKS),
    )  # fmt: skip
    init: Any = option(
        "a saved model to go on training, also with new labels", models=used_by("bag", *NETWORKS), metavar="MODEL"
    )
    epochs: int | None = option(
        "passes over the data; with --patience, the most (default: chosen from the data)",
        int,
        minimum=1,
        models=used_by("linear", "bag", *NETWORKS),
    )

    tokenizer: str | None = option("how text is split (default: words)", choices=("words", "whitespace", "characters"))
    keep_case: bool | None = option("tell capitals from small letters", bool, models=SPARSE)
    word_ngrams: int | None = option(
        "the longest run of words that is a feature (default: 2, or 3 for scripts without spaces)",
        int, minimum=1, maximum=7, models=SPARSE,
    )  # fmt: skip
    char_ngrams: Any = option(
        "the shortest and longest character n-gram, or 0 for none (default: 2,5 unless texts are long and many)",
        int, many=True, minimum=0, maximum=16, models=SPARSE, metavar="MIN,MAX",
    )  # fmt: skip
    min_count: int | None = option(
        "how often a word or n-gram must be seen (default: 1; for sparse models, 2 above 2 MB)", int, minimum=1
    )
    weighting: str | None = option(
        "a feature's value",
        choices=("tfidf", "counts", "presence"),
        models=used_by("linear", "tree", "knn", default="tfidf"),
    )
    standardize: bool | None = option(
        "bring a numeric matrix's columns to a like size (default: yes)",
        bool,
        models=used_by("linear", "mlp", "tree", "knn"),
        python_only=True,
    )

    penalty: str | None = option(
        "the penalty on weights (default: l2, or none for the perceptron)", choices=("l2", "l1", "none"), models=LINEAR
    )
    cost: float | None = option(
        "the weight of the loss against the penalty, known as C (default: chosen on held-out rows)",
        float, minimum=1e-9, maximum=1e9, models=LINEAR,
    )  # fmt: skip
    solver: str | None = option(
        "dual coordinate descent, stochastic descent, or full-batch descent (default: dual where it applies, else sgd)",
        choices=("dual", "sgd", "batch"),
        models=LINEAR,
    )
    tolerance: float | None = option("how near the optimum is near enough", float, minimum=1e-9, models=LINEAR)
    learning_rate: float | None = option(
        "the size of the first steps (default: from the data)",
        float, minimum=1e-9, maximum=1000, models=used_by("linear", "bag", *NETWORKS),
    )  # fmt: skip
    schedule: str | None = option(
        "the size of sgd's later steps (default: diminishing)", choices=("diminishing", "fixed"), models=LINEAR
    )

    dimensions: int | None = option(
        "the size of an embedding; bag picks 16 to 64 by the number of labels, and rounds up to a multiple of 8",
        int, minimum=1, maximum=4096, models={"bag": None} | used_by(*NETWORKS, default=128),
    )  # fmt: skip
    freeze_vectors: bool | None = option("don't tune the pretrained vectors", bool, models=used_by(*NETWORKS))
    affixes: bool | None = option(
        "add vectors for each word's prefixes, suffixes and shape", bool, models=used_by(*NETWORKS, default=True)
    )
    char_cnn: bool | None = option(
        "join a CNN over each word's characters to its vector", bool, models={"mlp": False, "cnn": True, "lstm": True}
    )
    hidden: Any = option(
        "the sizes of the hidden layers, or 0 for none (default: 256 for mlp and for pairs, else 0)",
        int, many=True, minimum=0, maximum=65536, models=used_by(*NETWORKS), metavar="N,N",
    )  # fmt: skip
    windows: Any = option(
        "the widths of the convolutions, in words",
        int, many=True, minimum=1, maximum=32, models={"cnn": [1, 3, 5]}, metavar="N,N",
    )  # fmt: skip
    width: int | None = option(
        "the number of filters for each window, or of LSTM units in each direction",
        int, minimum=1, maximum=8192, models=used_by("cnn", "lstm", default=100),
    )  # fmt: skip
    pooling: str | None = option(
        "how a text's rows become one",
        choices=("max", "min", "mean", "sum"),
        models={"mlp": "mean", "cnn": "max", "lstm": "max"},
    )
    dropout: float | None = option(
        "the share of hidden units dropped in training",
        float,
        minimum=0,
        maximum=0.95,
        models=used_by(*NETWORKS, default=0.5),
    )
    input_dropout: float | None = option(
        "the share of inputs dropped in training (default: 0.3, or 0 for a matrix)",
        float, minimum=0, maximum=0.95, models=used_by(*NETWORKS),
    )  # fmt: skip
    word_dropout: float | None = option(
        "how often a common word is replaced by the unknown word; a rare one, up to five times as often",
        float, minimum=0, maximum=0.95, models=used_by(*NETWORKS, default=0.1),
    )  # fmt: skip
    max_depth: int | None = option("the greatest depth of the tree", int, minimum=1, models={"tree": None})
    neighbours: int | None = option("the number of neighbours that vote", int, minimum=1, models={"knn": 10})


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierOptions(RegressorOptions):
    class_weight: Any = option(
        "how much each label counts: balanced, or pairs such as spam=5,ham=1 (in Python, a dict)", metavar="WEIGHTS"
    )
    loss: str | None = option(
        "the loss; a network takes logistic, or squared on sigmoid outputs",
        choices=("squared-hinge", "hinge", "logistic", "perceptron", "squared"),
        models={"linear": "squared-hinge"} | used_by(*NETWORKS, default="logistic"),
    )
    combine: str | None = option(
        "how an ensemble decides (default: average)", choices=("average", "vote"), models=used_by("bag", *NETWORKS)
    )
    multiclass: str | None = option(
        "learn the classes against each other, or each against the rest (default: joint where loss and solver allow)",
        choices=("joint", "one-vs-rest"),
        models=LINEAR,
    )
    naive_bayes: float | None = option(
        "the share of the score that comes from naive Bayes features (default: chosen on held-out rows)",
        float, minimum=0, maximum=1, models=LINEAR, metavar="SHARE",
    )  # fmt: skip
