"""What a reader of tagged text is asked for, and the names that its columns often have."""

from dataclasses import dataclass, field
from typing import Any

from textwren.errors import DataError
from textwren.formats.columns import listed
from textwren.formats.streams import StrPath, check_encoding, display_name
from textwren.formats.table import Columns, Request, fold
from textwren.options.declare import settle
from textwren.options.reading import TaggedReadOptions
from textwren.progress import Listener

WORD_NAMES = ("tokens", "words", "token", "word", "form")
TAG_NAMES = (
    *("ner_tags", "spans", "entities", "ents", "entity_mentions", "ner", "ner_tag", "tags", "tag", "labels", "label"),
    *("annotations", "upos", "pos_tags", "pos"),
)
"""Of several, the first is taken."""


@dataclass
class TaggedRequest(Request):
    options: TaggedReadOptions
    known: dict[str, Any] = field(default_factory=dict)
    """What the model remembers of the file that it was trained on."""

    @classmethod
    def of(
        cls, path: StrPath, options: TaggedReadOptions, listener: Listener, known: dict[str, Any] | None, labelled: bool
    ) -> "TaggedRequest":
        options, known = TaggedReadOptions(**settle(options)), known or {}
        check_encoding(options.encoding)
        text = Columns([known["text_column"]]) if known.get("text_column") else None
        return cls(display_name(path), options, listener, labelled, text, known=known)

    def expected_names(self) -> set[str]:
        given = [str(name) for name in (self.options.word_column, *(self.options.tag_column or [])) if name]
        return super().expected_names() | {*WORD_NAMES} | {fold(name) for name in given if not is_number(name)}

    def column(self, names: list[str], wanted: Any, flag: str) -> str:
        """The column that an option names, or counts to from either end."""
        wanted = str(wanted)
        found = [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]
        if is_number(wanted):
            found = [wanted] * (wanted in names)
            found += [name for at, name in enumerate(names) if int(wanted) in (at + 1, at - len(names))]
        if not found:
            raise DataError(f"{self.name} has no column {wanted!r}. Give {flag} one of: {listed(names)}.")
        return found[0]

    def word_column(self, names: list[str]) -> str | None:
        """The column that --word-column gives, if any."""
        wanted = self.options.word_column
        return None if wanted is None else self.column(names, wanted, "--word-column")

    def tag_columns(self, names: list[str], words: str | None = None) -> list[str]:
        """The columns that --tag-column gives, if any."""
        columns = [self.column(names, wanted, "--tag-column") for wanted in self.options.tag_column or []]
        if words in columns:
            raise DataError(f"{self.name}: column {words} holds the words. Change --tag-column or --word-column.")
        return columns


def is_number(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


def first_named(names: list[str], wanted: tuple[str, ...]) -> str | None:
    folded = {fold(name): name for name in reversed(names)}
    return next((folded[name] for name in wanted if name in folded), None)
