"""`textwren convert`."""

import argparse
import os
from typing import Any

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.models import load_model
from textwren.cli.reading import read_data
from textwren.cli.tables import print_table, title
from textwren.errors import OptionError
from textwren.formats.streams import check_output, extensions
from textwren.formats.vector_writing import vector_format
from textwren.options.declare import flag
from textwren.options.reading import AnyReadOptions
from textwren.tasks.loading import as_word_vectors


def run(arguments: argparse.Namespace, console: Console) -> None:
    kind, is_vectors = extensions(arguments.output), vector_format(arguments.output, arguments.to)
    if kind[0] != ".arpa" and kind != (".wren", "") and not is_vectors:
        raise OptionError(
            f"The name {arguments.output} doesn't say which format to write. End it in .wren or .arpa, or for word "
            "vectors in .vec, .txt or .bin."
        )
    if arguments.weight_column:
        raise OptionError("--weight-column is for training: convert counts every row once. Leave it out.")
    if not arguments.data and (unused := given(arguments, AnyReadOptions).keys() - {"encoding"}):
        raise OptionError(f"{flag(min(unused))} says how to read --data. Add that, or leave it out.")
    check_output(arguments.output, [arguments.model, arguments.data])
    encoding = arguments.encoding or "utf-8"
    model = load_model(arguments.model, arguments, console, encoding=encoding, memory=arguments.memory)
    is_supervised = model.task in ("classifier", "regressor") and kind[0] == ".wren" and not is_vectors
    if arguments.max_size is not None and not is_supervised:
        raise OptionError("--max-size is for a classifier or a regressor that is written as .wren. Leave it out.")
    if is_vectors or (model.task == "vectors" and kind[0] == ".wren"):
        if arguments.data:
            raise OptionError("Converting word vectors loses nothing for --data to measure. Leave it out.")
        as_word_vectors(model).save(arguments.output, format=arguments.to, listener=console)
    elif model.task == "lm":
        _convert_language_model(model, arguments, console)
    elif is_supervised:
        _convert_supervised(model, arguments, console)
    else:
        raise OptionError(f"{arguments.model} is a {model.title}, which can't be written as {kind[0]}.")
    console.report(f"Wrote {arguments.output}.")


def _convert_supervised(model: Any, arguments: argparse.Namespace, console: Console) -> None:
    examples = arguments.data and read_data([arguments.data], model, arguments, console)
    result = model if arguments.max_size is None else model.shrunk(arguments.max_size, listener=console)
    before, after = ((each.evaluate(examples) if examples else {}) | each.info() for each in (model, result))
    result.save(arguments.output, listener=console)
    console.clear()
    rows = [["bytes", *(f"{os.path.getsize(path):,}" for path in (arguments.model, arguments.output))]]
    rows += [[name, f"{before[name]:,}", f"{after[name]:,}"] for name in ("features", "words") if name in before]
    rows += [
        [title(name), f"{old:.4f}", f"{after[name]:.4f}"] for name, old in before.items() if isinstance(old, float)
    ]
    print_table(["", "before", "after"], rows)
    if not examples and after.get("shrunk"):
        console.notice("Add --data FILE to see what the model has lost.")


def _convert_language_model(model: Any, arguments: argparse.Namespace, console: Console) -> None:
    from textwren.tasks.language_files import merged

    lines = arguments.data and read_data([arguments.data], model, arguments, console)
    result = merged(model) if extensions(arguments.output)[0] == ".arpa" else model
    result.save(arguments.output, listener=console)
    if lines:
        print(
            f"Perplexity on {arguments.data}: "
            f"{model.perplexity(lines):.3f} before, {result.perplexity(lines):.3f} after"
        )
    elif result is not model:
        console.notice("Merging a mixture changes the scores of unseen n-grams. Add --data FILE to see by how much.")
