"""The `textwren` command: choose the subcommand, and turn users' mistakes into one message."""

import importlib
import os
import signal
import sys

from textwren.cli.arguments import build_parser
from textwren.errors import TextwrenError


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if arguments.threads and arguments.threads > 0:  # before NumPy starts its own threads
        os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(arguments.threads)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a locale that lacks a label's letters mustn't stop the run
            stream.reconfigure(errors="backslashreplace")
    from textwren.cli.console import Console

    try:
        with Console(arguments.quiet) as console:
            importlib.import_module(f"textwren.cli.{arguments.command}").run(arguments, console)
        sys.stdout.flush()
    except TextwrenError as error:
        return _fail(str(error))
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + getattr(signal, "SIGPIPE", 13)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        return _fail("The memory ran out. Use less data, a smaller model or a larger machine.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def _fail(message: str) -> int:
    from textwren.cli.console import printable

    print(f"textwren: {printable(message)}", file=sys.stderr)
    return 1
