"""One annotated sentence or text, as its file has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Mark = tuple[int, int, str]
"""A start, an end (the first place after it) and a label."""


@dataclass(slots=True)
class Record:
    """Either `words`, with `tags` or with `spans` that count words; or a `text`, with `spans` that count characters."""

    place: str
    """Where messages say that it is: "line 12", "record 3" or a file's name."""
    document: int | None = None
    """The same for the sentences of one document. None if the file doesn't mark documents."""
    words: list[str] | None = None
    tags: list[list[Any]] | None = None
    """A list for each layer, with a tag for each word. A missing tag is None."""
    text: str | None = None
    """Beside `words`, it is the text that they came from."""
    spans: list[Mark] | None = None
    quoted: list[str | None] | None = None
    """What the file says each span's text is."""
    multiwords: Sequence[Mark] = ()
    """Runs of words that are written as one, with how that is spelled: "du" for "de le"."""
    source: Any = None
    """What a writer needs to give the rest of the record back unchanged."""

    @property
    def content(self) -> Any:
        """What a model is given: the words, or else the raw text."""
        return self.text if self.words is None else self.words
