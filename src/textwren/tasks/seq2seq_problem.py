"""Setting the pairs of a `Seq2Seq` before its learner."""

import math
from dataclasses import replace
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError
from textwren.formats.parallel import Parallel
from textwren.formats.plurals import counted
from textwren.progress import Listener
from textwren.text.subwords import Subwords, marked, unmarked
from textwren.text.word_list import END
from textwren.training.bitext import MOST_PIECES, Bitext
from textwren.training.learner import Problem
from textwren.training.text_scores import chrf

MOST_CHARACTERS = 48 * MOST_PIECES
"""No longer text can be within the limit, so it needn't be split to find out."""


def without(data: Parallel, unfit: list[bool], problem: str, listener: Listener) -> Parallel:
    if not any(unfit):
        return data
    message = f"{data.name}: {counted(list(compress(data.places, unfit)), 'pair', f'{problem}, left out')}."
    if all(unfit):
        raise DataError(f"{message} None is left.")
    listener.notice(message)
    kept = [not each for each in unfit]
    sources, targets, places = (list(compress(each, kept)) for each in (data.sources, data.targets, data.places))
    return replace(data, sources=sources, targets=targets, places=places)


def linear_graphs(data: Parallel) -> list[str]:
    from textwren.text.linear_graphs import linearised

    lines = []
    for graph, place in zip(data.targets, data.places, strict=True):
        try:
            lines.append(linearised(graph))
        except ValueError as error:
            raise DataError(
                f"{data.name}, {place}: the graph isn't valid PENMAN: {error}. Mend or remove it."
            ) from None
    return lines


def written(subwords: Subwords, outputs: dict[str, np.ndarray]) -> list[str]:
    """The texts of a learner's outputs."""
    return [subwords.decode(outputs["pieces"][start:stop].tolist()) for start, stop in pairwise(outputs["offsets"])]


def set_problem(parts: list[Parallel], settings: dict[str, Any], listener: Listener) -> Problem:
    """Sources are texts or matrices by now, and graphs are lines."""
    is_text, too_long = isinstance(parts[0].sources[0], str), f"with a side of over {MOST_PIECES:,} subwords"

    def mark(texts: list[str]) -> list[str]:
        return [marked(text) if len(text) <= MOST_CHARACTERS else "a " * (MOST_PIECES + 1) for text in texts]

    parts = [
        replace(each, sources=mark(each.sources) if is_text else each.sources, targets=mark(each.targets))
        for each in parts
    ]
    texts = parts[0].targets + (parts[0].sources if is_text else [])
    size = min(round(8 * math.sqrt(sum(text.count(" ") + 1 for text in texts))), 32_000)
    subwords = Subwords.learn(texts, size if settings["pieces"] is None else settings["pieces"])
    lengths, counts = [], np.zeros(len(subwords), np.int64)
    for number, part in enumerate(parts):
        sides = subwords.encode(part.sources) if is_text else part.sources, subwords.encode(part.targets)
        own = np.array([list(map(len, side)) for side in sides]).T
        fits: Any = (own <= MOST_PIECES).all(axis=1)
        parts[number] = without(part, (~fits).tolist(), too_long, listener)
        lengths.append(own[fits] + 1)
        if not number:
            counts = np.bincount(
                np.fromiter(chain.from_iterable(compress(sides[1], fits)), np.int64), minlength=len(counts)
            )
            counts[END] = fits.sum()
    sources, targets = (
        list(chain.from_iterable(getattr(each, side) for each in parts)) for side in ("sources", "targets")
    )
    data = Bitext(
        subwords,
        Texts.pack(sources) if is_text else tuple(sources),
        Texts.pack(targets),
        np.concatenate(lengths),
        counts,
    )

    def judge(outputs: Any, rows: np.ndarray) -> float:
        return chrf(written(subwords, outputs), references(data, rows)) / 100

    problem = Problem(data, None, len(parts[0]), settings, judge, listener)
    problem.shown = "chrF", lambda score: 100 * score
    return problem


def references(data: Bitext, rows: np.ndarray) -> list[list[str]]:
    return [[unmarked(text)] for text in data.targets[rows]]
