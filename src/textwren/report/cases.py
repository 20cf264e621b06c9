"""The test items that went worst, with their evidence."""

import dataclasses
import re
import zlib
from difflib import SequenceMatcher
from itertools import starmap
from typing import Any

from textwren.data import SEPARATOR
from textwren.report.markup import card, clipped, figure, folded, quiet, text
from textwren.report.trees import tree_svg
from textwren.report.wording import title
from textwren.tasks.findings import Case, Findings, Passage
from textwren.trees import ConstituencyTree, Tree

_TEXT_LENGTH, _MOST_LABELS, _WORD_LENGTH, _OPEN_CASES, _OPEN_TREES = 700, 12, 30, 8, 2


def _passage(passage: Passage) -> str:
    span = f"<u>{text(passage.span, 200)}</u>"
    if passage.label is not None:
        hue = zlib.crc32(str(passage.label).encode(errors="replace")) % 360
        span = f'<mark style="--hue:{hue}" data-label="{text(passage.label)}">{text(passage.span, 200)}</mark>'
    return text(passage.before, 200) + span + text(passage.after, 200)


def _tree(tree: Any) -> str:
    def short(values: Any) -> Any:
        return values and [each and clipped(each, _WORD_LENGTH) for each in values]

    if isinstance(tree, ConstituencyTree):
        own: Any = {"constituents": [(*each[:2], clipped(each[2], _WORD_LENGTH)) for each in tree.constituents]}
    else:
        own = {"labels": short(tree.labels)}
    return tree_svg(dataclasses.replace(tree, words=short(tree.words), tags=short(tree.tags), **own))


def _part(value: Any) -> str:
    if isinstance(value, Passage):
        return _passage(value)
    if isinstance(value, Tree):
        return _tree(value)
    if isinstance(value, list):
        labels = "".join(f'<b class="chip">{text(label)}</b>' for label in value[:_MOST_LABELS])
        more = f"and {len(value) - _MOST_LABELS:,} more" * (len(value) > _MOST_LABELS)
        return labels + more or '<span class="quiet">no label</span>'
    if not isinstance(value, str):
        return f'<b class="chip">{figure(value)}</b>'
    return _text(value)


def _text(value: str, other: str | None = None) -> str:
    """Given another text, the words that it lacks are shaded."""
    start = value[:_TEXT_LENGTH].replace(SEPARATOR, "\n")
    pieces = re.split(r"(\S+)", start)
    shown = [text(piece, _TEXT_LENGTH) for piece in pieces]
    if other is not None:
        for change, first, stop, _, _ in SequenceMatcher(
            None, pieces[1::2], other[:_TEXT_LENGTH].split(), False
        ).get_opcodes():
            if change != "equal" and first < stop:
                shown[2 * first + 1] = f"<em>{shown[2 * first + 1]}"
                shown[2 * stop - 1] += "</em>"
    rest = f'<span class="quiet">… and {len(value) - len(start):,} more characters</span>' * (len(value) > len(start))
    return "".join(shown) + rest if value.strip() else '<span class="quiet">empty</span>'


def _evidence(piece: str, weight: float | None) -> str:
    shown = "" if weight is None else f' <small class="{"c0" if weight > 0 else "c1"}">{weight:+.3g}</small>'
    return f'<span class="chip"><bdi>{text(piece)}</bdi>{shown}</span>'


def _case(case: Case) -> str:
    figures = [title(name) + ("" if value is True else f" {figure(value)}") for name, value in case.figures.items()]
    parts = {name: _part(value) for name, value in case.parts.items()}
    if isinstance(true := case.parts.get("true"), str):
        parts |= {"true": _text(true, said := case.parts["predicted"]), "predicted": _text(said, true)}
    head = f'<p dir="auto">{parts.pop("text")}</p>' if "text" in parts else ""
    head += f'<span class="quiet">{" · ".join([*figures, text(case.place)])}</span>'
    parts |= {"evidence": "".join(starmap(_evidence, case.evidence))} if case.evidence else {}
    rows = "".join(
        f'<div><dt>{name}</dt><dd class="{name}" dir="auto">{each}</dd></div>' for name, each in parts.items()
    )
    kind = "brief" * isinstance(true, list | float)
    return f'<article><div class="line">{head}</div><dl class="{kind}">{rows}</dl></article>\n'


def cases_card(findings: Findings) -> str:
    cases = list(map(_case, findings.cases))
    if not cases:
        return card(findings.heading, "<p>There are none.</p>")
    shown = f"{len(cases)} of {findings.total:,} are shown." if len(cases) < findings.total else ""
    cut = _OPEN_TREES if "<svg" in cases[0] else _OPEN_CASES
    rest = cases[cut:]
    more = folded(f"{len(rest)} more", "".join(rest)) if rest else ""
    return card(findings.heading, quiet(shown, findings.note), *cases[:cut], more)
