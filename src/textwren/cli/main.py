"""The `textwren` command: choose the subcommand, and turn users' mistakes into one message."""

import importlib
import os
import re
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
        _drop_output()
        return 128 + getattr(signal, "SIGPIPE", 13)
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except (MemoryError, RuntimeError) as error:  # PyTorch raises the second
        if isinstance(error, RuntimeError) and not re.search("(allocate|out of|not enough) memory", str(error)):
            raise
        return _fail("The memory ran out. Use less data, a smaller model or a larger machine.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def _drop_output() -> None:
    """Python would try again to write it on its way out, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> int:
    from textwren.cli.console import printable

    print(f"textwren: {printable(message)}", file=sys.stderr)
    return 1
