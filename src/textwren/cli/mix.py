"""`textwren mix`."""

import argparse
import time

from textwren.cli.console import Console
from textwren.cli.models import load_language_model
from textwren.cli.train import save
from textwren.errors import OptionError
from textwren.formats.streams import check_output, extensions
from textwren.tasks.language_files import mix
from textwren.tasks.lines import read_lines


def run(arguments: argparse.Namespace, console: Console) -> None:
    started = time.monotonic()
    if extensions(arguments.output)[0] == ".arpa":
        raise OptionError(
            "Save the mixture as .wren. `textwren convert` then merges it into ARPA and reports the change."
        )
    check_output(arguments.output, [*arguments.models, arguments.dev])
    dev = read_lines(arguments.dev, encoding=arguments.encoding, listener=console) if arguments.dev else None
    models = [load_language_model(path, arguments, console) for path in arguments.models]
    mixed = mix(models, dev=dev, weights=arguments.weights, threads=arguments.threads)
    for path, weight in zip(arguments.models, mixed.info()["weights"], strict=True):
        print(f"{weight:.3f}  {path}")
    save(mixed, arguments.output, started, console)
