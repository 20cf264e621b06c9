"""Telling prose that was wrapped to a width from a text on each line."""

import re
from itertools import pairwise

SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)\]]*$")
INNER_END = re.compile(r"\w[.!?][\"'”’»)\]]* +\W?\w|[。！？].")
WIDTHS = range(30, 133)


def is_wrapped(head: list[str]) -> bool:
    """Whether most lines are full to a common width, and sentences run across them."""
    lines = [line.rstrip() for line in head[:1000]]
    lengths = sorted(len(line) for line in lines if line)
    inner = [(line, after.split()[0]) for line, after in pairwise(lines) if line and after]
    unfinished = [(line, word) for line, word in inner if not SENTENCE_END.search(line)]
    if len(unfinished) < max(2, len(inner) / 2) or (width := lengths[len(lengths) * 19 // 20]) not in WIDTHS:
        return False
    full = sum(len(line) + 1 + min(len(word), 20) >= 0.9 * width for line, word in unfinished)
    continued = sum(not word[0].isupper() for _, word in unfinished)
    ends = sum(bool(INNER_END.search(line) or SENTENCE_END.search(line)) for line in lines)
    return full >= 0.75 * len(unfinished) and continued >= 0.4 * len(unfinished) and 8 * ends >= len(lengths)
