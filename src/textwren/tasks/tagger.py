"""`Tagger`: a tag for each word, or the entities of a text."""

import os
from typing import Any, NamedTuple, Self

import numpy as np

from textwren.data import cuts, ranges
from textwren.errors import DataError, OptionError
from textwren.options.tagging import TaggerOptions
from textwren.progress import Listener
from textwren.structure.nesting import layers
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.inputs import dev_pair
from textwren.tasks.sentence_model import RUN_WORDS, SentenceModel, pieces, spelled
from textwren.tasks.word_finder import WordFinder, is_raw
from textwren.text.schemes import Spans
from textwren.text.segmenter import Segmented
from textwren.training.learner import Learner, Problem
from textwren.training.span_scores import tagger_scores, touching
from textwren.training.tagging import SpanFinder


class Span(NamedTuple):
    """`text[start:end]` of a raw text, or `words[start:end]` of a list of words."""

    start: int
    end: int
    text: str
    label: Any
    probability: float


class Tagger(SentenceModel, TaggerOptions):
    """Its methods take a list whose items are raw texts or lists of words. A bare string gives that text's result."""

    task = title = "tagger"
    layout_: dict[str, Any]
    """Where the training file had its tags."""
    _scorer: SpanFinder

    def fit(
        self, sentences: Any = None, tags: Any = None, *, dev: Any = None, listener: Listener | None = None
    ) -> Self:
        """Learn from lists of words and lists of tags; from words or raw texts and lists of `(start, end, label)`; or
        from a `Path` or the result of `textwren.read_tagged`. `dev` is a pair, or one of the last two."""
        return course.fit(self, sentences, tags, None, dev, listener)

    @property
    def labels_(self) -> list[Any]:
        """The plain tags, or the types of entity."""
        self._check_fitted()
        return self._scorer.scheme.labels

    @property
    def kind_(self) -> str:
        """What it finds: "tags", "entities" or "nested entities"."""
        self._check_fitted()
        return self._scorer.scheme.kind

    @property
    def headline(self) -> str:
        return "accuracy" if self.kind_ == "tags" else "f1"

    def predict(self, sentences: Any) -> Any:
        """For a list of words, its tags: plain, or IOB2 of the outermost entities. For a raw text, its spans."""
        return self._map(lambda run: self._spans(run) if is_raw(run[0]) else self._tags(run), sentences)

    def spans(self, texts: Any) -> Any:
        """For each text, its entities in order, each with its marginal probability. A plain tag is a span too."""
        return self._map(self._spans, texts)

    def tagged_sentences(self, texts: Any) -> Any:
        """For each text, its sentences, each as its words and a list of tags for each layer, the outermost first."""
        return self._map(self._sentences, texts)

    def multiwords(self, texts: Any) -> Any:
        """For each text, the runs of its words that were written as one token, as `(start, end, token)`."""
        return self._map(lambda run: self._finder.multiwords(run), texts)

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """For each text, the fields that `textwren predict` writes. Takes `min_probability`."""
        given = self._predicting(options, "min_probability")

        def fields(run: list[Any]) -> list[dict[str, Any]]:
            found = self._find(run, True, given["min_probability"] or 0)
            spans = [
                {"spans": [span._replace(probability=round(span.probability, 6))._asdict() for span in each]}
                for each in self._spans(run, found)
            ]
            if is_raw(run[0]):
                return spans
            return [{"tags": tags} | each for tags, each in zip(self._tags(run, found), spans, strict=True)]

        return self._map(fields, [texts] if isinstance(texts, str) else texts)

    def evaluate(self, sentences: Any, tags: Any = None) -> dict[str, Any]:
        """Exact-span precision, recall and F1, or the accuracy of plain tags. Raw texts are scored end to end."""
        return self._assess(sentences, tags, with_chances=False).scores

    def _assess(self, sentences: Any, tags: Any = None, with_chances: bool = True) -> Assessment:
        from textwren.tasks.gold import Labels, annotation_of
        from textwren.tasks.tagged import as_tagged

        self._check_fitted()
        data, scheme = as_tagged(sentences, tags, Listener(), self.layout_), self._scorer.scheme
        if not data:
            raise DataError("There are no sentences to score.")
        labels = Labels(scheme.labels, bool(self._settings.get("names_only")))
        places, true, missing, _ = annotation_of(data, labels, scheme.is_plain)
        parts, unseen, done, words = [], np.zeros(len(missing), np.bool_), 0, 0
        items = [record.content for record in data.records]
        for split, spans in self._map(lambda run: [self._find(run, with_chances)], items):
            counts = np.diff(split.sentences.offsets[split.firsts])
            base, is_new = np.repeat(places[done : done + len(counts)], counts), self._finder.unseen(split.sentences)
            edges = (split.starts + base)[spans.starts], (split.ends + base)[spans.ends - 1]
            parts.append(Spans(*edges, spans.labels, spans.chances))
            unseen[ranges((split.starts + base)[is_new], (split.ends - split.starts)[is_new])] = True
            done, words = done + len(counts), words + len(base)
        names, said = list(labels.numbers), Spans.join(parts).in_order()
        scores = {data.unit: len(data), "words": words} | tagger_scores(names, scheme.is_plain, true, said, missing)
        for name, wanted in (("seen", False), ("unseen", True)):
            both = [each.take(touching(each, unseen) == wanted) for each in (true, said)]
            if len(both[0].starts):
                scores[f"{name}_{self.headline}"] = tagger_scores(names, scheme.is_plain, both[0], both[1], missing)[
                    self.headline
                ]
        scores |= {"unseen_labels": names[len(scheme.labels) :]} if names != scheme.labels else {}
        said = said.take(~touching(said, missing))
        return Assessment(scores, self.predict, items, data=data, names=names, offsets=places, true=true, said=said)

    def _find(self, run: list[Any], with_chances: bool, least: float = 0) -> tuple[Segmented, Spans]:
        split, parts = self._finder.split(run), []
        sentences = split.sentences
        if 0 < len(sentences.numbers) < 2 * RUN_WORDS:
            spans = self._scorer.find(self._finder.marked(sentences), with_chances)
        else:  # a long text is taken in pieces, so that its scores don't fill the memory
            for start, stop in cuts(sentences.offsets, RUN_WORDS):
                if len(places := np.arange(*sentences.offsets[[start, stop]])):
                    found = self._scorer.find(self._finder.marked(sentences.part(start, stop)), with_chances)
                    parts.append(found.moved(places))
            spans = Spans.join(parts)
        return split, spans.take(spans.chances >= least) if least else spans

    def _tags(self, run: list[Any], found: Any = None) -> list[list[Any]]:
        split, spans = found or self._find(run, False)
        spans = spans.take(layers(*spans[:2]) == 0) if self._scorer.scheme.is_nested else spans
        return pieces(self._scorer.scheme.written(spans, len(split.starts)), split.sentences.offsets)

    def _spans(self, run: list[Any], found: Any = None) -> list[list[Span]]:
        split, spans = found or self._find(run, True)
        labels, raw = self._scorer.scheme.labels, is_raw(run[0])
        bounds = spans.starts.searchsorted(split.sentences.offsets[split.firsts])
        columns = split.starts[spans.starts], split.ends[spans.ends - 1], spans.labels, spans.chances
        return [
            [Span(a, b, item[a:b] if raw else " ".join(item[a:b]), labels[label], p) for a, b, label, p in own]
            for item, own in zip(run, pieces(list(zip(*(each.tolist() for each in columns))), bounds))  # noqa: B905
        ]

    def _sentences(self, run: list[Any]) -> list[list[Any]]:
        (sentences, firsts, _, _), spans = self._find(run, False)
        depths = layers(*spans[:2])
        columns = [
            pieces(self._scorer.scheme.written(spans.take(depths == depth), len(sentences.numbers)), sentences.offsets)
            for depth in range(depths.max(initial=0) + 1)
        ]
        return pieces(list(zip(spelled(sentences), map(list, zip(*columns, strict=True)), strict=True)), firsts)

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        from textwren.tasks.tagged import read_tagged

        layout = self.layout_ if self._is_fitted() else training and training.layout
        return read_tagged(paths[0], remembered=layout, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        from textwren.tasks.tagged import Tagged, as_tagged

        needs_no_data = self.model == "gazetteer" and self.gazetteer is not None
        is_empty = texts is None and labels is None
        parts = [Tagged([]) if is_empty and needs_no_data else as_tagged(texts, labels, listener)]
        if dev is not None:
            pair = dev_pair(dev, "sentences, tags", Tagged | os.PathLike)
            parts.append(as_tagged(*pair, listener, parts[0].layout, "The dev set"))
        if not all(parts[needs_no_data:]):
            raise DataError("There are no sentences to learn from, or none in the dev set.")
        return parts

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        from textwren.tasks.tagger_problem import learner_for, set_problem

        self._check_against(parts, settings)
        problem, self._finder = set_problem(parts, settings, listener)
        if problem.targets.scheme.is_nested and (self.features or self.head):
            unused = "--features" if self.features else "--head"
            raise OptionError(f"{parts[0].name} has nested entities, whose model doesn't use {unused}. Leave it out.")
        self.layout_ = parts[0].layout
        return learner_for(problem)

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        scores = problem.targets.scores(problem.inputs, outputs, held) if outputs else {}
        return {name: scores[name] for name in ("accuracy", "precision", "recall", "f1") if name in scores}

    def _facts(self) -> dict[str, Any]:
        gazetteer = self._finder.gazetteer
        return {
            "finds": self.kind_,
            "labels": self.labels_,
            "gazetteer": None if gazetteer is None else gazetteer.labels,
        }

    def _learned(self) -> dict[str, Any]:
        return {"words": self._finder.state(), "layout": self.layout_}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._finder, self.layout_ = WordFinder.from_state(learned["words"]), dict(learned["layout"])
        lists = 0 if self._finder.gazetteer is None else len(self._finder.gazetteer.labels)
        if not isinstance(self._scorer, SpanFinder) or self._scorer.lists != lists:
            raise ValueError("it holds no tagger")
