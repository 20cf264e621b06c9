"""`textwren evaluate`."""

import argparse
import os
from typing import Any

from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.reading import read_data, reading_options
from textwren.cli.tables import print_json, print_table
from textwren.cli.tasks import TASKS
from textwren.errors import OptionError
from textwren.formats.model_file import is_model_file
from textwren.formats.streams import display_name, extensions, is_special
from textwren.options.declare import flag
from textwren.report.wording import cautions, comparison_notes, comparison_table, title


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.weight_column:
        raise OptionError("--weight-column is for training: evaluate counts every row once. Leave it out.")
    if arguments.report is not None:
        from textwren.report.page import check_report

        others = arguments.database, arguments.lm, arguments.sentencepiece
        check_report(arguments.report, [arguments.model, *arguments.data, *others], "--report")
    model = load_model(arguments.model, arguments, console)
    more, paths = _models_and_data(arguments.data, model)
    options = _options(arguments, model)
    if more or arguments.report:
        result = _examine(model, more, paths, options, arguments, console)
    else:
        result = model.evaluate(read_data(paths, model, arguments, console), **options)
    console.clear()
    for note in comparison_notes(result) if more else cautions(result):
        console.notice(note)
    if arguments.json:
        print_json(result)
    elif more:
        print_table(*comparison_table(result))
    else:
        _print_scores(result)
    if arguments.report:
        console.report(f"Wrote {arguments.report}.")


def _is_model(path: str, may_be_data: bool) -> bool:
    """By its name or its first bytes. A text of words and numbers is taken for vectors only where no data can stand."""
    extension = extensions(path)[0]
    if extension in (".wren", ".arpa", ".ftz", ".vec"):
        return True
    if not os.path.isfile(path):
        return False
    from textwren.formats.arpa import is_arpa
    from textwren.formats.fasttext_binary import is_fasttext
    from textwren.formats.kenlm_binary import is_kenlm
    from textwren.formats.vectors import is_vectors

    if any(test(path) for test in (is_model_file, is_kenlm, is_fasttext, is_arpa)):
        return True
    return (extension == ".bin" or not may_be_data) and is_vectors(path)


def _models_and_data(paths: list[str], model: Any) -> tuple[list[str], list[str]]:
    """The further models come first, and the last path is always data."""
    takes_several = TASKS[model.task].files == "+" and model.task != "vectors"
    kinds = [_is_model(path, takes_several or at == len(paths)) for at, path in enumerate(paths, 1)]
    count = [*kinds, False].index(False)
    if any(kinds[count:]) or count == len(paths):
        last = [path for path, is_model in zip(paths, kinds, strict=True) if is_model][-1]
        raise OptionError(f"{last} is a model, and stands where data is expected. Give the models, and then the data.")
    if len(paths) - count > 1 and not takes_several:
        problem = "isn't a model" if os.path.exists(paths[count]) else "doesn't exist"
        raise OptionError(f"A {model.title} is scored on one file, and {paths[count]} {problem}.")
    return paths[:count], paths[count:]


def _options(arguments: argparse.Namespace, model: Any) -> dict[str, Any]:
    if model.task == "vectors":
        if unused := reading_options(arguments, model).keys() - {"encoding"}:
            raise OptionError(f"Questions for word vectors aren't read with {flag(min(unused))}. Leave it out.")
        return {"among": arguments.among, **reading_options(arguments, model)}
    if arguments.among is not None:
        raise OptionError("--among is for word vectors. Leave it out.")
    return {}


def _examine(
    model: Any, more: list[str], paths: list[str], options: Any, arguments: argparse.Namespace, console: Console
) -> dict[str, Any]:
    from textwren.report.page import report_on
    from textwren.tasks.comparison import comparison_of, entries_of, outcomes_of

    entries = entries_of(
        [arguments.model, *more],
        lambda path: model if path == arguments.model else load_model(path, arguments, console),
    )
    # A model reads the columns that it was trained on, so the data is read once for each way of reading it.
    ways = [
        repr((each.columns_, each.takes_pairs_, getattr(each, "layout_", None), at * (each.task == "vectors")))
        for at, (_, each, _) in enumerate(entries)
    ]
    if len(set(ways)) > 1 and any(path == "-" or is_special(path) for path in paths):
        raise OptionError("These models each read the data in their own way, and a pipe can be read once. Give a file.")
    readers = {way: each.model for way, each in zip(ways, entries, strict=True)}
    read = {way: read_data(paths, each, arguments, console) for way, each in readers.items()}
    data = [[read[way]] for way in ways]
    if not arguments.report:
        return comparison_of(outcomes_of(entries, data, options, listener=console))
    source = ", ".join(os.path.basename(os.path.normpath(display_name(path))) for path in paths)
    return report_on(arguments.report, entries, data, options, source, listener=console)


def _print_scores(scores: dict[str, Any]) -> None:
    print_table(None, [(title(name), value) for name, value in scores.items() if isinstance(value, int | float)])
    for name, heading in (("labels", ""), ("sections", ""), ("confusions", "Commonest confusions\n")):
        if rows := scores.get(name):
            print("\n" + heading, end="")
            print_table(list(map(title, rows[0])), [list(row.values()) for row in rows])
