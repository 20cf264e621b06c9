"""Opening a saved model of any task."""

import zipfile
import zlib
from typing import Any

from textwren.errors import ModelFileError, TextwrenError
from textwren.formats.model_file import damaged, read_model
from textwren.formats.streams import StrPath
from textwren.options.declare import settle
from textwren.options.training import RunOptions
from textwren.tasks.registry import TASKS, resolve


def load(path: StrPath, *, threads: int | None = None, device: str | None = None) -> Any:
    """Open a `.wren` file. Its weights are mapped, not copied, and nothing in it is run as code."""
    settle(RunOptions(threads=threads, device=device))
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
