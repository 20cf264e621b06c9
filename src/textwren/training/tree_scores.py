"""Scores for trees: attachment as in the CoNLL 2018 shared task, and brackets as in evalb."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, compress
from typing import Any

import numpy as np

from textwren.training.metrics import overlap_scores
from textwren.trees import TOP_LABELS, DependencyTree

_PUNCTUATION = {",", ":", "``", "''", "."}


def _counted(gold: Any) -> list[bool]:
    return [tag not in _PUNCTUATION for tag in gold.tags or [None] * len(gold.words)]


def scored_words(gold: Any) -> list[str]:
    """The words that the places of scored brackets count."""
    return list(compress(gold.words, _counted(gold)))


def scored_parts(tree: Any, gold: Any) -> Counter[tuple[int, int, str]]:
    """The arcs, with no subtypes; or the brackets, with no top one, no punctuation, and PRT as ADVP."""
    if isinstance(tree, DependencyTree):
        labels = (label.partition(":")[0] for label in tree.labels)
        return Counter(zip(range(len(tree.words)), tree.heads, labels, strict=True))
    places = [0, *accumulate(_counted(gold))]
    return Counter(
        (places[start], places[end], "ADVP" if label == "PRT" else label)
        for start, end, label in tree.constituents
        if label not in TOP_LABELS and places[start] < places[end]
    )


def _agreement(pairs: Any) -> float | None:
    same = [true == said for gold, found in pairs for true, said in zip(gold, found, strict=True) if true is not None]
    return float(np.mean(same)) if same else None


def tree_scores(gold: Sequence[Any], said: Sequence[Any]) -> dict[str, Any]:
    pairs = list(zip(gold, said, strict=True))
    parts = [(scored_parts(tree, true), scored_parts(true, true)) for true, tree in pairs]
    columns = zip(*((found & true, found, true) for found, true in parts), strict=True)
    counts = [Counter(part[2] for each in column for part in each.elements()) for column in columns]
    names = sorted(counts[1] | counts[2], key=lambda name: (-counts[2][name], name))
    table = overlap_scores(names, *(np.array([each[name] for name in names], np.int64) for each in counts))
    hits, found, true = (each.total() for each in counts)
    if isinstance(gold[0], DependencyTree):
        scores = {"uas": _agreement((each.heads, tree.heads) for each, tree in pairs), "las": hits / true}
    else:
        scores = {"precision": hits / max(found, 1), "recall": hits / max(true, 1), "f1": table["micro_f1"]}
    scores["exact_match"] = sum(found == true for found, true in parts) / len(parts)
    scores["tag_accuracy"] = _agreement((each.tags, tree.tags) for each, tree in pairs if each.tags and tree.tags)
    return {name: score for name, score in scores.items() if score is not None} | {"labels": table["labels"]}
