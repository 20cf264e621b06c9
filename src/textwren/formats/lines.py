"""One text a line: plain, after a label, or with fastText's `__label__` marks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from textwren.formats.table import Block, Request, Table, sampled

PREFIX = "__label__"
MARK = re.compile(r"(?<!\S)__label__(\S*)\s*")
CODE = re.compile(r"[+-]?\d[\d.,]*|[A-Z]{2,}|\w+[:_]\w+")
LAYOUTS = {
    "text": "one text a line",
    "labelled-lines": "a label, a space and a text on each line",
    "fasttext": "fastText lines, with __label__ before each label",
}


def first_words(lines: list[str]) -> Counter[str]:
    return Counter(line.split(None, 1)[0] for line in lines if line.strip())


def start_with_codes(lines: list[str]) -> bool:
    """Whether every line starts with a word such as `0`, `NUM:date` or `card_lost`."""
    return all(map(CODE.fullmatch, first_words(lines)))


def start_with_labels(lines: list[str]) -> bool:
    """Whether the first words are codes, or repeat more than those of prose do."""
    counts = first_words(lines)
    once = sum(count == 1 for count in counts.values())
    return start_with_codes(lines) or once <= max(1, counts.total() // 10) < counts.total()


def marked_row(line: str) -> tuple[str, Any]:
    first, _, text = line.partition(" ")
    if first.startswith(PREFIX) and PREFIX not in text and first.isprintable():
        return text.strip(), first[len(PREFIX) :]
    labels = MARK.findall(line)
    return MARK.sub("", line).strip(), labels if len(labels) > 1 else labels[0] if labels else None


def labelled_row(line: str) -> tuple[str, str]:
    words = line.split(None, 1)
    return (words[1].rstrip(), words[0]) if len(words) == 2 else ("", line.strip())


def line_rows(line_blocks: Iterable[list[str]], layout: str, keep_blank: bool) -> Iterator[Block]:
    first = 1
    for lines in line_blocks:
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        if not keep_blank and any(map(str.isspace, lines)):
            numbers = [number for number, line in zip(numbers, lines, strict=True) if not line.isspace()]
            lines = [line for line in lines if not line.isspace()]
        if layout == "text":
            yield Block([{"text": line.rstrip("\r\n")} for line in lines], numbers)
        else:
            yield Block(list(map(marked_row if layout == "fasttext" else labelled_row, lines)), numbers)


def read_lines(head: list[str], rest: Iterator[list[str]], request: Request, layout: str) -> Table:
    sample, blocks = sampled(line_rows(chain([head], rest), layout, keep_blank=not request.labelled), request)
    names = ["text"] if layout == "text" else ["text", "label"]
    return Table(request.name, names, sample, blocks, layout=LAYOUTS[layout])
