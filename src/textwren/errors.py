"""The errors that users see. Each message says what is wrong, where, and what to do."""

import importlib
from typing import Any


class TextwrenError(ValueError):
    """A mistake that the user can mend. The command line prints the message and no traceback."""


class DataError(TextwrenError):
    """Texts, labels or a data file that can't be used as they are."""


class OptionError(TextwrenError):
    """An option with an impossible value, or one that doesn't go with the others."""


class ModelFileError(TextwrenError):
    """A model file that is cut short, damaged, of another kind or from a newer version."""


class NotFittedError(TextwrenError, AttributeError):
    """A model that is used before it is trained."""


def missing_extra(need: str, extra: str) -> TextwrenError:
    return TextwrenError(f'{need}. In a clone of textwren, run: pip install ".[{extra}]"')


def import_extra(module: str, need: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise missing_extra(need, extra) from None
