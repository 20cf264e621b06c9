"""Learning curves, from the history that a model was saved with."""

import math
from typing import Any

from textwren.report.charts import Line, line_chart
from textwren.report.markup import beside, card, figure, quiet, text
from textwren.report.wording import title

_MOST_RUNS, _MOST_POINTS = 30, 200


def _group(entry: dict[str, Any]) -> str:
    if "member" in entry:
        return f"member {entry['member']}"
    return "folds" if entry["run"].startswith("fold") else entry["run"]


def _epoch_charts(history: list[dict[str, Any]], headline: str) -> str:
    runs: dict[Any, list[Any]] = {}
    for entry in history:
        runs.setdefault((entry.get("member"), entry["run"]), []).append(entry)

    def lines(key: str, dashed: bool = False) -> list[Line]:
        found = []
        for run in list(runs.values())[:_MOST_RUNS]:
            thinned = run[:: -math.ceil(len(run) / _MOST_POINTS)][::-1]
            if points := [(each["epoch"], each[key]) for each in thinned if each.get(key) is not None]:
                found.append(Line(_group(run[0]), points, dashed))
        return found

    held, training = lines("held_out"), lines("training", dashed=True)
    charts = line_chart("epoch", "training loss", lines("loss")), line_chart("epoch", title(headline), training + held)
    return beside(*charts) + quiet(
        "Solid scores are on held-out data." * bool(held),
        "Dashed scores are on training data." * bool(training),
        f"Only the first {_MOST_RUNS} of {len(runs):,} runs are shown." * (len(runs) > _MOST_RUNS),
        f"Long runs are thinned to {_MOST_POINTS} epochs." * any(len(run) > _MOST_POINTS for run in runs.values()),
    )


def _search_chart(history: list[dict[str, Any]]) -> str:
    """A linear model has no epochs to show, but settings that were tried."""
    blends: dict[Any, list[Any]] = {}
    for entry in history:
        if "held_out_loss" in entry and entry.get("member", 1) == 1:
            blends.setdefault(entry["naive_bayes"], []).append((math.log10(entry["cost"]), entry["held_out_loss"]))
    if sum(map(len, blends.values())) < 2:
        return ""
    lines = [Line(f"naive Bayes {blend:g}", sorted(points)) for blend, points in sorted(blends.items())]
    return line_chart("cost", "held-out loss", lines, is_log=True) + quiet(
        "This model has no epochs. These settings were tried, and the one with the lowest loss was kept.",
        "Only the first member is shown." * any("member" in entry for entry in history),
    )


def learning_card(model: Any) -> str:
    epochs, scores = [entry for entry in model.history_ if "epoch" in entry], ""
    if held := model.held_out_:
        listed = ", ".join(f"{title(name)} {figure(value)}" for name, value in held.items() if isinstance(value, float))
        scores = quiet(text(f"Held out in training ({held['method']}): {listed}.", 400))
    charts = _epoch_charts(epochs, model.headline) if epochs else _search_chart(model.history_)
    return card("Learning curves", charts or quiet("This model was saved with no curves."), scores)
