"""Findings and bases of comparison for taggers and parsers."""

from typing import Any

import numpy as np

from textwren.tasks.assessment import Assessment
from textwren.tasks.findings import MOST_CASES, Basis, Case, Confusion, Findings, Passage, Spread, worst
from textwren.text.schemes import Spans
from textwren.training import bootstrap
from textwren.training.metrics import reliability
from textwren.training.span_scores import partners
from textwren.training.tree_scores import scored_parts, scored_words
from textwren.trees import DependencyTree

_CONTEXT_WORDS, _CONTEXT_CHARACTERS = 10, 60
_MOST_TREES, _MOST_DRAWN_WORDS, _MOST_DRAWN_PARTS = 8, 16, 64
_MOST_DIFFERENCES = 8
_EDGES = "A span with the wrong edges counts twice: as one that was missed, and as one that isn't there."


def _matched(true: Spans, said: Spans) -> tuple[np.ndarray, np.ndarray]:
    """For each span that was said, the label of the true one with its edges, or -1; and the true spans left over."""
    found = partners(true, said)
    return np.append(true.labels, -1)[found], np.delete(np.arange(len(true.starts)), found[found >= 0])


def _confusion(names: list[Any], true: Spans, said: Spans, note: str) -> Confusion:
    wanted, missed = _matched(true, said)
    given = np.append(said.labels, np.full(len(missed), -1))
    return Confusion.of(names, np.append(wanted, true.labels[missed]), given, note)


def _span_case(run: Assessment, figures: dict[str, Any], **sides: tuple[int, int, int]) -> Case:
    """Each side is a start, an end and a label's number or -1. Both are shown in the same context."""
    start, end = min(each[0] for each in sides.values()), max(each[1] for each in sides.values())
    number = int(run.offsets.searchsorted(start, "right")) - 1
    item, base = run.inputs[number], run.offsets[number]
    reach, space = (_CONTEXT_CHARACTERS, "") if isinstance(item, str) else (_CONTEXT_WORDS, " ")
    first, last = max(start - base - reach, 0), end - base + reach
    parts = {}
    for name, (start, end, label) in sides.items():
        before = space.join([*["…"] * int(first > 0), *item[first : start - base], ""])
        after = space.join(["", *item[end - base : last], *["…"] * int(last < len(item))])
        span = space.join(item[start - base : end - base])
        parts[name] = Passage(before, span, after, None if label < 0 else run.names[label])
    return Case(run.data.records[number].place, figures, parts)


def _closest(spans: Spans, start: int, end: int) -> tuple[int, int, int]:
    """The span that shares the most with this one or, if none touches it, the same place with no label."""
    shared = np.minimum(spans.ends, end) - np.maximum(spans.starts, start)
    if not (shared > 0).any():
        return start, end, -1
    best = (shared / (np.maximum(spans.ends, end) - np.minimum(spans.starts, start))).argmax()
    return spans.starts[best], spans.ends[best], spans.labels[best]


