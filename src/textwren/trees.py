"""A sentence with its tree, as the parser learns from it and gives it back."""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from textwren.errors import DataError

TOP_LABELS = ("", "ROOT", "TOP", "S1")
"""What treebanks wrap each constituency tree in."""
Constituent = tuple[int, int, str]
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_SPELLED = re.compile("|".join(_BRACKETS))


@dataclass(slots=True)
class Tree:
    kind: ClassVar[str]
    words: list[str]
    tags: list[Any] | None = field(default=None, kw_only=True)
    """The parts of speech. A missing one is None."""
    text: str | None = field(default=None, kw_only=True, compare=False, repr=False)
    """The sentence as it was written, if it came from raw text."""
    offsets: list[tuple[int, int]] | None = field(default=None, kw_only=True, compare=False, repr=False)
    """Each word's start and end in the whole raw text. The words of a multiword token share theirs."""
    too_long: bool = field(default=False, kw_only=True, compare=False, repr=False)
    """Whether the sentence was over the parser's limit, and so was parsed in pieces."""
    source: Any = field(default=None, kw_only=True, compare=False, repr=False)
    """The record of a file that it came from, so that the rest of it can be written back."""

    def fault(self) -> str | None:
        """Why it is no tree, if it isn't."""
        if not self.words or not all(isinstance(word, str) for word in self.words):
            return "its words must be one or more strings"
        if self.tags is not None and len(self.tags) != len(self.words):
            return f"it has {len(self.words):,} words and {len(self.tags):,} tags"
        return None

    def fields(self) -> dict[str, Any]:
        """What `textwren predict` writes of it."""
        extras = {"text": self.text, "offsets": self.offsets, "too_long": self.too_long}
        return {"words": self.words, "tags": self.tags} | {name: value for name, value in extras.items() if value}


@dataclass(slots=True)
class DependencyTree(Tree):
    """A sentence in which each word has a head, and a label for the arc to it."""

    kind: ClassVar[str] = "dependencies"
    heads: list[int]
    """As in CoNLL-U: words count from 1, and the root's head is 0."""
    labels: list[str]

    def fault(self) -> str | None:
        heads, size = self.heads, len(self.words)
        if fault := Tree.fault(self):
            return fault
        if not len(heads) == len(self.labels) == size:
            return f"it has {size:,} words, {len(heads):,} heads and {len(self.labels):,} labels"
        for word, head in enumerate(heads, 1):
            if not hasattr(head, "__index__") or not 0 <= head <= size:
                return f"the head of word {word} is {head!r:.20}, and must be a number from 0 to {size}"
        if len(roots := [str(word) for word, head in enumerate(heads, 1) if head == 0]) > 1:
            return f"it has {len(roots):,} roots (words {', '.join(roots[:5])})"
        reached_from = [-1] + [0] * size
        for first in range(1, size + 1):
            word = first
            while not reached_from[word]:
                reached_from[word], word = first, heads[word - 1]
            if reached_from[word] == first:
                return f"word {word} is in a cycle"
        return None

    def fields(self) -> dict[str, Any]:
        return Tree.fields(self) | {"heads": self.heads, "labels": self.labels}


@dataclass(slots=True)
class ConstituencyTree(Tree):
    """`str` gives its brackets."""

    kind: ClassVar[str] = "constituents"
    constituents: list[Constituent]
    """The start, end and label of each phrase `words[start:end]`, in the order in which their brackets open."""

    def fault(self) -> str | None:
        if fault := Tree.fault(self):
            return fault
        if not self.constituents or tuple(self.constituents[0][:2]) != (0, len(self.words)):
            return "its first constituent must cover all its words"
        open_ends, latest = [len(self.words)], 0
        for start, end, _ in self.constituents:
            while len(open_ends) > 1 and open_ends[-1] <= start:
                open_ends.pop()
            if not latest <= start < end <= open_ends[-1]:
                return f"the constituent from {start} to {end} is empty, out of order or crosses another"
            open_ends.append(end)
            latest = start
        return None

    def fields(self) -> dict[str, Any]:
        return Tree.fields(self) | {"constituents": self.constituents, "brackets": str(self)}

    def __str__(self) -> str:
        tags = self.tags or [None] * len(self.words)
        opening, closing = [""] * len(tags), [0] * len(tags)
        for start, end, label in self.constituents:
            opening[start] += f"({label and _escaped(label)} "
            closing[end - 1] += 1
        return " ".join(
            f"{before}({_escaped('X' if tag is None else tag)} {_escaped(word)}){')' * after}"
            for before, tag, word, after in zip(opening, tags, self.words, closing, strict=True)
        )


def _escaped(value: Any) -> str:
    return "\xa0".join(str(value).split()).replace("(", "-LRB-").replace(")", "-RRB-") or "_"


def unescaped(words: list[str]) -> list[str]:
    """The words as raw text has them, where a treebank spells out its brackets."""
    try:
        return [_SPELLED.sub(lambda found: _BRACKETS[found[0]], word) if "B-" in word else word for word in words]
    except TypeError:
        raise DataError("A sentence must be a list of strings, and one holds something else.") from None
