"""Setting a tagger's data before its learner."""

from typing import Any

import numpy as np

from textwren.data import offsets_of
from textwren.errors import DataError, OptionError
from textwren.options.declare import settle
from textwren.options.tagging import TaggerOptions
from textwren.progress import Listener
from textwren.structure.nesting import layers
from textwren.tasks.gold import Labels, Worded, annotation_of, documents_of, in_words, learn_segmenter
from textwren.tasks.registry import resolve
from textwren.tasks.tagged import Tagged
from textwren.tasks.word_finder import WordFinder, check_lengths
from textwren.text.gazetteer import Gazetteer
from textwren.text.schemes import Scheme, Spans
from textwren.text.segmenter import Segmenter
from textwren.text.words import Sentences
from textwren.training.chain_tagger import ChainLearner
from textwren.training.learner import Learner, Problem
from textwren.training.members import Member
from textwren.training.tagging import Gold

_WIDEST_NESTED = 1000
_MANY_TAGS, _MOST_TAGS = 500, 4096
"""A word costs time in the square of the number of tags."""


def _kind(data: Tagged, worded: Worded, settings: dict[str, Any]) -> str:
    """Flat or nested entities, unless the chosen model can't represent the spans."""
    starts, ends, model = *worded.spans[:2], settings["model"]
    owners = np.repeat(worded.records, list(map(len, worded.sentences)))[starts]
    if not (inner := layers(starts, ends) > 0).any():
        return "entities"
    if model in ("linear", "gazetteer") or settings["head"] == "softmax":
        chosen = "--head softmax" if settings["head"] == "softmax" else f"the {model} model"
        raise data.refusal(
            owners[inner],
            f"spans nest or overlap, which {chosen} can't represent. Use the default model, or keep one of each pair.",
        )
    if (wide := ends - starts > _WIDEST_NESTED).any():
        raise data.refusal(owners[wide], f"a span is wider than a nested model's limit of {_WIDEST_NESTED:,} words.")
    return "nested entities"


def _check_size(scheme: Scheme, name: str, listener: Listener) -> None:
    what, first = "tags" if scheme.is_plain else "types of entity", ", ".join(map(str, scheme.labels[:3]))
    found = f"{name} has {len(scheme.labels):,} different {what} ({first:.80}, ...)"
    if scheme.size > _MOST_TAGS:
        most = _MOST_TAGS if scheme.is_plain else (_MOST_TAGS - 1) // 4
        raise DataError(f"{found}, and the limit is {most:,}. If that is the wrong column, see --tag-column.")
    if scheme.size > _MANY_TAGS and not scheme.is_nested:
        listener.notice(f"{found}, which makes training slow. If that is the wrong column, see --tag-column.")


def set_problem(parts: list[Tagged], settings: dict[str, Any], listener: Listener) -> tuple[Problem, WordFinder]:
    data, is_lookup, lists = parts[0], settings["model"] == "gazetteer", {}
    if settings["gazetteer"] is not None:
        from textwren.formats.name_lists import read_name_lists

        lists = read_name_lists(settings["gazetteer"], "utf-8", listener)
    labels = Labels([], bool(settings["names_only"]))
    settings["gazetteer"] = lists
    if is_lookup:
        settings["gazetteer"] = {}
        for number, names in zip(labels.of(lists), lists.values(), strict=True):
            settings["gazetteer"].setdefault(list(labels.numbers)[number], []).extend(names)
    nothing = np.zeros(0, np.int64)
    if data:
        annotation = annotation_of(data, labels)
        segmenter = learn_segmenter(data, annotation)
        worded = [in_words(data, annotation, segmenter)]
        kind = "tags" if annotation.is_plain else _kind(data, worded[0], settings)
        if is_lookup and annotation.is_plain:
            raise OptionError(f"The gazetteer model finds entities, and {data.name} has plain tags. Change --model.")
    else:
        segmenter, kind = Segmenter.learn(None, [], None, None), "entities"
        worded = [Worded([], nothing, Spans.join([]), nothing.astype(np.bool_))]
    if not labels.numbers:
        raise DataError(
            f"{data.name} has no tags or entities to learn from. If it has other columns, see --tag-column."
        )
    scheme = Scheme(kind, list(labels.numbers))
    if not is_lookup:
        _check_size(scheme, data.name, listener)
    worded += [in_words(dev, annotation_of(dev, labels, scheme.is_plain), segmenter) for dev in parts[1:]]
    if not all(each.sentences for each in worded[1:]):
        raise DataError("The dev set has no words.")

    sentences = Sentences.given([sentence for each in worded for sentence in each.sentences])
    check_lengths(sentences)
    firsts, rows = offsets_of([len(each.missing) for each in worded]), len(worded[0].sentences)
    spans = [each.spans.moved(np.arange(at, stop)) for each, at, stop in zip(worded, firsts, firsts[1:], strict=False)]
    finder = WordFinder.learn(segmenter, Gazetteer.of(lists) if lists and not is_lookup else None, sentences, rows)
    documents = np.append(documents_of(data, worded[0].records), np.arange(len(sentences.offsets) - 1 - rows))
    gold = Gold(scheme, Spans.join(spans), np.concatenate([each.missing for each in worded]), documents)
    marked, headline = finder.marked(sentences), "accuracy" if scheme.is_plain else "f1"
    problem = Problem(
        marked, gold, rows, settings, lambda outputs, held: gold.scores(marked, [outputs], [held])[headline], listener
    )
    problem.shown = headline.replace("f1", "F1"), float
    return problem, finder


def learner_for(problem: Problem) -> Learner:
    settings, linear = problem.settings, "shallow.crf.FeatureLearner"
    if settings["model"] == "gazetteer":
        return resolve("shallow.lookup.LookupLearner")(problem)
    if problem.targets.scheme.is_nested:
        return resolve("neural.nested.NestedLearner")(problem)
    first = resolve(linear if settings["model"] == "linear" else "neural.tagging.TagLearner")
    if not settings["features"]:
        return ChainLearner(problem, [Member(first, {}, 1)])
    defaults = settle(TaggerOptions(model="linear"))
    own = {name: defaults[name] for name in ("epochs", "patience", "stop_loss", "learning_rate", "dropout")}
    return ChainLearner(problem, [Member(first, {}, 0.85), Member(resolve(linear), own, 0.15)])