def tagger_findings(model: Any, run: Assessment) -> Findings:
    true, said = run.true, run.said
    is_right = _matched(true, said)[0] == said.labels
    wrong, unfound = said.take(~is_right), true.take(_matched(said, true)[0] != true.labels)
    # Entities that no mistaken span touches were missed outright, and have no probability to be ranked by.
    reached = np.append(0, np.maximum.accumulate(wrong.ends))[wrong.starts.searchsorted(unfound.ends)]
    missed = np.stack(unfound[:3], axis=1)[reached <= unfound.starts]
    cases = []
    for row in worst(wrong.chances, most=MOST_CASES - min(len(missed), MOST_CASES // 4)):
        span = wrong.starts[row], wrong.ends[row], wrong.labels[row]
        figures = {"probability": float(wrong.chances[row])}
        cases.append(_span_case(run, figures, true=_closest(unfound, *span[:2]), predicted=span))
    for start, end, label in missed[: MOST_CASES - len(cases)].tolist():
        cases.append(_span_case(run, {}, true=(start, end, label), predicted=(start, end, -1)))
    return Findings(
        model.headline,
        "Most confident mistakes",
        cases,
        len(wrong.starts) + len(missed),
        "The list ends with the first entities that were missed outright." * bool(len(missed)),
        _confusion(run.names, true, said, "" if model.kind_ == "tags" else _EDGES),
        reliability(said.chances, is_right),
    )


def tagger_basis(model: Any, run: Assessment) -> Basis:
    true, said = run.true, run.said
    hits, found, wanted = (
        np.bincount(run.offsets.searchsorted(starts, "right") - 1, minlength=len(run.data))
        for starts in (said.starts[_matched(true, said)[0] == said.labels], said.starts, true.starts)
    )
    # Each model numbers the labels in its own way.
    labels = np.array(list(map(str, run.names)), object)[true.labels]
    tally = bootstrap.mean(hits, wanted) if model.kind_ == "tags" else bootstrap.f1(hits, found, wanted)
    return Basis.of(run.data.unit, [true.starts, true.ends, sorted(labels)], **{model.headline: tally})


def _tree_parts(run: Assessment) -> tuple[list[Any], np.ndarray]:
    """Each sentence's true and predicted parts, and a row with its counts of right, predicted and true ones."""
    parts = [
        (scored_parts(true, true), scored_parts(said, true)) for true, said in zip(run.data, run.said, strict=True)
    ]
    return parts, np.array([((true & said).total(), said.total(), true.total()) for true, said in parts])


def _differences(gold: Any, true: Any, said: Any) -> list[str]:
    if isinstance(gold, DependencyTree):
        heads = ["", *(f" of {word}" for word in gold.words)]
        found = [
            f"{gold.words[at]}: {label}{heads[head]}, not {gold.labels[at]}{heads[gold.heads[at]]}"
            for at, head, label in said - true
        ]
    else:
        words = scored_words(gold)
        found = [
            f"{kind} {label}: {words[start]}" + f" … {words[end - 1]}" * (end - start > 1)
            for kind, parts in (("missed", true - said), ("extra", said - true))
            for start, end, label in parts
        ]
    return found[:_MOST_DIFFERENCES]


def parser_findings(model: Any, run: Assessment) -> Findings:
    (parts, counts), is_arcs = _tree_parts(run), model.kind_ == DependencyTree.kind
    names = [each["label"] for each in run.scores["labels"]]
    numbers, lengths = {name: at for at, name in enumerate(names)}, np.array(list(map(len, run.inputs)))
    sides = []
    for side in zip(*parts, strict=True):
        spans = [
            (base + start, base + (start + 1 if is_arcs else end), numbers[label])
            for own, base in zip(side, lengths.cumsum() - lengths, strict=True)
            for start, end, label in own.elements()
        ]
        sides.append(Spans(*np.array(spans, np.int64).reshape(-1, 3).T))
    errors = counts[:, 1:].max(axis=1) - counts[:, 0]
    scores = bootstrap.f1(*counts.T).row_scores()
    scores[errors == 0] = 1
    is_small = (lengths <= _MOST_DRAWN_WORDS) & (counts.max(axis=1) <= _MOST_DRAWN_PARTS)
    cases = []
    for row in worst(errors + is_small * errors.max(), errors > 0, _MOST_TREES):
        trees = {"true": run.data[row], "predicted": run.said[row]} if is_small[row] else {}
        evidence = [(each, None) for each in _differences(run.data[row], *parts[row])]
        shown = {"text": " ".join(run.inputs[row])} | trees
        cases.append(Case(run.data.records[row].place, {model.headline: float(scores[row])}, shown, evidence))
    return Findings(
        model.headline,
        "Sentences with the most mistakes",
        cases,
        int((errors > 0).sum()),
        f"Those of up to {_MOST_DRAWN_WORDS} words come first, and only they are drawn. "
        f"The evidence lists up to {_MOST_DIFFERENCES} differences.",
        _confusion(names, sides[0], sides[1], "Labels alone, whatever the head." if is_arcs else _EDGES),
        spread=Spread.of(model.headline, scores),
    )


def parser_basis(model: Any, run: Assessment) -> Basis:
    """Each word has one arc, so their F1 is the LAS."""
    return Basis.of("sentences", [len(run.data)], **{model.headline: bootstrap.f1(*_tree_parts(run)[1].T)})
