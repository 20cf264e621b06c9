"""A language model's text, from files or from Python."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError
from textwren.formats.streams import StrPath
from textwren.options.declare import checked
from textwren.options.reading import ReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_list, joined


@dataclass
class Lines:
    """Lines that `LanguageModel` takes in place of a list. Large ones are kept on disk."""

    texts: Texts
    columns: None = None

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[str]:
        return (line.rstrip("\r\n") for line in self.texts)


def read_lines(*paths: StrPath, listener: Listener | None = None, **options: Any) -> Lines:
    """Read text files, or the text column of tables. The options are those of the command line, such as `encoding`."""
    from textwren.formats.corpus import text_batches

    listener, reading = listener or Listener(), checked(ReadOptions, options)

    def batches() -> Iterator[Texts]:
        count = 0
        for path in paths:
            before = count
            for fields in text_batches(path, reading, listener):
                count += len(fields[0])
                listener.progress("Reading", count)
                yield Texts.pack(joined(fields))
            if count == before:
                raise DataError(f"{path} is empty: it has no lines.")

    return Lines(Texts.join(batches()))


def as_strings(lines: list[Any]) -> list[Any]:
    """A line may also be given as a list of its words."""
    if set(map(type, lines)) <= {str}:
        return lines
    return [" ".join(map(str, line)) if isinstance(line, list | tuple | np.ndarray) else line for line in lines]


def as_lines(values: Any) -> Lines:
    """From a path, or any iterable of lines, which is read once and never held whole."""
    if isinstance(values, Lines):
        return values
    if isinstance(values, os.PathLike):
        return read_lines(values)
    if isinstance(values, str):
        raise DataError(
            "Give a list of lines, and not one string. For a file, give a Path or textwren.read_lines(name)."
        )
    is_stream = isinstance(values, Iterable) and not hasattr(values, "__len__")
    items = iter(values if is_stream else as_list(values, "lines"))
    batches = iter(lambda: list(itertools.islice(items, 4096)), [])
    return Lines(Texts.join(Texts.pack(as_strings(batch)) for batch in batches))
