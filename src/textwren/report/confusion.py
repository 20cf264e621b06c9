"""A confusion matrix that can be read with two labels or with eighty."""

import math
from typing import Any

import numpy as np
from rich.cells import cell_len

from textwren.report.markup import clipped, figure, quiet, table, text
from textwren.tasks.findings import Confusion, worst

MOST_LABELS, MOST_IN_HALF_WIDTH = 80, 8
_NAME_LENGTH, _NONE = 34, "(none)"


def _chosen(counts: Any) -> tuple[np.ndarray, int]:
    """The labels to show, in order, and how many were in use. Among many, those that get confused stand together."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    sizes = (counts.sum(axis=0) + counts.sum(axis=1))[:-1]
    errors, used = sizes - 2 * counts.diagonal()[:-1], np.flatnonzero(sizes)
    chosen = np.sort(used[np.argsort(-errors[used], kind="stable")[:MOST_LABELS]])
    if len(chosen) > MOST_IN_HALF_WIDTH:
        among = counts[chosen][:, chosen].toarray()
        nearness = (among + among.T) / (sizes[chosen] + sizes[chosen, None])
        chosen = chosen[leaves_list(linkage(1 - np.sqrt(nearness[np.triu_indices(len(chosen), 1)]), "average"))]
    has_none = counts[[-1]].sum() + counts[:, [-1]].sum() > 0
    return np.append(chosen, len(sizes)) if has_none else chosen, len(used)


def _short(count: int, room: int) -> str:
    """A count in at most `room` characters, or nothing."""
    forms = [str(count), f"{count / 1e3:.0f}k" * (count >= 1000), f"{count / 1e6:.0f}M" * (count >= 1e6)]
    return next((form for form in forms if 0 < len(form) <= room), "")


def _name(confusion: Confusion, number: int) -> Any:
    return confusion.names[number] if number < len(confusion.names) else _NONE


def commonest_confusions(confusion: Confusion) -> str:
    cells = confusion.counts.tocoo()
    rows = [
        [text(_name(confusion, cells.row[at])), text(_name(confusion, cells.col[at])), figure(int(cells.data[at]))]
        for at in worst(cells.data, (cells.row != cells.col) & (cells.data > 0), 10)
    ]
    return table(["true", "predicted", "count"], rows, "pairs") if rows else ""


def confusion_matrix(confusion: Confusion) -> tuple[str, bool]:
    """The picture with its caption, and whether it fits half the page's width."""
    chosen, used = _chosen(confusion.counts)
    if not len(chosen):
        return "", True
    counts, totals = confusion.counts[chosen][:, chosen].toarray(), confusion.counts.sum(axis=1)[chosen]
    names = [_name(confusion, at) for at in chosen]
    size, is_small = len(names), len(names) <= MOST_IN_HALF_WIDTH
    cell = min(112, 300 // size) if is_small else max(min(40, 760 // size), 12)
    font = 13 if cell >= 30 else 11 if cell >= 16 else 10
    reach = 0.58 * font * max(cell_len(clipped(name, _NAME_LENGTH)) for name in names)
    is_level = reach < cell
    left, top, side = reach + 30, 28 + (font if is_level else reach), size * cell
    digits = min(max(cell * 0.4, 8), 16)
    shapes = [f'<rect class="grid" width="{side}" height="{side}"/>']
    for at, name in enumerate(names):
        middle, shown = (at + 0.5) * cell, text(name, _NAME_LENGTH)
        if at % 2 and not is_small:  # stripes lead the eye from a cell to its labels
            shapes.append(
                f'<path class="stripe" d="M0 {at * cell}h{side}v{cell}H0zM{at * cell} 0h{cell}v{side}h-{cell}z"/>'
            )
        turned = f'transform="translate({middle} -6) rotate(-90)" text-anchor="start"'
        shapes.append(f'<text x="-6" y="{middle}" text-anchor="end">{shown}</text>')
        shapes.append(f"<text {f'x={middle} y=-12' if is_level else turned}>{shown}</text>")
    for row, column in zip(*counts.nonzero(), strict=True):
        count, x, y = int(counts[row, column]), column * cell, row * cell
        share = min(count / totals[row], 1)
        shade, kind = 0.1 + 0.5 * (share if row == column else math.sqrt(share)), "for" if row == column else "against"
        tip = f"{text(names[row], 24)} → {text(names[column], 24)}: {count:,}"
        shapes.append(
            f'<rect class="{kind}" x="{x}" y="{y}" width="{cell - 1}" height="{cell - 1}" opacity="{shade:.2f}">'
            f'<title>{tip}</title></rect><text class="count" x="{x + cell / 2 - 0.5}" y="{y + cell / 2}">'
            f"{_short(count, int(cell / (0.56 * digits)))}</text>"
        )
    shapes.append(f'<text class="side" x="{side / 2}" y="{8 - top:.0f}">predicted</text>')
    shapes.append(f'<text class="side" transform="translate({8 - left:.0f} {side / 2}) rotate(-90)">true</text>')
    width, height = left + side + 2, top + side + 2
    picture = (
        f'<svg class="matrix" role="img" aria-label="confusion matrix" font-size="{font}" width="{width:.0f}" '
        f'style="--digits:{digits:.0f}px" viewBox="{-left:.0f} {-top:.0f} {width:.0f} {height:.0f}">'
        f"{''.join(shapes)}</svg>"
    )
    caption = quiet(
        f"Only the {MOST_LABELS} labels with the most mistakes are shown, of {used:,}." * (used > MOST_LABELS),
        "A cell is shaded by its share of its row.",
        "Labels that get confused stand together." * (min(used, MOST_LABELS) > MOST_IN_HALF_WIDTH),
        confusion.note,
    )
    return f'<div class="wide">{picture}</div>{caption}', is_small and width < 480
