"""Files for scoring word vectors: two words and a similarity on each line, or an analogy of four words."""

import math
import re
from typing import Any

from textwren.errors import DataError
from textwren.formats.streams import StrPath, check_encoding, display_name, line_blocks, open_bytes
from textwren.formats.vectors import NUMBER


def _cells(line: str) -> list[str]:
    """Words may hold spaces where something else separates them. A decimal comma is no separator."""
    separator = next((each for each in "\t;," if line.count(each) >= 2), None)
    cells = [cell.strip().strip('"') for cell in line.split(separator)]
    return [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell) for cell in cells if cell]


def read_questions(path: StrPath, encoding: str) -> tuple[list[Any], list[str]]:
    """The questions, and the section of each. A line `: name` starts a section, and `#` a comment."""
    check_encoding(encoding)
    name, section, may_be_header = display_name(path), "", True
    questions: list[Any] = []
    sections = []
    with open_bytes(path) as stream:
        lines = (line.strip() for block in line_blocks(stream, name, encoding) for line in block)
        for number, line in enumerate(lines, 1):
            cells = _cells(line)
            numbers = [float(cell) for cell in cells[2:] if NUMBER.fullmatch(cell)]
            if line.startswith(":"):
                section = line[1:].strip()
            elif cells and not line.startswith(("# ", "#\t", "sep=")):
                is_analogy = len(cells) == 4 and not numbers
                question = cells if is_analogy else [*cells[:2], *filter(math.isfinite, numbers[:1])]
                fits = len(question) > 2 and len(question) == len((questions or [question])[0])
                if fits:
                    questions.append(question)
                    sections.append(section)
                elif not may_be_header:
                    raise DataError(
                        f"{name}, line {number}: every line must have two words and a number, or else four words."
                    )
                may_be_header = False
    if not questions:
        raise DataError(f"{name} has no questions. Give lines of two words and a similarity, or of four words.")
    return questions, sections
