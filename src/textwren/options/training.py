"""The options of training."""

from dataclasses import dataclass
from typing import Any

from textwren.options.declare import option

SPARSE = dict.fromkeys(("linear", "bag", "tree", "knn"))
LINEAR = {"linear": None}
FIXED_BY_INIT = ("tokenizer", "keep_case", "word_ngrams", "char_ngrams", "dimensions")
FOR_TEXTS = ("tokenizer", "keep_case", "word_ngrams", "char_ngrams", "min_count", "weighting")


@dataclass(kw_only=True, eq=False, repr=False)
class RunOptions:
    threads: int | None = option("the number of threads (default: one for each core)", int, minimum=1, common=True)


@dataclass(kw_only=True, eq=False, repr=False)
class TrainOptions(RunOptions):
    seed: int = option("the seed of every random choice", int, 0, minimum=0, maximum=2**32 - 1, common=True)


@dataclass(kw_only=True, eq=False, repr=False)
class RegressorOptions(TrainOptions):
    model: str = option("the kind of model", default="linear", choices=tuple(SPARSE), common=True)
    init: Any = option("a saved model to go on training, also with new labels", models={"bag": None}, metavar="MODEL")
    epochs: int | None = option(
        "passes over the data (default: chosen from it)", int, minimum=1, models=dict.fromkeys(("linear", "bag"))
    )

    tokenizer: str | None = option(
        "how text is split (default: words)", choices=("words", "whitespace", "characters"), models=SPARSE
    )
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
        "the number of texts that a word n-gram must be in (default: 1, or 2 above 2 MB)", int, minimum=1, models=SPARSE
    )
    weighting: str | None = option(
        "a feature's value",
        choices=("tfidf", "counts", "presence"),
        models=dict.fromkeys(("linear", "tree", "knn"), "tfidf"),
    )
    standardize: bool | None = option(
        "bring a numeric matrix's columns to a like size (default: yes)",
        bool,
        models=dict.fromkeys(("linear", "tree", "knn")),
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
        float, minimum=1e-9, maximum=1000, models=dict.fromkeys(("linear", "bag")),
    )  # fmt: skip
    schedule: str | None = option(
        "the size of sgd's later steps (default: diminishing)", choices=("diminishing", "fixed"), models=LINEAR
    )

    dimensions: int | None = option(
        "the size of an embedding, rounded up to a multiple of 8 (default: 16 to 64, by the number of labels)",
        int, minimum=1, maximum=4096, models={"bag": None},
    )  # fmt: skip
    max_depth: int | None = option("the greatest depth of the tree", int, minimum=1, models={"tree": None})
    neighbours: int | None = option("the number of neighbours that vote", int, minimum=1, models={"knn": 10})


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierOptions(RegressorOptions):
    class_weight: Any = option(
        "how much each label counts: balanced, or pairs such as spam=5,ham=1 (in Python, a dict)", metavar="WEIGHTS"
    )
    loss: str | None = option(
        "the loss (default: squared-hinge)",
        choices=("squared-hinge", "hinge", "logistic", "perceptron", "squared"),
        models=LINEAR,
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
