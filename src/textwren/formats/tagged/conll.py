"""CoNLL columns: a word and its tags on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice, takewhile
from operator import itemgetter
from typing import Any

from textwren.errors import DataError
from textwren.formats.columns import UNSPACED_SCRIPT
from textwren.formats.detect import Lines
from textwren.formats.grid import LETTER
from textwren.formats.labels import BadCell
from textwren.formats.plurals import several
from textwren.formats.table import fold
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TAG_NAMES, WORD_NAMES, TaggedRequest
from textwren.formats.tagged.sentences import DOCUMENT_START, Sentence, as_cell, split_end, split_sentences
from textwren.formats.tagged.tags import TagCleaner, are_entity_tags, familiar, types_of

CELL = re.compile(r"[^ \t\r\n]+")
KEYED_COMMENT = re.compile(r"# *(newdoc\b|newpar\b|[\w.]+( id)? = )")
PLAIN_TAG = re.compile(r"[^a-z]*[A-Z][^a-z]*(?<![.!?])|\W+")
SAMPLE_LINES = 2000
MOST_LAYERS = 32


def is_header(line: str) -> bool:
    """Whether a line names a column of words and one of tags."""
    names = {fold(cell.strip('" ')) for cell in re.split(r"[\s,;|]", line[:1000])}
    return len(names) < 20 and not names.isdisjoint(WORD_NAMES) and not names.isdisjoint(TAG_NAMES)


@dataclass
class Layout:
    """What the first lines show about the columns."""

    separator: str
    width: int
    header: str | None = None

    @classmethod
    def of(cls, head: list[str]) -> "Layout":
        lines = [line for line in head[:SAMPLE_LINES] if not line.isspace() and not line.startswith(DOCUMENT_START)]
        lines = [line for line in lines if not line.startswith("#")] or lines or ["_"]
        layout = cls("\t" if 2 * sum("\t" in line.strip() for line in lines) >= len(lines) else " ", 0)
        layout.width = Counter(len(layout.cells(line)) for line in lines).most_common(1)[0][0]
        if is_header(lines[0]) and not are_entity_tags(lines[0].split()[-1:]):
            layout.header = lines[0]
        if layout.width == 1:  # a word may hold a space, and a column that is added needs a separator
            layout.separator = "\t"
        return layout

    def cells(self, line: str) -> list[str]:
        if self.separator == " ":
            return CELL.findall(line)
        cells = [cell.strip(" ") or cell for cell in split_end(line)[0].split("\t")]
        while len(cells) > max(self.width, 1) and not cells[-1].strip():
            cells.pop()
        if self.width and len(cells) != self.width == len(spaced := CELL.findall(line)):
            return spaced
        return cells

    def is_comment(self, line: str) -> bool:
        """`#sale O` and `# O` are words with their tags."""
        if not line.startswith("#"):
            return line == self.header
        if self.separator == "\t" and "\t" not in line:
            return bool(KEYED_COMMENT.match(line)) or (line[1:2] == " " and line[1:].strip() not in ("", "O"))
        return bool(KEYED_COMMENT.match(line)) or (line[1:2] in " \t" and len(self.cells(line)) != self.width)

    def columns(self, sentence: Sentence, name: str) -> list[list[str]]:
        # Most sentences are even, with single separators, and one split does for all their lines.
        text, count, step = "".join(sentence.lines).replace("\r\n", "\n"), len(sentence.lines), self.width + 1
        if (" " if self.separator == "\t" else "\t") not in text:
            cells = text.replace("\n", f"{self.separator}\n{self.separator}").split(self.separator)[:-1]
            if len(cells) == count * step and cells[self.width :: step].count("\n") == count and "" not in cells:
                return [cells[at::step] for at in range(self.width)]
        rows = list(map(self.cells, sentence.lines))
        for at, row in enumerate(rows):
            if len(row) != self.width:
                raise DataError(
                    f"{name}, {sentence.place(at)}: {several(len(row), 'columns')}, where the file has "
                    f"{self.width}. Give each word a line with all its columns, and use tabs if words hold spaces."
                )
        return list(map(list, zip(*rows, strict=True)))


def looks_like_columns(head: list[str], labelled: bool) -> bool:
    """Training data needs only even columns. Among texts to predict, it takes clear signs to rule out prose."""
    layout = Layout.of(head)
    sentences = list(chain.from_iterable(split_sentences([head[:SAMPLE_LINES]], layout.is_comment)))
    rows = [layout.cells(line) for sentence in sentences for line in sentence.lines]
    if any(line.startswith(DOCUMENT_START) for line in head[:5]):
        return True
    even = [row for row in rows if len(row) == layout.width]
    if not even or 5 * sum(any(" " in cell for cell in row[:2]) for row in even) > len(even):
        return False
    last = {row[-1] for row in even}
    entities = layout.width > 1 and are_entity_tags(last) and len(rows) > 1 and bool(last - {"_", ""})
    if labelled:
        return len(even) >= (0.5 if entities else 0.9) * len(rows)
    if len(even) < 0.95 * len(rows):
        return False
    if entities:
        return True
    if not any(sentence.after for sentence in sentences) or len(rows) < 2 * len(sentences):
        return False
    if layout.width == 1:
        return 4 * sum(len(word) > 20 or bool(UNSPACED_SCRIPT.search(word)) for (word,) in even) < len(even)
    if not any(map(LETTER.search, last)):  # sentences that end in a full stop
        return False
    tags = [row[-1] for row in even]
    repeated = len(tags) >= 30 and 3 * len(last) < len(tags) and 2 * len(last) < len({row[0] for row in even})
    if layout.separator == "\t" and len(last) < len(tags):
        return True
    return all(map(PLAIN_TAG.fullmatch, last)) or (repeated and layout.width == 2)


def is_numbered(sentences: list[list[list[str]]]) -> bool:
    """Whether the first column counts the words."""
    firsts = [columns[0] for columns in sentences[:20]]
    if max(map(len, firsts)) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in chain(*firsts)):
        return False
    return all(int(cell) == at for cells in firsts for at, cell in enumerate(cells, int(cells[0])))


def word_column(names: list[str], sentences: list[list[list[str]]], request: TaggedRequest) -> str:
    remembered = request.known.get("word_column") if request.known.get("width") == len(names) else None
    if given := request.word_column(names) or remembered:
        return given
    if len(names) > 1 + request.labelled and is_numbered(sentences):
        return "2"
    first, last = ({cell for columns in sentences[:20] for cell in columns[at]} for at in (0, -1))
    return names[-1] if are_entity_tags(first) and "O" in first and not are_entity_tags(last) else "1"


def repeats(sentences: list[list[list[str]]], left: int, right: int) -> bool:
    """Whether two columns mostly mark the same words, as true and predicted tags do, and nesting layers don't."""
    marked = islice((columns for columns in sentences if not set(columns[right]) <= {"O", "_"}), 200)
    same = [[tag[2:] for tag in columns[left]] == [tag[2:] for tag in columns[right]] for columns in marked]
    return 3 * sum(same) > len(same)


