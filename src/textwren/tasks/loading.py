"""Opening a saved model of any task."""

import os
import zipfile
import zlib
from typing import Any

from textwren.errors import ModelFileError, OptionError, TextwrenError
from textwren.formats.model_file import damaged, is_model_file, read_model
from textwren.formats.streams import StrPath, extensions
from textwren.options.declare import settle
from textwren.options.training import RunOptions
from textwren.progress import Listener
from textwren.tasks.registry import TASKS, resolve


def load(
    path: StrPath, *, threads: int | None = None, device: str | None = None, encoding: str = "utf-8",
    memory: Any = None, listener: Listener | None = None,
) -> Any:  # fmt: skip
    """Open a `.wren`, ARPA or word-vector file.

    A `.wren` file's weights are mapped, not copied, and nothing in it is run as code. `memory` is for reading ARPA.
    """
    settle(RunOptions(threads=threads, device=device))
    if os.path.isfile(path) and not is_model_file(path):
        from textwren.formats.arpa import is_arpa

        if extensions(path)[0] == ".arpa" or is_arpa(path, encoding):
            from textwren.tasks.language_files import load_arpa

            return load_arpa(path, threads, encoding, memory, listener or Listener()).set_params(device=device)
        from textwren.formats.vectors import is_vectors

        if is_vectors(path):
            from textwren.training.word_table import read_word_table

            table = read_word_table(path, encoding)
            return resolve(TASKS["vectors"])._around(table, "imported", threads=threads, device=device)
    state = read_model(path)
    try:
        if state["task"] == "checkpoint":
            raise ModelFileError(f"{path} is a checkpoint. Run the same training command again to finish the model.")
        if state["task"] not in TASKS:
            raise ModelFileError(f"{path} is a {state['task']} model, from a newer textwren. Upgrade textwren.")
        return resolve(TASKS[state["task"]])._from_state(state).set_params(threads=threads, device=device)
    except TextwrenError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, error if type(error) is ValueError else "its parts don't fit together") from error


def as_word_vectors(model: Any) -> Any:
    """Word vectors as they are, or the embeddings of a neural language model."""
    from textwren.training.word_table import word_table_in

    if model.task == "vectors":
        return model
    if (table := word_table_in(model._state())) is None:
        raise OptionError(f"This {model.title} has no word vectors. Give word vectors, or a neural language model.")
    return resolve(TASKS["vectors"])._around(table, "imported", threads=model.threads)
