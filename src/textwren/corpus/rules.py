"""A model's score for a row, and the cut-off that it must meet."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import OptionError
from textwren.formats.lines import PREFIX
from textwren.tasks.lines import Lines
from textwren.training.word_scorer import TOKENS, UNKNOWNS

_SCORES = {"classifier": "probability", "regressor": "value", "lm": "perplexity", "autoencoder": "error"}


@dataclass
class Rule:
    label: str | None
    min: float | None
    max: float | None
    best: float | None
    score: str
    column: int

    @classmethod
    def of(cls, model: Any, name: str, is_needed: bool, label: Any, **cut: Any) -> "Rule":
        if model.task not in _SCORES:
            kinds = "classifier, regressor, language model or autoencoder"
            raise OptionError(f"{name} gives a text no score. Filter with a {kinds}.")
        column = 0
        if model.task == "classifier":
            labels, label = list(map(str, model.classes_)), label if label is None else str(label)
            if label is not None and label not in labels:
                label = label.removeprefix(PREFIX)
            if label not in labels:
                problem = "Say which label to score" if label is None else f"There is no label {label!r}"
                listed = ", ".join(labels[:20]) + ", …" * (len(labels) > 20)
                raise OptionError(f"{problem}: give --label one of {name}'s, which are {listed}.")
            if any(not 0 <= (cut[limit] or 0) <= 1 for limit in ("min", "max")):
                raise OptionError("--min and --max are probabilities here, from 0 to 1. For a percentage, give --best.")
            column = labels.index(label)
            cut["min"] = 0.5 if set(cut.values()) == {None} else cut["min"]
        elif label is not None:
            raise OptionError(f"--label is for classifiers, and {name} is a {model.title}. Leave it out.")
        if is_needed and set(cut.values()) == {None}:
            raise OptionError(f"Give {name} a cut-off: --max, --min or --best. --sample 10000 shows its scores.")
        if None not in (cut["min"], cut["max"]) and cut["min"] > cut["max"]:
            raise OptionError("--min is above --max, so no row could be kept.")
        return cls(label, **cut, score=_SCORES[model.task], column=column)

    @property
    def direction(self) -> int:
        """1 if higher is better."""
        return 1 if self.score in ("probability", "value") else -1

    def scores(self, model: Any, texts: Texts, counts: Counter[str], key: str = "") -> np.ndarray:
        if not len(texts):
            return np.zeros(0)
        if model.task == "classifier":
            return model.predict_proba(texts)[:, self.column].astype(np.float64)
        if model.task != "lm":
            return model.predict(texts).astype(np.float64)
        sums = model._sums(Lines(texts))
        counts[f"{key}words"] += int(sums[:, TOKENS].sum()) - len(texts)
        counts[f"{key}unknown"] += int(sums[:, UNKNOWNS].sum())
        return model._line_perplexities(sums)

    def allows(self, scores: np.ndarray) -> np.ndarray:
        """Which scores are within `min` and `max`."""
        return (scores >= (-np.inf if self.min is None else self.min)) & (
            scores <= (np.inf if self.max is None else self.max)
        )

    def described(self, name: str, counts: Counter[str], key: str) -> dict[str, Any]:
        facts = {"model": name, "score": self.score, "label": self.label, "min": self.min, "max": self.max}
        rate = counts[f"{key}unknown"] / max(counts[f"{key}words"], 1)
        return facts | {"best": self.best} | ({"unknown_word_rate": rate} if self.score == "perplexity" else {})
