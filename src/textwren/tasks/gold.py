"""From annotated records to numbered words and spans."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, offsets_of
from textwren.errors import DataError
from textwren.tasks.tagged import Tagged
from textwren.text.schemes import MISSING, OUTSIDE, UNTYPED, Spans, marks_spans, read_spans, stray_tags
from textwren.text.segmenter import Segmenter
from textwren.text.words import Sentences


class Labels:
    """Numbers labels as they come. With `untyped`, all are one."""

    def __init__(self, known: list[Any], untyped: bool) -> None:
        self.numbers, self.untyped = {label: number for number, label in enumerate(known)}, untyped

    def of(self, labels: Any) -> np.ndarray:
        found = [self.numbers.setdefault(UNTYPED if self.untyped else each, len(self.numbers)) for each in labels]
        return np.array(found, np.int64)


class Annotation(NamedTuple):
    """Spans over all the records end to end: record `i` has the places, words or characters, from `offsets[i]`."""

    offsets: np.ndarray
    spans: Spans
    missing: np.ndarray
    is_plain: bool

    def owners(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, places, "right") - 1


def _are_foreign(tags: list[Any], labels: Labels, is_plain: bool) -> bool:
    """A few sentences may only seem to have the other kind of tags, so the model's own labels have a say."""
    if any(tag in labels.numbers for tag in tags):
        return False
    return is_plain or (OUTSIDE not in tags and bool(stray_tags(["B-x", *tags])))


def annotation_of(data: Tagged, labels: Labels, is_plain: bool | None = None) -> Annotation:
    """Whatever the tag scheme. Unless `is_plain` is given, the tags show whether they mark spans."""
    records = data.records
    offsets = offsets_of([len(record.text or "" if record.words is None else record.words) for record in records])
    tags: dict[Any, int] = {None: MISSING}
    layers = np.full((max(len(record.tags or ()) for record in records), offsets[-1]), MISSING, np.int32)
    marks, is_tagged = [], np.zeros(offsets[-1], np.bool_)
    for record, start, stop in zip(records, offsets.tolist(), offsets[1:].tolist(), strict=False):
        marks += [(start + first, start + end, label) for first, end, label in record.spans or ()]
        for layer, own in zip(layers, record.tags or (), strict=False):
            layer[start:stop], is_tagged[start:stop] = [tags.setdefault(tag, len(tags) - 1) for tag in own], True
    names, missing = list(tags)[1:], is_tagged & (layers == MISSING).all(axis=0)
    found_plain = bool(names) and not marks and not marks_spans(names, np.bincount(layers[layers != MISSING]))
    if is_plain is None:
        is_plain = found_plain
    elif is_plain and not names and not marks:
        raise DataError(f"{data.name} has no tags to score. If it has other columns, see --tag-column.")
    elif is_plain != found_plain and (marks or _are_foreign(names, labels, is_plain)):
        kinds = ["entities", "plain tags"]
        raise DataError(f"{data.name} has {kinds[found_plain]}, and the model has {kinds[is_plain]}. See --tag-column.")
    starts, ends, given = zip(*marks, strict=True) if marks else ((), (), ())
    parts = [Spans(np.array(starts, np.int64), np.array(ends, np.int64), labels.of(given))]
    annotation = Annotation(offsets, parts[0], missing, is_plain)
    if is_plain and (len(layers) > 1 or labels.untyped):
        raise DataError(f"{data.name} has plain tags. Several columns of tags, and --names-only, are for entities.")
    if is_plain and not is_tagged.all():
        raise data.refusal(annotation.owners(np.flatnonzero(~is_tagged)), "there are no tags. Give one for each word.")
    if stray := not is_plain and stray_tags(names):
        raise data.refusal(
            annotation.owners((layers == tags[stray[0]]).nonzero()[1]),
            f"the tag {stray[0]!r} is neither O nor has a prefix such as B- or I-, as the others do. Correct it.",
        )
    for layer in layers:
        places = np.flatnonzero(layer != MISSING)
        spans, types = (
            (Spans(places, places + 1, layer[places]), names) if is_plain else read_spans(names, layer, offsets)
        )
        parts.append(spans._replace(labels=labels.of(types)[spans.labels]))
    return annotation._replace(spans=Spans.join(parts).in_order())


def _raw(data: Tagged, annotation: Annotation) -> tuple[np.ndarray, Texts, np.ndarray]:
    """The records that are raw text, their texts, and rows of text number, start and end for their spans."""
    is_raw = np.array([record.words is None for record in data.records])
    owners, (starts, ends, *_) = annotation.owners(annotation.spans.starts), annotation.spans
    spans = np.stack([is_raw.cumsum()[owners] - 1, *np.subtract([starts, ends], annotation.offsets[owners])], axis=1)
    texts = Texts.pack([record.text for record in data.records if record.words is None])
    return np.flatnonzero(is_raw), texts, spans[is_raw[owners]]


def learn_segmenter(data: Tagged, annotation: Annotation | None = None) -> Segmenter:
    """The annotation is needed only where records are raw text."""
    given = [record for record in data.records if record.words]
    multiwords = [(form, (each.words or [])[start:end]) for each in given for start, end, form in each.multiwords]
    raw: Any = _raw(data, annotation)[1:] if annotation else ((), None)
    sentences = Sentences.given([each.words or [] for each in given]) if given else None
    return Segmenter.learn(sentences, multiwords, *(raw if len(raw[0]) else (None, None)))


def documents_of(data: Tagged, records: np.ndarray) -> np.ndarray:
    """A raw text is a document, and so are its copies. Where none are marked, runs of sentences stand for them."""
    keys = [
        record.text if record.document is None and record.words is None else record.document for record in data.records
    ]
    numbers: dict[Any, int] = {}
    found = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)[records]
    return found if len(np.unique(found)) > 1 else np.arange(len(records)) // np.clip(len(records) // 100, 1, 50)


class Worded(NamedTuple):
    """Sentences, each with the number of its record, and spans over their words."""

    sentences: list[list[str]]
    records: np.ndarray
    spans: Spans
    missing: np.ndarray


def in_words(data: Tagged, annotation: Annotation, segmenter: Segmenter) -> Worded:
    """Split the records that are raw text, cutting no span."""
    numbers, texts, spans = _raw(data, annotation)
    (offsets, found, words), firsts, starts, ends = segmenter.split(texts, spans)
    spelled = np.array(list(words), object)[found]
    sentences = [[record.words] if record.words else [] for record in data.records]
    edges = [np.arange(len(record.words or ())) + np.array([[0], [1]]) for record in data.records]
    for text, number in enumerate(numbers.tolist()):
        bounds = offsets[firsts[text] : firsts[text + 1] + 1]
        sentences[number] = [each.tolist() for each in np.split(spelled[: bounds[-1]], bounds[:-1])[1:]]
        edges[number] = np.stack([starts[bounds[0] : bounds[-1]], ends[bounds[0] : bounds[-1]]])
    starts, ends = np.concatenate([each + at for each, at in zip(edges, annotation.offsets, strict=False)], axis=1)
    gold = annotation.spans
    return Worded(
        list(chain.from_iterable(sentences)),
        np.repeat(np.arange(len(sentences)), list(map(len, sentences))),
        Spans(np.searchsorted(ends, gold.starts, "right"), np.searchsorted(starts, gold.ends), gold.labels).in_order(),
        annotation.missing[starts],
    )