def last_layers(tags: dict[str, set[str]]) -> list[str]:
    """The last column, with those before it that hold entities of the same types."""
    layers = [list(tags)[-1]]
    types = types_of(tags[layers[0]])
    for name in list(tags)[-2::-1]:
        own = types_of(tags[name])
        if not are_entity_tags(tags[name] | tags[layers[0]]) or (own and types and not own & types):
            break
        if tags[name] <= {"_", ""}:
            break
        layers, types = [name, *layers], types | own
    return layers


def agree(sentences: list[list[list[str]]], left: int, right: int) -> bool:
    """The same for plain tags."""
    same = [
        one == other for columns in sentences[:200] for one, other in zip(columns[left], columns[right], strict=True)
    ]
    return 2 * sum(same) > len(same)


def first_predicted(tags: dict[str, set[str]], sentences: list[list[list[str]]], known: dict[str, Any]) -> int | None:
    """The number of the column from which on the tags are predictions, which `predict` writes after the true ones."""
    names, own = list(tags), known.get("tag_column", [])
    if known.get("format") == "conll" and len(own) == 1 and own[0] in tags and names[-1] == str(known["width"] + 1):
        # However poor they are, a model's predictions are of its own types.
        types = set(known["types"])
        if all(2 * len(each & types) >= len(each) for each in map(types_of, (tags[own[0]], tags[names[-1]]))):
            return int(names[-1])
    layers = list(takewhile(lambda name: are_entity_tags(tags[name]), reversed(names[-MOST_LAYERS:])))[::-1]
    plain = names[-2:] if known else []  # in training data, they are more likely coarse and fine tags
    for left, right in sorted(combinations(map(int, layers or plain), 2), key=itemgetter(1)):
        if (repeats if layers else agree)(sentences, left - 1, right - 1):
            return right
    return None


