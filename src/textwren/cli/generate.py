"""`textwren generate`."""

import argparse
import sys

from textwren.cli.console import Console, printable
from textwren.cli.flags import given
from textwren.cli.models import load_language_model
from textwren.options.language import GenerateOptions


def run(arguments: argparse.Namespace, console: Console) -> None:
    model, prompt = load_language_model(arguments.model, arguments, console), arguments.prompt
    gap = " " * bool(prompt and not model._scorer.words.splitter.spells_spaces and not prompt[-1].isspace())
    for text in model.generate(prompt, **{"count": 1, **given(arguments, GenerateOptions)}):
        line = prompt + gap * bool(text) + text
        print(printable(line) if sys.stdout.isatty() else line)
