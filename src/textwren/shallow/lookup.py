"""The gazetteer model: the longest names that its lists have."""

from typing import Any

import numpy as np

from textwren.text.gazetteer import Gazetteer
from textwren.text.schemes import Scheme, Spans
from textwren.training.learner import Learner
from textwren.training.splits import Fold
from textwren.training.tagging import Marked, SpanFinder


class LookupTagger(SpanFinder):
    def __init__(self, gazetteer: Gazetteer, ignore_case: bool) -> None:
        self.gazetteer, self.ignore_case, self.scheme = gazetteer, ignore_case, Scheme("entities", gazetteer.labels)

    def find(self, marked: Marked, with_chances: bool) -> Spans:
        return Spans(*self.gazetteer.matches(marked.sentences, self.ignore_case))

    def facts(self) -> dict[str, Any]:
        return {"names": len(self.gazetteer)}

    def state(self) -> dict[str, Any]:
        return {"kind": "gazetteer", "gazetteer": self.gazetteer.state(), "ignore_case": self.ignore_case}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LookupTagger":
        return cls(Gazetteer.from_state(state["gazetteer"]), bool(state["ignore_case"]))


class LookupLearner(Learner):
    """Annotated data is not needed. If there is some, its entities join the lists."""

    @property
    def needs_held_out(self) -> bool:  # type: ignore[override]
        return self.problem.training_rows > 0

    def _fit(self, rows: np.ndarray) -> LookupTagger:
        sentences, gold = self.problem.inputs.sentences, self.problem.targets
        lists = {label: list(self.settings["gazetteer"].get(label, ())) for label in gold.scheme.labels}
        words = np.array(list(sentences.words), object)[sentences.numbers]
        for start, end, label in zip(*gold.within(sentences.positions(rows))[:3], strict=True):
            lists[gold.scheme.labels[label]].append(" ".join(words[start:end]))
        return LookupTagger(Gazetteer.of(lists), bool(self.settings["ignore_case"]))

    def validate(self, folds: list[Fold]) -> list[Any]:
        return [self._fit(fold.train).find(self.problem.inputs.take(fold.held)[0], False)._asdict() for fold in folds]

    def finish(self) -> LookupTagger:
        return self._fit(np.arange(self.problem.training_rows))