def tag_columns(names: list[str], word: str, sentences: list[list[list[str]]], request: TaggedRequest) -> list[str]:
    if given := request.tag_columns(names, word):
        return given
    others = [name for name in names if name != word]
    if not others:
        raise DataError(f"{request.name} has one column: words with no tags. Put each word's tag after it.")
    tags = {name: set(chain.from_iterable(columns[int(name) - 1] for columns in sentences)) for name in others}
    remembered = request.known.get("tag_column", []) if request.known.get("width") == len(names) else []
    if remembered and word not in remembered:
        return familiar(remembered, tags, request)
    if predicted := first_predicted(tags, sentences, request.known):
        tags = {name: cells for name, cells in tags.items() if int(name) < predicted}
        request.listener.notice(
            f"{request.name}: the tags from column {predicted} on are taken for predictions, and left out. "
            "To read them, use --tag-column."
        )
    return familiar(last_layers(tags), tags, request)


def conll_sentences(lines: Lines, layout: Layout) -> Iterator[list[Sentence]]:
    for batch in split_sentences(chain([lines.head], lines.rest), layout.is_comment):
        for sentence in batch:
            sentence.kind, sentence.separator = "conll", layout.separator
        yield batch


def conll_words(lines: Lines, request: TaggedRequest) -> Iterator[list[Record]]:
    layout, word = Layout.of(lines.head), None
    for batch in conll_sentences(lines, layout):
        cells = [layout.columns(sentence, request.name) for sentence in batch]
        if word is None:
            word = word_column(numbers(layout.width), cells, request)
            request.listener.report(f"{request.name}: CoNLL; words from column {word}.")
        yield [
            Record(sentence.place(), sentence.document, columns[int(word) - 1], source=sentence)
            for sentence, columns in zip(batch, cells, strict=True)
        ]


def numbers(width: int) -> list[str]:
    return [str(number) for number in range(1, width + 1)]


def read_conll(lines: Lines, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    layout, cleaner = Layout.of(lines.head), TagCleaner(request)
    sentences = list(chain.from_iterable(conll_sentences(lines, layout)))
    if not sentences:
        return [], {}
    cells = [layout.columns(sentence, request.name) for sentence in sentences]
    word = word_column(numbers(layout.width), cells, request)
    layers = tag_columns(numbers(layout.width), word, cells, request)
    records, places = [], [int(name) - 1 for name in layers]
    for sentence, columns in zip(sentences, cells, strict=True):
        try:
            tags = [cleaner.clean(columns[at]) for at in places]
        except BadCell as error:
            raise DataError(f"{request.name}, the sentence at {sentence.place()}: {error}.") from None
        records.append(Record(sentence.place(), sentence.document, columns[int(word) - 1], tags, source=sentence))
    taken = f"nesting layers from columns {', '.join(layers)}" if layers[1:] else f"tags from column {layers[0]}"
    request.listener.report(
        f"{request.name}: CoNLL{' with a header' * bool(layout.header)}; words from column {word}, {taken}."
    )
    found = {"format": "conll", "width": layout.width, "tag_column": layers}
    if request.options.word_column:
        found["word_column"] = word
    return records, found | cleaner.finish()


def extended(line: str, separator: str, tags: Iterable[Any]) -> str:
    content, end = split_end(line)
    cells = [as_cell(tag).replace(separator, "_") for tag in tags]
    return separator.join([content.rstrip(" \t"), *cells]) + end


def marks_extended(lines: Iterable[str], separator: str, depth: int) -> str:
    """Tools that score CoNLL files expect a document mark to have every column too."""
    return "".join(
        extended(line, separator, "O" * depth) if line.startswith(DOCUMENT_START) and line.split()[1:] else line
        for line in lines
    )


def with_columns(sentence: Sentence, layers: list[list[Any]]) -> str:
    """A sentence as its file has it, with a column more for each layer."""
    separator, rows = sentence.separator, zip(sentence.lines, *layers, strict=True)
    lines = "".join(extended(line, separator, tags) for line, *tags in rows)
    return marks_extended(sentence.before, separator, len(layers)) + lines + sentence.after


def new_conll(words: list[str], layers: list[list[Any]]) -> str:
    return "".join("\t".join(map(as_cell, row)) + "\n" for row in zip(words, *layers, strict=True)) + "\n"
