"""Opening a saved model of any task."""

import json
import os
from typing import Any

from textwren.errors import DataError, ModelFileError, OptionError
from textwren.formats.model_file import is_model_file, read_model, rebuilding
from textwren.formats.streams import StrPath, extensions
from textwren.options.declare import declared, flag, settle
from textwren.options.language import PreparationOptions
from textwren.options.training import RunOptions
from textwren.progress import Listener
from textwren.tasks.registry import TASKS, resolve


def load(
    path: StrPath, *, threads: int | None = None, device: str | None = None, encoding: str = "utf-8",
    memory: Any = None, listener: Listener | None = None, sentencepiece: StrPath | None = None,
    normalize: str | None = None, allow_unknown: bool = False,
) -> Any:  # fmt: skip
    """Open a `.wren`, fastText, KenLM, ARPA or word-vector file.

    A `.wren` file's weights are mapped, not copied, and nothing in it is run as code. `memory` is for reading ARPA.
    The last three are for language models: see `PreparationOptions`.
    """
    settle(RunOptions(threads=threads, device=device))
    steps = settle(PreparationOptions(sentencepiece=sentencepiece, normalize=normalize, allow_unknown=allow_unknown))
    try:
        model = _open(path, threads, device, encoding, memory, listener)
    except DataError as error:  # from the readers of other programs' formats
        raise ModelFileError(str(error)) from None
    if not (asked := [name for name, value in steps.items() if value not in (None, False)]):
        return model
    if model.task != "lm":
        raise OptionError(f"{flag(asked[0])} is for language models, and {path} holds another kind. Leave it out.")
    return resolve("tasks.language_files.prepared")(model, **steps)


def _open(
    path: StrPath, threads: int | None, device: str | None, encoding: str, memory: Any, listener: Listener | None
) -> Any:
    if os.path.isfile(path) and not is_model_file(path):
        from textwren.formats.arpa import is_arpa
        from textwren.formats.fasttext_binary import is_fasttext
        from textwren.formats.kenlm_binary import is_kenlm

        if is_kenlm(path):
            return resolve("tasks.language_files.load_kenlm")(path, threads).set_params(device=device)
        if extensions(path)[0] == ".arpa" or is_arpa(path, encoding):
            from textwren.tasks.language_files import load_arpa

            return load_arpa(path, threads, encoding, memory, listener or Listener()).set_params(device=device)
        if is_fasttext(path):
            return _load_fasttext(path, encoding).set_params(threads=threads, device=device)
        from textwren.formats.vectors import is_vectors

        if is_vectors(path):
            from textwren.training.word_table import read_word_table

            table = read_word_table(path, encoding)
            return resolve(TASKS["vectors"])._around(table, "imported", threads=threads, device=device)
    state = read_model(path)
    with rebuilding(path):
        if state["task"] == "checkpoint":
            raise ModelFileError(f"{path} is a checkpoint. Run the same training command again to finish the model.")
        if isinstance(state["task"], str) and state["task"] not in TASKS:
            raise ModelFileError(f"{path} is a {state['task']} model, from a newer textwren. Upgrade textwren.")
        task = resolve(TASKS[state["task"]])
        if unknown := state["settings"].keys() - declared(task).keys():
            raise ModelFileError(f"{path} has the option {min(unknown)!r}, from a newer textwren. Upgrade textwren.")
        model = task._from_state(state)
        json.dumps(model.info())  # names and figures that are only ever shown have no other check
    return model.set_params(threads=threads, device=device)


def _load_fasttext(path: StrPath, encoding: str) -> Any:
    from textwren.formats.fasttext_binary import SUPERVISED, read_fasttext

    with rebuilding(path):
        if (file := read_fasttext(path)).settings.model == SUPERVISED:
            return resolve(TASKS["fasttext"]).of(file)
        table = resolve("training.word_table.read_word_table")(path, encoding)
        return resolve(TASKS["vectors"])._around(table, "fasttext")


def as_word_vectors(model: Any) -> Any:
    """Word vectors as they are, or the embeddings of a neural language model."""
    from textwren.training.word_table import word_table_in

    if model.task == "vectors":
        return model
    if (table := word_table_in(model._state())) is None:
        raise OptionError(f"This {model.title} has no word vectors. Give word vectors, or a neural language model.")
    return resolve(TASKS["vectors"])._around(table, "imported", threads=model.threads)
