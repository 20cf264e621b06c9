"""An evaluation as one HTML file, which needs no script and no other file."""

import os
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from textwren.errors import OptionError
from textwren.formats.streams import StrPath, check_output, extensions, writing
from textwren.progress import Listener
from textwren.report.comparison import comparison_card, side_by_side
from textwren.report.markup import beside, folded, quiet, text
from textwren.report.sections import figures_card, model_sections
from textwren.report.wording import file_size, title
from textwren.tasks.comparison import Entry, Outcome, comparison_of, entries_of, lasting, outcomes_of
from textwren.version import __version__

_MOST_DETAILED = 6
_STYLES = "server/page/page.css", "report/report.css"


def write_report(path: StrPath, models: Any, *data: Any, seed: int = 0, **options: Any) -> dict[str, Any]:
    """Score a model, or compare several, and write the page. The arguments after `path` are those of `compare`.

    Returns what the model's `evaluate` would or, for several models, what `compare` would.
    """
    entries = entries_of(models)
    # A string is a text to a language model, but a file's name to word vectors.
    kinds = (str, os.PathLike) if entries[0].model.task == "vectors" else os.PathLike
    paths: list[Any] = [each for each in data if isinstance(each, kinds)]
    check_report(path, [*paths, *(each.path for each in entries), options.get("database")], "the path")
    source = ", ".join(map(os.path.basename, paths))
    return report_on(path, entries, [lasting(data)] * len(entries), options, source, seed)


def check_report(path: StrPath, inputs: Iterable[Any], option: str) -> None:
    """Refuse a bad path before any work. The extension keeps a slip from replacing a model or data."""
    if extensions(path)[0] not in (".html", ".htm"):
        raise OptionError(f"A report is a web page, and {os.fspath(path)!r} isn't named like one. End it in .html.")
    check_output(path, inputs, option)


def report_on(
    path: StrPath, entries: list[Entry], data: list[Any], options: dict[str, Any], source: str, seed: int = 0,
    listener: Listener | None = None,
) -> dict[str, Any]:  # fmt: skip
    """`data` has each model's arguments, and `source` names their files."""
    outcomes = outcomes_of(entries, data, options, _MOST_DETAILED, listener)
    first, facts = outcomes[0], [f"on {source}"] * bool(source)
    if len(outcomes) == 1 and first.findings:
        result, heading, facts = first.scores, first.entry.name, [*facts, *_facts(first)]
        facts = [fact for fact in facts if fact != heading]
        body = figures_card(result, first.findings.headline) + model_sections(first, first.findings)
    else:
        result, heading = comparison_of(outcomes, seed), f"{len(outcomes)} models"
        cards, facts = side_by_side(result["models"][:_MOST_DETAILED]), [*facts, title(result["task"])]
        body = comparison_card(result) + (beside(*cards) if len(outcomes) <= 3 else "".join(cards))
        for each in outcomes:
            if each.findings:
                summary = (
                    f'<b>{text(each.entry.name)}</b> <span class="quiet">{text(" · ".join(_facts(each)), 200)}</span>'
                )
                body += folded(summary, model_sections(each, each.findings))
        body += quiet(f"Only the first {_MOST_DETAILED} models are shown in detail." * (len(entries) > _MOST_DETAILED))
    with writing(path) as stream:
        stream.write(_page(text(heading), text(" · ".join(facts), 300), body).encode())
    return result


def _facts(outcome: Outcome) -> list[str]:
    model = outcome.entry.model
    trained = [f"trained on {model._rows:,} {model.unit}"] * bool(model._rows)
    return [title(model.task), model._settings["model"], file_size(outcome.entry.size()), *trained]


def _page(heading: str, facts: str, body: str) -> str:
    style = "".join(files("textwren").joinpath(name).read_text("utf-8") for name in _STYLES)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading} · textwren report</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{heading}</h1><p id="facts">{facts}</p></header>
<main>
{body}</main>
<footer>Written by textwren {__version__}. This page quotes the test data.</footer>
</body>
</html>
"""
