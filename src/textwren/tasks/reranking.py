"""Ordering n-best lists with a language model, and fitting the weights against references."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from textwren.data import as_text, offsets_of
from textwren.errors import DataError
from textwren.options.declare import settle
from textwren.options.language import RerankOptions
from textwren.tasks.inputs import as_list, check_paired
from textwren.training.word_scorer import LOGPROB, TOKENS

_IMPOSSIBLE = -1e30
"""Stands for minus infinity, which a weight of 0 would turn into NaN."""


class _Scored(NamedTuple):
    """List `i` is hypotheses `offsets[i]:offsets[i + 1]`. `terms` has rows of scores, logprobs and lengths."""

    offsets: np.ndarray
    texts: list[str]
    terms: np.ndarray

    @classmethod
    def of(cls, model: Any, lists: Any) -> "_Scored":
        lists = [as_list(each, "hypotheses of an n-best list") for each in as_list(lists, "n-best lists")]
        try:
            pairs = [(each, 0.0) if isinstance(each, str) else each for each in itertools.chain.from_iterable(lists)]
            texts, scores = [as_text(text) for text, _ in pairs], np.array([score for _, score in pairs], np.float64)
        except (TypeError, ValueError):
            raise DataError("A hypothesis must be a text, or a text and its score.") from None
        if not np.isfinite(scores).all():
            raise DataError("Every hypothesis's score must be a finite number.")
        sums = model._sums(texts)
        terms = np.array([scores, np.maximum(sums[:, LOGPROB], _IMPOSSIBLE), sums[:, TOKENS] - 1])
        return cls(offsets_of(list(map(len, lists))), texts, terms)

    def totals(self, lm_weight: float, length_weight: float) -> np.ndarray:
        return self.terms[0] + lm_weight * self.terms[1] + length_weight * self.terms[2]


def rerank(model: Any, lists: Any, options: dict[str, Any]) -> list[list[dict[str, Any]]]:
    given, scored = settle(RerankOptions(**options)), _Scored.of(model, lists)
    lm_weight, length_weight = 1 if given["lm_weight"] is None else given["lm_weight"], given["length_weight"] or 0
    scored.terms[1, scored.terms[1] <= _IMPOSSIBLE] = -np.inf
    # The other terms still order the hypotheses that the model finds impossible.
    others = scored.terms[0] + length_weight * scored.terms[2]
    totals = scored.totals(lm_weight, length_weight) if lm_weight else others
    scores, logprobs, _ = scored.terms.tolist()
    return [
        [
            {
                "text": scored.texts[i],
                "total": float(totals[i]),
                "score": scores[i],
                "logprob": logprobs[i],
                "index": i - start,
            }
            for i in (start + np.lexsort((-others[start:stop], -totals[start:stop]))).tolist()
        ]
        for start, stop in itertools.pairwise(scored.offsets.tolist())
    ]


def edit_distance(said: list[str], true: list[str]) -> int:
    wanted, steps = np.array(true, object), np.arange(len(true) + 1)
    row = steps
    for word in said:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (wanted != word)))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def fit_weights(model: Any, lists: Any, references: Any) -> tuple[dict[str, float], float, float]:
    """The weights, and the word error rate by the lists' own scores and with them. It searches a grid."""
    scored, references = _Scored.of(model, lists), [as_text(each).split() for each in as_list(references, "references")]
    sizes, starts = np.diff(scored.offsets), scored.offsets[:-1]
    if not len(sizes) or not sizes.all():
        raise DataError("Fitting the weights takes n-best lists, each with at least one hypothesis.")
    check_paired(len(sizes), "lists", len(references), "references")
    owners = np.repeat(np.arange(len(sizes)), sizes)
    errors = np.array(
        [edit_distance(text.split(), references[i]) for text, i in zip(scored.texts, owners, strict=True)]
    )

    def error_rate(weights: tuple[float, float]) -> float:
        totals = scored.totals(*weights)
        is_best = totals == np.maximum.reduceat(totals, starts)[owners]
        chosen = np.minimum.reduceat(np.where(is_best, np.arange(len(totals)), len(totals)), starts)
        return float(errors[chosen].sum() / max(sum(map(len, references)), 1))

    # The lists' scores may be on any scale, so the grid is laid around the weight that makes the two vary alike.
    spreads = [
        np.median(np.maximum.reduceat(row, starts) - np.minimum.reduceat(row, starts)) for row in scored.terms[:2]
    ]
    unit = float((spreads[0] or 1) / (min(spreads[1], 100) or 1))
    weights = [0, *(unit * 2 ** np.arange(-6, 6.1, 0.5)).tolist()]
    grid = [(weight, (weight or unit) * step / 2) for weight in weights for step in sorted(range(-8, 17), key=abs)]
    best = min(grid, key=error_rate)
    return {"lm_weight": best[0], "length_weight": best[1]}, error_rate((0, 0)), error_rate(best)
