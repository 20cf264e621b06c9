"""The sections of a report that set models side by side."""

from typing import Any

from textwren.report.charts import interval_chart
from textwren.report.markup import card, figure, quiet, table, text
from textwren.report.wording import comparison_notes, comparison_table, title

_MOST_LABELS = 15
_COLOURS = {"better": "for", "worse": "against"}


def comparison_card(comparison: dict[str, Any]) -> str:
    (header, rows), models = comparison_table(comparison), comparison["models"]
    reach = max(
        (abs(value) for each in models for value in [each["difference"], *(each["interval"] or ())] if value), default=0
    )
    cells = []
    for each, (name, score, difference, interval, verdict, *costs) in zip(models, rows, strict=True):
        colour = _COLOURS.get(verdict, "even")
        chart = interval_chart(each["difference"], each["interval"], reach, colour) if verdict else ""
        verdict = verdict or ("baseline" if each is models[0] else "not comparable")
        shown = f'<span class="{colour}">{verdict}</span>'
        cells.append([text(name), f"<b>{score}</b>", difference, interval, chart, shown, *costs])
    method = (
        f"Differences are from the first model, and {'higher' if comparison['higher_is_better'] else 'lower'} is "
        f"better. Intervals are from {comparison['resamples']:,} paired resamples of the {comparison['compared']:,} "
        f"{comparison['unit']}. They show the luck of the test data, and not that of training."
    )
    return card(
        "Comparison",
        table([*header[:4], "", *header[4:]], cells, "models"),
        *(f'<p class="note">{text(note, 800)}</p>' for note in comparison_notes(comparison)),
        quiet(method * bool(reach), "Speed is that of a warm model, on the machine that wrote this page."),
    )


def side_by_side(models: list[dict[str, Any]]) -> list[str]:
    """Cards of all the figures, and of the labels on which the models differ most."""
    header, scores = [text(each["model"], 40) for each in models], [each["scores"] for each in models]

    def row(name: str, values: list[Any]) -> list[str]:
        return [name, *("–" if value is None else figure(value) for value in values)]

    names = dict.fromkeys(name for own in scores for name, value in own.items() if isinstance(value, int | float))
    rows = [row(title(name), [own.get(name) for own in scores]) for name in names]
    cards = [card("Each model's own figures", table(["", *header], rows))]
    f1 = [{str(each["label"]): each["f1"] for each in own.get("labels", ()) if each["support"]} for own in scores]
    if shared := {label: [own[label] for own in f1] for label in f1[0] if all(label in own for own in f1)}:
        widest = sorted(shared, key=lambda label: min(shared[label]) - max(shared[label]))[:_MOST_LABELS]
        part = f"The {len(widest)} of {len(shared):,} labels with the widest gaps." * (len(widest) < len(shared))
        rows = [row(text(label), shared[label]) for label in widest]
        cards.append(card("F1 by label", table(["label", *header], rows), quiet(part)))
    return cards
