"""Which format a text file of tagged text, or of text to tag, is in."""

import re

from textwren.errors import DataError
from textwren.formats.detect import JSON_START, Lines, guess_format
from textwren.formats.streams import extensions
from textwren.formats.tagged import brackets
from textwren.formats.tagged.conll import is_header, looks_like_columns
from textwren.formats.tagged.conllu import looks_like_conllu
from textwren.formats.tagged.outputs import column_kind
from textwren.formats.tagged.prose import is_wrapped
from textwren.formats.tagged.request import TaggedRequest

SPREADSHEET_ROW = re.compile(r'[^\t]*[,;]"?(O|[BI]-[^\s",;]+)"?\s*|".*"\t"[^"]+"\s*|[,;\s]*')
"""A word and its tag with a comma or a semicolon between them, or in quotes."""


def tagged_format(path: str, lines: Lines, request: TaggedRequest) -> str:
    head, named = lines.head, column_kind(path)
    filled = [line for line in head if not line.isspace()]
    if not head or (not filled and (request.labelled or named or request.options.format in ("conll", "conllu"))):
        raise DataError(f"{request.name} is empty.")
    if request.options.format or lines.kind in ("json", "jsonl", "csv") or not filled:
        return lines.kind or "text"
    if named == "conllu" or looks_like_conllu(head):
        return "conllu"
    if not named and (extensions(path)[0] in brackets.EXTENSIONS or brackets.looks_like_brackets(head)):
        return "brackets"
    if not named and JSON_START.match("".join(filled[:4])) and not looks_like_columns(head, labelled=False):
        return "json"
    if request.options.header == "yes" or (is_header(filled[0]) and any(mark in filled[0] for mark in "\t,;|")):
        table = "tsv" if "\t" in filled[0] else "csv"
        if request.labelled or lines.kind or guess_format(head, request, lines.piped) == table:
            return table
    if request.labelled and all(SPREADSHEET_ROW.fullmatch(line[:500]) for line in filled[:100]):
        return "tsv" if "\t" in filled[0] else "csv"
    asked = request.options.word_column and str(request.options.word_column).isdecimal()
    if named or asked or (not request.options.text_column and looks_like_columns(head, request.labelled)):
        return "conll"
    kind = lines.kind or guess_format(head, request, lines.piped)
    if kind == "text" and not request.labelled and is_wrapped(head):
        request.listener.report(
            f"{request.name}: the lines are wrapped, so the whole file is one text. "
            "For one text a line, use --format text."
        )
        return "document"
    return kind
