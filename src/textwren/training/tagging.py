"""The contract between the tagger and its learners."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from textwren.data import offsets_of, ranges
from textwren.structure.chain import Chain
from textwren.text.schemes import Scheme, Spans
from textwren.text.words import Sentences
from textwren.training.learner import Saved
from textwren.training.span_scores import tagger_scores


class Marked(NamedTuple):
    """Sentences, and for each word a gazetteer's mark for each of its lists."""

    sentences: Sentences
    marks: np.ndarray

    def take(self, rows: np.ndarray) -> tuple["Marked", np.ndarray]:
        """Some of the sentences, and where their words were."""
        places, (_, numbers, words) = self.sentences.positions(rows), self.sentences
        return Marked(
            Sentences(offsets_of(self.sentences.lengths(rows)), numbers[places], words), self.marks[places]
        ), places


class Gold(NamedTuple):
    scheme: Scheme
    spans: Spans
    missing: np.ndarray
    """The words that have no tag."""
    documents: np.ndarray
    """A number for each sentence, the same for those that are held out together."""

    def within(self, places: np.ndarray) -> Spans:
        """The spans of some sentences, given the places of their words."""
        firsts, stops = self.spans.starts.searchsorted(places), self.spans.starts.searchsorted(places, "right")
        return self.spans.take(ranges(firsts, stops - firsts))

    def said(self, marked: Marked, outputs: Any, rows: np.ndarray) -> Spans:
        """A learner's outputs for some sentences are the fields of their spans, or scores and transitions."""
        part, places = marked.take(rows)
        if "scores" not in outputs:
            return Spans(**outputs).moved(places)
        chain = Chain(outputs["transitions"] + self.scheme.constraints())
        return decode(chain, self.scheme, outputs["scores"], part.sentences.offsets, False).moved(places)

    def scores(self, marked: Marked, outputs: list[Any], rows: list[np.ndarray]) -> dict[str, Any]:
        """For one or more folds."""
        said = Spans.join([self.said(marked, *each) for each in zip(outputs, rows, strict=True)])
        true = self.within(marked.sentences.positions(np.concatenate(rows)))
        names = range(max(len(self.scheme.labels), 1 + true.labels.max(initial=0)))
        return tagger_scores(names, self.scheme.is_plain, true, said, self.missing)


class TagScorer(Saved):
    """Gives a row for each word, with a score for each tag."""

    transitions: np.ndarray
    lists: int
    """How many of a gazetteer's lists it reads."""

    @abstractmethod
    def scores(self, marked: Marked) -> np.ndarray: ...


class SpanFinder(Saved):
    """A trained tagger."""

    scheme: Scheme
    lists = 0

    @abstractmethod
    def find(self, marked: Marked, with_chances: bool) -> Spans:
        """In order. There is at least one word."""


def decode(chain: Chain, scheme: Scheme, scores: np.ndarray, offsets: np.ndarray, with_chances: bool) -> Spans:
    path = chain.best_paths(scores, offsets)
    spans = scheme.spans(path)
    return spans._replace(chances=chain.chances(scores, offsets, path, *spans[:2])) if with_chances else spans
