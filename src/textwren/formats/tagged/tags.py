"""From cells to tags, and which columns hold the tags that a model knows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from textwren.formats.labels import BadCell, single_label
from textwren.formats.tagged.request import TaggedRequest

PREFIXED = re.compile(r"[BIESLUM]-(.+)")


class TagCleaner(dict[Any, Any]):
    """Cleans each distinct tag once, and gives numbers their names. None is a missing tag."""

    def __init__(self, request: TaggedRequest, names: list[str] | None = None, missing: str | None = "_") -> None:
        given = [name for each in request.options.tag_names or [] for name in str(each).split(",")]
        self.names = list(map(single_label, given or names or request.known.get("tag_names", [])))
        self.request, self.missing = request, missing

    def __missing__(self, cell: Any) -> Any:
        tag = single_label(cell)
        if isinstance(tag, float) and tag.is_integer():  # pandas writes whole numbers so beside a missing one
            tag = int(tag)
        if self.names and isinstance(tag, str) and tag.isdecimal() and tag not in self.names:
            tag = int(tag)
        if tag == self.missing or tag in (-1, -100):  # Hugging Face's marks for a word with no tag
            tag = None
        elif self.names and isinstance(tag, int):
            if not 0 <= tag < len(self.names):
                raise BadCell(f"the tag {tag} has no name among the {len(self.names)} given. List all in --tag-names")
            tag = self.names[tag]
        self[cell] = tag
        return tag

    def clean(self, cells: Iterable[Any]) -> list[Any]:
        try:
            return list(map(self.__getitem__, cells))
        except TypeError:
            raise BadCell("a tag must be a text or a number. Choose another column with --tag-column") from None

    def finish(self) -> dict[str, Any]:
        """Give the notice about numbers, and return what a model remembers about the tags."""
        tags = set(self.values()) - {None}
        if tags and not self.names and all(str(tag).isdecimal() for tag in tags):
            self.request.listener.notice(
                f"{self.request.name}: the tags are numbers. If they stand for names, list those in order from 0, "
                "such as --tag-names O,B-PER,I-PER."
            )
        return {"types": sorted(types_of(tags))[:50], **({"tag_names": self.names} if self.names else {})}


def types_of(tags: Iterable[Any]) -> set[str]:
    """What the tags name, whatever their scheme."""
    return {found[1] if (found := PREFIXED.fullmatch(tag)) else tag for tag in map(str, tags)} - {"O", "_", ""}


def are_entity_tags(tags: Iterable[str]) -> bool:
    return all(tag in ("O", "_", "") or PREFIXED.fullmatch(tag) for tag in tags)


def familiar(chosen: list[str], tags: Mapping[str, Iterable[str]], request: TaggedRequest) -> list[str]:
    """The chosen columns, unless another holds far more of the tags that the model was trained on."""
    if not (known := set(request.known.get("types", []))):
        return chosen
    types = {name: types_of(cells) for name, cells in tags.items()}
    shares = {name: len(each & known) / len(each | known) for name, each in types.items()}
    best, taken = max(shares, key=shares.__getitem__), max(shares.get(name, 0) for name in chosen)
    return [best] if shares[best] > max(3 * taken, 0.2) else chosen
