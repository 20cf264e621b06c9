"""The sections of a report on one model."""

from typing import Any

from textwren.report import charts
from textwren.report.cases import cases_card
from textwren.report.confusion import commonest_confusions, confusion_matrix
from textwren.report.curves import learning_card
from textwren.report.markup import bar, beside, card, figure, folded, quiet, table, text
from textwren.report.wording import cautions, title
from textwren.tasks.comparison import Outcome
from textwren.tasks.findings import Findings

_MOST_ROWS, _OPEN_ROWS = 300, 10


def figures_card(scores: dict[str, Any], headline: str) -> str:
    """Scores stand large, the headline first, and counts in a line below."""
    large = "".join(
        f"<div><h3>{title(name)}</h3><p>{figure(value)}</p></div>"
        for name, value in ({headline: None} | scores).items()
        if isinstance(value, float)
    )
    counts = " · ".join(f"{title(name)} {value:,}" for name, value in scores.items() if isinstance(value, int))
    notes = "".join(f'<p class="note">{text(note, 800)}</p>' for note in cautions(scores))
    return f'<section class="card"><div class="figures">{large}</div>{quiet(counts)}{notes}</section>\n'


def _table_card(heading: str, listed: list[dict[str, Any]], key: str, size: str) -> str:
    """Rows whose first field is a name, the lowest `key` first. Of too many, those of the greatest `size` are kept."""
    kept = sorted(sorted(listed, key=lambda row: -row[size])[:_MOST_ROWS], key=lambda row: (not row[size], row[key]))
    header = [*map(title, listed[0]), ""]
    rows = [[text(name), *map(figure, values), bar(row[key])] for row in kept for name, *values in [row.values()]]
    cut = len(rows) if len(rows) <= 2 * _OPEN_ROWS else _OPEN_ROWS
    more = folded(f"{len(rows) - cut} more", table(header, rows[cut:], "scores")) if rows[cut:] else ""
    part = f"Only the {len(kept)} commonest are listed, of {len(listed):,}." * (len(kept) < len(listed))
    return card(f"{heading}, weakest first", table(header, rows[:cut], "scores"), more, quiet(part))


def _chart_cards(findings: Findings) -> list[str]:
    cards = []
    if findings.reliability is not None and len(findings.reliability):
        note = "Dots on the dashed line mean what they say; below it, the model is too sure. Larger dots hold more."
        cards.append(card("Calibration", charts.reliability_chart(findings.reliability), quiet(note)))
    if (scatter := findings.scatter) and len(scatter.points):
        across, up = map(title, scatter.names)
        part = f"{len(scatter.points):,} of {scatter.total:,} are shown, chosen at random."
        part *= len(scatter.points) < scatter.total
        cards.append(card(f"{up} against {across}", charts.scatter_chart(scatter), quiet(part)))
    if (spread := findings.spread) and spread.counts.any():
        part = f"{spread.left_out:,} that are infinite aren't shown." * bool(spread.left_out)
        cards.append(card(f"Spread of {title(spread.name)}", charts.histogram(spread), quiet(part)))
    return cards


def model_sections(outcome: Outcome, findings: Findings) -> str:
    scores, halves = outcome.scores, _chart_cards(findings)
    wide: list[str] = []
    if findings.confusion:
        matrix, is_small = confusion_matrix(findings.confusion)
        if matrix:
            (halves if is_small else wide).insert(0, card("Confusion matrix", matrix))
        if not is_small and (pairs := commonest_confusions(findings.confusion)):
            halves.insert(0, card("Commonest confusions", pairs))
    tables = [
        _table_card(title(name), scores[name], key, size)
        for name, key, size in (("labels", "f1", "support"), ("sections", "accuracy", "scored"))
        if scores.get(name)
    ]
    curves = learning_card(outcome.entry.model)
    if len(halves) % 2 and curves.count("<svg") == 1:  # a lone chart fills the place beside another
        halves, curves = [*halves, curves], ""
    return "".join([beside(*halves), *tables, *wide, cases_card(findings), curves])
