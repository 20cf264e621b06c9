"""Files with a word on each line, cut into sentences in such a way that every line can be written back."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

DOCUMENT_START = "-DOCSTART-"
NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*newdoc\b")


@dataclass(slots=True)
class Sentence:
    """A sentence's lines, each with its line end."""

    before: list[str]
    """The comments, document marks and further blank lines since the sentence before."""
    lines: list[str]
    first: int
    """The number of `lines[0]` in the file."""
    document: int | None
    after: str
    """The blank line that ends it, if any."""
    tail: Sequence[str] = ()
    """What follows the last sentence. It is set when the file has ended."""
    kind: str = ""
    separator: str = "\t"
    word_lines: Sequence[int] = ()
    """In CoNLL-U, which of `lines` are words."""

    def place(self, index: int = 0) -> str:
        return f"line {self.first + index}"


def runs(blocks: Iterable[list[str]]) -> Iterator[list[tuple[list[str], str]]]:
    """For each block, the runs of lines that end in it, each with the blank line or document mark that ends it."""
    pending: list[str] = []
    for lines in blocks:
        found, start = [], 0
        for end in [at for at, line in enumerate(lines) if line.isspace() or line.startswith(DOCUMENT_START)]:
            found.append((pending + lines[start:end], lines[end]))
            pending, start = [], end + 1
        pending += lines[start:]
        yield found
    yield [(pending, "")]


def split_sentences(blocks: Iterable[list[str]], is_comment: Callable[[str], bool]) -> Iterator[list[Sentence]]:
    """Sentences in batches, each as soon as its end has arrived. Only lines above a sentence can be comments."""
    before: list[str] = []
    number, document, last = 1, None, None
    for found in runs(blocks):
        batch = []
        for lines, end in found:
            comments = next((at for at, line in enumerate(lines) if not is_comment(line)), len(lines))
            before += lines[:comments]
            after = ""
            if comments < len(lines):
                if any(map(NEW_DOCUMENT.match, before)):
                    document = (document or 0) + 1
                after = end if end.isspace() else ""
                batch.append(last := Sentence(before, lines[comments:], number + comments, document, after))
                before = []
            if not after:
                before.append(end)
            number += len(lines) + 1
        if batch:
            yield batch
    if last:
        last.tail = before


def split_end(line: str) -> tuple[str, str]:
    """A line's content and its line end."""
    content = line.rstrip("\r\n")
    return content, line[len(content) :]


def as_cell(value: object) -> str:
    """A word or tag that can stand in a column."""
    return "_" if value is None else " ".join(str(value).split()) or "_"
