"""Opening the model that a command names."""

import argparse
from typing import Any

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.errors import OptionError
from textwren.options.declare import flag
from textwren.options.language import PreparationOptions
from textwren.options.seq2seq import DecodingOptions
from textwren.tasks.loading import load


def load_model(path: str, arguments: argparse.Namespace, console: Console, **options: Any) -> Any:
    console.announce_compiling()
    options = given(arguments, PreparationOptions) | options
    model = load(path, threads=arguments.threads, device=arguments.device, listener=console, **options)
    console.clear()
    if arguments.command in ("predict", "evaluate", "serve") and (search := given(arguments, DecodingOptions)):
        if model.task != "seq2seq":
            raise OptionError(f"{flag(min(search))} is for sequence-to-sequence models. Leave it out.")
        model.set_decoding(**search)
    return model


def load_language_model(path: str, arguments: argparse.Namespace, console: Console, **options: Any) -> Any:
    model = load_model(path, arguments, console, **options)
    if model.task != "lm":
        raise OptionError(f"`textwren {arguments.command}` needs a language model, and {path} holds another kind.")
    return model
