"""How lower layers speak to the user: they call a listener, and only the command line prints."""

import logging


class Listener:
    """The listener that Python callers get: notices and progress go to the `textwren` logger."""

    def notice(self, message: str) -> None:
        """Something about the data or the run that the user should know."""
        logging.getLogger("textwren").warning(message)

    def report(self, message: str) -> None:
        """A finished step, such as an epoch and its scores."""
        logging.getLogger("textwren").info(message)

    def progress(self, stage: str, done: float, total: float | None = None) -> None:
        """How far a stage has come."""
