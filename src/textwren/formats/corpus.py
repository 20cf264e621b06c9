"""Plain text for language models: a line is a sentence or a document, whatever it looks like."""

import dataclasses
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from textwren.formats.detect import EXTENSIONS
from textwren.formats.folders import find_archive
from textwren.formats.inputs import InputReader, open_inputs
from textwren.formats.streams import StrPath, check_encoding, display_name, extensions, line_blocks, open_bytes
from textwren.options.reading import ReadOptions
from textwren.progress import Listener


def is_plain(path: StrPath, options: ReadOptions) -> bool:
    """Only a file's name or an option makes it a table: a corpus may well have commas or tabs on every line."""
    if options.format or options.text_column or options.sheet or options.header:
        return options.format == "text"
    return extensions(path)[0] not in EXTENSIONS and not os.path.isdir(path) and not find_archive(os.fspath(path))


def open_corpus(path: StrPath, options: ReadOptions, listener: Listener) -> AbstractContextManager[InputReader]:
    """Texts to predict. Standard input has no name to go by, so there JSON is still known by its look."""
    if (prose := is_plain(path, options)) and path != "-":
        options = dataclasses.replace(options, format="text")
    return open_inputs(path, options, listener, prose=prose)


def text_batches(path: StrPath, options: ReadOptions, listener: Listener) -> Iterator[Sequence[Sequence[str]]]:
    """For each batch, a list of texts for each text column. The files of a folder give their lines."""
    if is_plain(path, options):
        check_encoding(options.encoding)
        with open_bytes(path) as stream:
            yield from ([lines] for lines in line_blocks(stream, display_name(path), options.encoding))
        return
    with open_inputs(path, options, listener) as reader:
        for batch in reader:
            if reader.table.unit == "file":
                yield [[line for text in batch.fields[0] for line in io.StringIO(text, newline=None)]]
            else:
                yield batch.fields
