"""Constituency trees in the Penn Treebank's brackets."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from textwren.errors import DataError
from textwren.formats.detect import Lines
from textwren.formats.tagged.records import Record
from textwren.trees import TOP_LABELS, ConstituencyTree

EXTENSIONS = (".ptb", ".mrg", ".tree", ".trees")
_TOKEN = re.compile(r"[()]|[^()\s]+", re.ASCII)  # a word may hold a no-break space
_COMMENT = re.compile(r"\s*(#|\*x\*|;;|%%)")
_START = re.compile(r"(\(\s*+[^\s()]*+\s*+)+\([^\s()]+\s+[^\s()]+\s*\)\s*[()]")
_FUNCTION = re.compile(r"(?<=.)[-=](?=[^-]).*")


def looks_like_brackets(head: list[str]) -> bool:
    """Prose may open with brackets inside brackets too, but then words follow them."""
    text, depth = "".join(line for line in head[:200] if not _COMMENT.match(line)).lstrip()[:5000], 0
    if not _START.match(text):
        return False
    for token, following in pairwise(_TOKEN.findall(text)):
        depth += (token == "(") - (token == ")")
        if not depth:
            return following in "()"
    return True


class BracketReader:
    """Takes a line at a time. Function tags and indexes are taken off, and so are traces and what they alone fill."""

    def __init__(self, name: str) -> None:
        self.name, self.number, self.first, self.after_blank = name, 0, 0, False
        self.tree = ConstituencyTree([], [], tags=[])
        self.open: list[list[Any]] = []
        """For each open bracket: its label, its word, its first word's place, and its own among the constituents."""

    def _error(self, problem: str, line: int | None = None) -> DataError:
        return DataError(f"{self.name}, line {line or self.number}: {problem}")

    def finish(self) -> None:
        if self.open:
            raise self._error("the tree that starts here lacks a closing bracket. Add it.", self.first)

    def read(self, line: str) -> Iterator[Record]:
        self.number += 1
        if self.after_blank and line.startswith("(") and self.tree.words:
            self.finish()
        self.after_blank = line.isspace()
        for token in _TOKEN.findall(line) if self.open or not _COMMENT.match(line) else ():
            if token == "(":
                self._descend()
            elif not self.open:
                what = "a closing bracket too many" if token == ")" else f"{token!r:.30} outside any bracket"
                raise self._error(f"there is {what}. Check the brackets from line {self.first or 1} on.")
            elif token != ")":
                self._take(token)
            elif self._close():
                tree, self.tree = self.tree, ConstituencyTree([], [], tags=[])
                yield Record(f"line {self.first}", words=tree.words, tags=[tree.tags or []], source=tree)

    def _descend(self) -> None:
        if not self.open:
            self.first = self.number
        elif (parent := self.open[-1])[1] is not None:
            raise self._error(f"the word {parent[1]!r:.30} needs a bracket of its own, or a closing one: (TAG word).")
        elif parent[3] is None:
            if (parent[0] or "") in TOP_LABELS and self.tree.words:  # the next tree has begun
                self.finish()
            parent[3] = len(self.tree.constituents)
            self.tree.constituents.append((parent[2], parent[2], _FUNCTION.sub("", parent[0] or "")))
        self.open.append([None, None, len(self.tree.words), None])

    def _take(self, token: str) -> None:
        node = self.open[-1]
        if node[1] is not None or node[3] is not None:
            raise self._error(f"the word {token!r:.30} needs a bracket of its own with a tag: (TAG word).")
        node[node[0] is not None] = token

    def _close(self) -> bool:
        """Whether that ends the tree."""
        (label, word, start, place), tree = self.open.pop(), self.tree
        if place is None and word is None:
            raise self._error("a bracket has no word in it. Write a bracket in the text as -LRB- or -RRB-.")
        if place is None and label != "-NONE-":
            tree.words.append(word)
            tree.tags.append(label)  # type: ignore[union-attr]
        elif place is not None and start == len(tree.words):
            del tree.constituents[place:]
        elif place is not None:
            tree.constituents[place] = start, len(tree.words), tree.constituents[place][2]
        if not self.open and not tree.words:
            raise self._error("the tree that starts here has traces and no words. Remove it.", self.first)
        if not self.open and not tree.constituents:
            tree.constituents.append((0, 1, ""))
        return not self.open


def bracket_records(blocks: Iterable[list[str]], name: str) -> Iterator[list[Record]]:
    """Each tree's words and tags, with the tree as their source."""
    reader = BracketReader(name)
    for lines in blocks:
        if records := list(chain.from_iterable(map(reader.read, lines))):
            yield records
    reader.finish()


def bracket_words(lines: Lines, name: str) -> Iterator[list[Record]]:
    return bracket_records(chain([lines.head], lines.rest), name)
