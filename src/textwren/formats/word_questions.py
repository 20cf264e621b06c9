"""Files for scoring word vectors: two words and a similarity on each line, or an analogy of four words."""

import math
import re
from typing import Any

from textwren.errors import DataError
from textwren.formats.grid import TITLE_ROWS
from textwren.formats.streams import StrPath, check_encoding, display_name, line_blocks, open_bytes
from textwren.formats.vectors import NUMBER

_FAILED_SCORE = re.compile(r"([\W\d].*|n/?a|nan|null|none|inf(inity)?)?", re.IGNORECASE)


def _separator(line: str) -> str | None:
    """Words may hold spaces where something else separates them. A decimal comma is no separator."""
    return next((each for each in "\t;," if line.count(each) >= 2), None)


def _cells(line: str, separator: str | None) -> list[str]:
    cells = [cell.strip().strip('"') for cell in line.split(separator)]
    return [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell) for cell in cells if cell]


def _question(line: str) -> list[Any]:
    cells = _cells(line, _separator(line))
    numbers = [float(cell) for cell in cells[2:] if NUMBER.fullmatch(cell)]
    return cells if len(cells) == 4 and not numbers else [*cells[:2], *filter(math.isfinite, numbers[:1])]


def _is_heading(line: str, model: str) -> bool:
    """Whether a line above the first question, `model`, is a title or a header, and no question with a mistake."""
    cells = _cells(line, _separator(model))
    if len(_question(model)) == 4:
        return len(cells) < 3
    return len(cells) < 2 or not _FAILED_SCORE.fullmatch("".join(cells[2:3]))


def read_questions(path: StrPath, encoding: str) -> tuple[list[Any], list[str]]:
    """The questions, and the section of each. A line `: name` starts a section, and `#` a comment."""
    check_encoding(encoding)
    name, section, found = display_name(path), "", []
    with open_bytes(path) as stream:
        lines = (line.strip() for block in line_blocks(stream, name, encoding) for line in block)
        for number, line in enumerate(lines, 1):
            if line.startswith(":"):
                section = line[1:].strip()
            elif not line.startswith(("# ", "#\t", "sep=")) and (question := _question(line)):
                found.append((number, line, question, section))
    whole = [at for at, (_, _, question, _) in enumerate(found) if len(question) > 2]
    if not whole:
        raise DataError(f"{name} has no questions. Give lines of two words and a similarity, or of four words.")
    # A header of four names looks like an analogy, so the second question shows the kind.
    _, model, question, _ = found[whole[:2][-1]]
    size = len(question)
    first = next(at for at in whole if len(found[at][2]) == size)
    for at, (number, line, question, _) in enumerate(found):
        if len(question) != size and not (at < min(first, TITLE_ROWS) and _is_heading(line, model)):
            raise DataError(
                f"{name}, line {number}: every line must have two words and a number, or else four words. "
                "Mend it, or start it with '# ' if it is no question."
            )
    return [each[2] for each in found[first:]], [each[3] for each in found[first:]]
