"""`textwren convert`."""

import argparse

from textwren.cli.console import Console
from textwren.cli.models import load_language_model
from textwren.errors import OptionError
from textwren.formats.streams import check_output, extensions
from textwren.tasks.language_files import merged
from textwren.tasks.lines import read_lines


def run(arguments: argparse.Namespace, console: Console) -> None:
    kind = extensions(arguments.output)
    if kind[0] != ".arpa" and kind != (".wren", ""):
        raise OptionError(f"The name {arguments.output} doesn't say which format to write. End it in .wren or .arpa.")
    check_output(arguments.output, [arguments.model, arguments.data])
    model = load_language_model(
        arguments.model, arguments, console, encoding=arguments.encoding, memory=arguments.memory
    )
    lines = arguments.data and read_lines(arguments.data, encoding=arguments.encoding, listener=console)
    result = merged(model) if kind[0] == ".arpa" else model
    result.save(arguments.output, listener=console)
    if lines:
        print(
            f"Perplexity on {arguments.data}: "
            f"{model.perplexity(lines):.3f} before, {result.perplexity(lines):.3f} after"
        )
    elif result is not model:
        console.notice("Merging a mixture changes the scores of unseen n-grams. Add --data FILE to see by how much.")
    console.report(f"Wrote {arguments.output}.")
