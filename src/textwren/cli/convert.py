"""`textwren convert`."""

import argparse
from typing import Any

from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.errors import OptionError
from textwren.formats.streams import check_output, extensions
from textwren.formats.vector_writing import vector_format
from textwren.tasks.lines import read_lines
from textwren.tasks.loading import as_word_vectors


def run(arguments: argparse.Namespace, console: Console) -> None:
    kind, is_vectors = extensions(arguments.output), vector_format(arguments.output, arguments.to)
    if kind[0] != ".arpa" and kind != (".wren", "") and not is_vectors:
        raise OptionError(
            f"The name {arguments.output} doesn't say which format to write. End it in .wren or .arpa, or for word "
            "vectors in .vec, .txt or .bin."
        )
    check_output(arguments.output, [arguments.model, arguments.data])
    model = load_model(arguments.model, arguments, console, encoding=arguments.encoding, memory=arguments.memory)
    if is_vectors or (model.task == "vectors" and kind[0] == ".wren"):
        if arguments.data:
            raise OptionError("Converting word vectors loses nothing for --data to measure. Leave it out.")
        as_word_vectors(model).save(arguments.output, format=arguments.to, listener=console)
    elif model.task == "lm":
        _convert_language_model(model, arguments, console)
    else:
        raise OptionError(f"{arguments.model} is a {model.title}, which can't be written as {kind[0]}.")
    console.report(f"Wrote {arguments.output}.")


def _convert_language_model(model: Any, arguments: argparse.Namespace, console: Console) -> None:
    from textwren.tasks.language_files import merged

    lines = arguments.data and read_lines(arguments.data, encoding=arguments.encoding, listener=console)
    result = merged(model) if extensions(arguments.output)[0] == ".arpa" else model
    result.save(arguments.output, listener=console)
    if lines:
        print(
            f"Perplexity on {arguments.data}: "
            f"{model.perplexity(lines):.3f} before, {result.perplexity(lines):.3f} after"
        )
    elif result is not model:
        console.notice("Merging a mixture changes the scores of unseen n-grams. Add --data FILE to see by how much.")
