"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.detect import Lines
from textwren.formats.labels import BadCell
from textwren.formats.table import fold
from textwren.formats.tagged.records import Mark, Record
from textwren.formats.tagged.request import TaggedRequest, is_number
from textwren.formats.tagged.sentences import Sentence, as_cell, split_end, split_sentences
from textwren.formats.tagged.tags import TagCleaner, familiar

COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
TAG_COLUMNS = ("upos", "xpos", "feats")
TREE, TREE_COLUMNS = "tree", ("upos", "head", "deprel")
"""A parser writes three columns at once."""
ENTITY_LAYER = re.compile(r"ner\d*")
"""Entity tags are items of the last column: NER=B-PER, and NER2 and so on for further layers."""
TEXT = re.compile(r"#\s*text\s*=\s*+(.*\S)", re.DOTALL)
OTHER_ID = re.compile(r"(\d{1,9})([-.])(\d{1,9})")


def is_comment(line: str) -> bool:
    return line.startswith("#")


def looks_like_conllu(head: list[str]) -> bool:
    first = next((line for line in head if not line.isspace() and not is_comment(line)), "")
    return first.rstrip().count("\t") == 9 and bool(re.match(r"(1|1-\d+|0\.1)\t", first))


def parse(sentence: Sentence, name: str) -> tuple[Record, list[list[str]]]:
    """The record, with no tags yet, and the ten cells of each word."""
    rows: list[list[str]] = []
    word_lines, multiwords = [], []
    for at, line in enumerate(sentence.lines):
        row = line.rstrip().split("\t")
        if len(row) != len(COLUMNS):
            raise DataError(
                f"{name}, {sentence.place(at)}: CoNLL-U has 10 columns with tabs between them, and this line has "
                f"{len(row)}. Mend it, or use --format conll for other columns."
            )
        if row[0] == str(len(rows) + 1):
            rows.append(row)
            word_lines.append(at)
        elif not (other := OTHER_ID.fullmatch(row[0])):
            raise DataError(
                f"{name}, {sentence.place(at)}: the id is {row[0]!r}, where {len(rows) + 1} comes next. "
                "Number the words from 1, and put a blank line after each sentence."
            )
        elif other[2] == "-":
            multiwords.append((int(other[1]) - 1, int(other[3]), row[1]))
    if not rows or any(not 0 <= start < end <= len(rows) for start, end, _ in multiwords):
        raise DataError(f"{name}, {sentence.place()}: the sentence lacks words that its ids stand for. Add them.")
    sentence.kind, sentence.word_lines = "conllu", word_lines
    text = next((found[1] for found in map(TEXT.match, reversed(sentence.before)) if found), None)
    words = [row[1] for row in rows]
    return Record(sentence.place(), sentence.document, words, text=text, multiwords=multiwords, source=sentence), rows


def parsed(lines: Lines, name: str) -> Iterator[list[tuple[Record, list[list[str]]]]]:
    for batch in split_sentences(chain([lines.head], lines.rest), is_comment):
        yield [parse(sentence, name) for sentence in batch]


def conllu_words(lines: Lines, request: TaggedRequest) -> Iterator[list[Record]]:
    return ([record for record, _ in batch] for batch in parsed(lines, request.name))


def cells(rows: list[list[str]], column: str) -> list[str]:
    if column in COLUMNS:
        at = COLUMNS.index(column)
        return [row[at] for row in rows]
    item = re.compile(rf"(?:^|\|){column}=([^|]+)", re.IGNORECASE)
    return [found[1] if (found := item.search(row[-1])) else "O" for row in rows]


def tag_columns(rows: list[list[str]], request: TaggedRequest) -> list[str]:
    if request.word_column(COLUMNS) not in (None, "form"):
        raise OptionError("The words of CoNLL-U are its second column. Leave --word-column out, or use --format conll.")
    wanted = map(str, request.options.tag_column or [])
    given = [request.column(COLUMNS, name, "--tag-column") if is_number(name) else fold(name) for name in wanted]
    if any(name not in TAG_COLUMNS and not ENTITY_LAYER.fullmatch(name) for name in given):
        raise OptionError(f"{request.name} is CoNLL-U, so give --tag-column one of: upos, xpos, feats, ner.")
    if given or request.known.get("format") == "conllu":
        return given or request.known["tag_column"]
    return familiar(["upos"], {name: set(cells(rows[:5000], name)) for name in (*TAG_COLUMNS, "ner")}, request)


def read_conllu(lines: Lines, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    records: list[Record] = []
    layers, cleaner = [], TagCleaner(request)
    for batch in parsed(lines, request.name):
        if not records:
            layers = tag_columns([row for _, rows in batch for row in rows], request)
            cleaner.missing = None if layers == ["feats"] else "_"  # a word may well have no features
        for record, rows in batch:
            try:
                record.tags = [cleaner.clean(cells(rows, name)) for name in layers]
            except BadCell as error:
                raise DataError(f"{request.name}, the sentence at {record.place}: {error}.") from None
            records.append(record)
    if records and set(cleaner) <= {"_"}:
        raise DataError(f"{request.name} has no tags in its column {layers[0]}. Choose another with --tag-column.")
    request.listener.report(f"{request.name}: CoNLL-U; tags from {', '.join(layers)}.")
    return records, {"format": "conllu", "tag_column": layers} | cleaner.finish()


def tagged_line(line: str, column: str, tags: Sequence[Any]) -> str:
    content, end = split_end(line)
    row = content.split("\t")
    if column in TAG_COLUMNS:
        row[COLUMNS.index(column)] = as_cell(tags[0]).replace(" ", "_")
    elif column == TREE:
        for at, value in zip(map(COLUMNS.index, TREE_COLUMNS), tags, strict=True):
            row[at] = row[at] if value is None else as_cell(value).replace(" ", "_")
    else:
        items = [item for item in row[9].split("|") if not ENTITY_LAYER.fullmatch(item.partition("=")[0].lower())]
        items += [f"NER{at + 1 if at else ''}={as_cell(tag)}" for at, tag in enumerate(tags) if not at or tag != "O"]
        row[9] = "|".join(item for item in items if item.strip() != "_")
    return "\t".join(row) + end


def with_tags(sentence: Sentence, column: str, layers: list[list[Any]]) -> str:
    """A sentence as its file has it, but for one column."""
    lines = sentence.lines.copy()
    for at, *tags in zip(sentence.word_lines, *layers, strict=True):
        lines[at] = tagged_line(lines[at], column, tags)
    return "".join([*sentence.before, *lines, sentence.after])


def new_conllu(
    number: int, words: list[str], tokens: list[Mark], joined: list[bool], column: str, layers: list[list[Any]]
) -> str:
    """`tokens` are the words as they were written, and `joined` says of each whether no space follows it."""
    text, lines = [], []
    for (start, end, form), join in zip(tokens, joined, strict=True):
        text.append(as_cell(form) + " " * (not join))
        spacing = "SpaceAfter=No" if join else "_"
        if end - start > 1:
            lines.append("\t".join([f"{start + 1}-{end}", as_cell(form), *"_" * 7, spacing]) + "\n")
            spacing = "_"
        for at in range(start, end):
            row = [str(at + 1), as_cell(words[at]), *"_" * 7, spacing]
            lines.append(tagged_line("\t".join(row) + "\n", column, [layer[at] for layer in layers]))
    return f"# sent_id = {number}\n# text = {''.join(text).rstrip()}\n{''.join(lines)}\n"
