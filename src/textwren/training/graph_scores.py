"""Smatch: the triples that two meaning graphs share, under the best pairing of their nodes that a search finds."""

import importlib.util
import random
from types import SimpleNamespace
from typing import Any

import numpy as np

from textwren.errors import DataError, missing_extra
from textwren.formats.graphs import is_graph, one_line, parsed


def _own_smatch(chance: random.Random) -> Any:
    """A copy of the library for one caller: it keeps a cache in a global, and reseeds `random` from the system."""
    spec = importlib.util.find_spec("smatch")
    if spec is None or spec.loader is None:
        raise missing_extra("Scoring meaning graphs needs the smatch library", "seq2seq")
    smatch: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(smatch)
    smatch.random = SimpleNamespace(seed=lambda: None, randint=chance.randint)
    return smatch


def smatch_counts(predicted: list[str], references: list[str]) -> np.ndarray:
    """A row of matched, predicted and gold triples for each pair. A prediction that is no graph has no triples."""
    chance = random.Random()
    smatch, counts = _own_smatch(chance), np.zeros((len(references), 3), np.int64)
    for row, (said, reference) in enumerate(zip(predicted, references, strict=True)):
        if not is_graph(reference):
            raise DataError(f"Reference {row + 1} isn't a graph in PENMAN notation: {reference[:60]!r}")
        gold, has_graph = one_line(parsed(reference)), is_graph(said)
        chance.seed(0)  # so that a pair's score doesn't depend on the pairs before it
        smatch.match_triple_dict.clear()
        matched, said_count, gold_count = smatch.get_amr_match(one_line(parsed(said)) if has_graph else gold, gold)
        said_count *= has_graph
        # The library matches a triple once for each of its repeats.
        counts[row] = min(matched, said_count, gold_count), said_count, gold_count
    return counts


def triple_scores(counts: np.ndarray) -> dict[str, float]:
    matched, said, gold = counts.sum(axis=0).tolist()
    return {
        "smatch": 2 * matched / max(said + gold, 1),
        "smatch_precision": matched / max(said, 1),
        "smatch_recall": matched / max(gold, 1),
    }
