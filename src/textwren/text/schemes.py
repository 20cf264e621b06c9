"""Tags and spans: reading any tag scheme, and the BIOES tags that chain models learn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textwren.data import ranges

OUTSIDE = "O"
UNTYPED = "NAME"
"""The label of spans that have no type."""
MISSING = -1
_PREFIXED = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.DOTALL)
_BEGIN, _INSIDE, _END, _SINGLE = range(4)
_ROLES = {"B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}


class Spans(NamedTuple):
    """Runs of words, by their places in a batch, with their labels' numbers. A plain tag is a span of one word."""

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    chances: Any = None

    @classmethod
    def join(cls, parts: Sequence["Spans"]) -> "Spans":
        nothing = np.zeros(0, np.int64)
        columns = list(zip(cls(nothing, nothing, nothing, np.zeros(0)), *parts, strict=True))
        return cls(*(np.concatenate(each) for each in columns if all(part is not None for part in each)))

    def take(self, which: Any) -> "Spans":
        return Spans(*(each[which] for each in self if each is not None))

    def moved(self, places: np.ndarray) -> "Spans":
        """The same spans, given the new place of each word."""
        return self._replace(starts=places[self.starts], ends=places[self.ends - 1] + 1)

    def in_order(self) -> "Spans":
        """By start, the wider first, and each only once."""
        spans = self.take(np.lexsort((self.labels, -self.ends, self.starts)))
        return spans.take(np.diff(np.stack(spans[:3]), prepend=-1).any(axis=0))


def _match(tag: Any) -> re.Match[str] | None:
    return _PREFIXED.fullmatch(tag) if isinstance(tag, str) else None


def marks_spans(tags: Sequence[Any], counts: np.ndarray) -> bool:
    """Whether tags with these counts mark spans, or are plain like parts of speech."""
    matches = list(map(_match, tags))
    typed = sum(count for match, count in zip(matches, counts, strict=True) if match and match[2])
    outside = sum(count for tag, count in zip(tags, counts, strict=True) if tag == OUTSIDE)
    is_bare = {"B", OUTSIDE} <= set(tags) <= {OUTSIDE, *_ROLES} or set(tags) == {"B", "I"}
    # Where most words are O, the other tags name entities even if they have no prefix.
    return is_bare or 2 * (typed + outside) > counts.sum()


def stray_tags(tags: Sequence[Any]) -> list[Any]:
    """Among tags that mark spans: those with no prefix, if others have one."""
    has_prefixes = any(match and match[2] for match in map(_match, tags))
    return [tag for tag in tags if has_prefixes and tag != OUTSIDE and not _match(tag)]


def read_spans(tags: Sequence[Any], numbers: np.ndarray, offsets: np.ndarray) -> tuple[Spans, list[Any]]:
    """The spans that `tags[numbers]` mark in any scheme, as conlleval finds them, and their labels."""
    labels: dict[Any, int] = {}
    roles, kinds = np.full(len(tags) + 1, _INSIDE), np.full(len(tags) + 1, -1)  # the last is for missing tags
    for number, tag in enumerate(tags):
        match = _match(tag)
        if tag != OUTSIDE:
            roles[number] = _ROLES[match[1]] if match else _INSIDE
            kinds[number] = labels.setdefault((match[2] or UNTYPED) if match else tag, len(labels))
    role, kind = roles[numbers], kinds[numbers]
    edge = np.ones(len(numbers) + 1, np.bool_)
    edge[1:-1] = (kind[1:] != kind[:-1]) | (role[:-1] >= _END) | (role[1:] == _BEGIN) | (role[1:] == _SINGLE)
    edge[offsets] = True
    starts, lasts = np.flatnonzero(edge[:-1] & (kind >= 0)), np.flatnonzero(edge[1:] & (kind >= 0))
    return Spans(starts, lasts + 1, kind[starts]), list(labels)


@dataclass
class Scheme:
    """A model's labels, and what kind of thing they are put on: "tags", "entities" or "nested entities"."""

    kind: str
    labels: list[Any]

    def __post_init__(self) -> None:
        if self.kind not in ("tags", "entities", "nested entities") or not self.labels:
            raise ValueError("its labels are of no known kind")
        self.is_plain, self.is_nested = self.kind == "tags", self.kind == "nested entities"
        self.size = len(self.labels) if self.is_plain else 1 + 4 * len(self.labels)
        written = self.labels if self.is_plain else [OUTSIDE, *(f"{p}-{each}" for each in self.labels for p in "BI")]
        self._written = np.array(written, object)

    def state(self) -> dict[str, Any]:
        return {"kind": self.kind, "labels": self.labels}

    def constraints(self) -> np.ndarray:
        """Transitions that are 0 where one tag may follow another, and minus infinity elsewhere."""
        if self.is_plain:
            return np.zeros((self.size + 1, self.size + 1), np.float32)
        label, role = np.divmod(np.arange(self.size + 1) - 1, 4)
        role[-1] = _SINGLE  # O and the sentence's edge behave alike
        is_open, goes_on = role <= _INSIDE, (role == _INSIDE) | (role == _END)
        allowed = np.where(is_open[:, None], goes_on & (label[:, None] == label), ~goes_on)
        return np.where(allowed, 0, -np.inf).astype(np.float32)

    def tags(self, spans: Spans, missing: np.ndarray) -> np.ndarray:
        """The tag of each word, for spans that don't overlap. A label that the scheme lacks gives no tag."""
        tags, first = np.zeros(len(missing), np.int32), spans.labels if self.is_plain else 1 + 4 * spans.labels
        if self.is_plain:
            tags[spans.starts] = first
        else:
            widths = spans.ends - spans.starts
            tags[ranges(spans.starts, widths)] = np.repeat(first + _INSIDE, widths)
            tags[spans.starts] = first + _BEGIN
            tags[spans.ends - 1] = first + np.where(widths > 1, _END, _SINGLE)
        tags[missing & ((tags == 0) | self.is_plain) | (tags >= self.size)] = MISSING
        return tags

    def spans(self, tags: np.ndarray) -> Spans:
        """From tags that obey the constraints."""
        if self.is_plain:
            return Spans(starts := np.arange(len(tags)), starts + 1, tags.astype(np.int64))
        words = tags.nonzero()[0]
        label, role = np.divmod(tags[words].astype(np.int64) - 1, 4)
        opens = (role == _BEGIN) | (role == _SINGLE)
        return Spans(words[opens], words[role >= _END] + 1, label[opens])

    def written(self, spans: Spans, words: int) -> list[Any]:
        """Each word's tag as users get it, plain or IOB2, for spans that don't overlap."""
        if self.is_plain:
            plain = np.full(words, None, object)
            plain[spans.starts] = self._written[spans.labels]
            return plain.tolist()
        tags, widths = np.zeros(words, np.int64), spans.ends - spans.starts
        tags[ranges(spans.starts, widths)] = np.repeat(2 + 2 * spans.labels, widths)
        tags[spans.starts] -= 1
        return self._written[tags].tolist()
