"""brat's standoff format: each text in a .txt file, and its spans in an .ann file of the same name."""

import io
import os
import re
from contextlib import ExitStack
from itertools import pairwise
from typing import Any

from textwren.errors import DataError
from textwren.formats.detect import is_folder
from textwren.formats.folders import decoded, list_files, naming_damage, read_file
from textwren.formats.labels import single_label
from textwren.formats.plurals import counted, several
from textwren.formats.streams import extensions, stem
from textwren.formats.tagged.records import Record
from textwren.formats.tagged.request import TaggedRequest

SPAN = re.compile(r"T\S*\s+(\S+) +(\d{1,18} +\d{1,18}(?:;\d{1,18} \d{1,18})*)(?:\s(.*))?", re.DOTALL)
OTHER_LINE = re.compile(r"[REAMN#*]\S*\s|\s*$")
"""Relations, events, attributes and notes."""


def partner(path: str, extension: str) -> str:
    """The other file of a pair."""
    endings = (extension, extension.upper(), extension + extensions(path)[1])
    return next(filter(os.path.exists, (stem(path) + ending for ending in endings)), stem(path) + extension)


def annotated(text: str, annotations: str, name: str, document: int) -> Record:
    spans, quoted = [], []
    for number, line in enumerate(io.StringIO(annotations.removeprefix("\ufeff"), newline=None), 1):
        if OTHER_LINE.match(line):
            continue
        if not (found := SPAN.fullmatch(line.rstrip("\n"))):
            raise DataError(f"{name}, line {number}: not a brat span. Write one like T1, a tab, PER 0 3, a tab, Ada.")
        parts = [list(map(int, part.split())) for part in found[2].split(";")]
        # brat cuts a span at each line break, which leaves nothing out.
        if any(end > start or text[end:start].strip() for (_, end), (start, _) in pairwise(parts)):
            raise DataError(
                f"{name}, line {number}: the span is discontinuous ({found[2]}), which a tagger can't learn. "
                "Make it one span, or several."
            )
        spans.append((parts[0][0], parts[-1][1], single_label(found[1])))
        quoted.append(found[3] or None)
    # brat counts a byte-order mark as a character, but an editor may have added the mark since.
    if not spans or text[spans[0][0] : spans[0][1]] != quoted[0]:
        text = text.removeprefix("\ufeff")
    return Record(name, document, text=text, spans=spans, quoted=quoted)


def read_brat(path: str, request: TaggedRequest) -> tuple[list[Record], dict[str, Any]]:
    contents: dict[str, dict[str, tuple[str, str]]] = {".txt": {}, ".ann": {}}
    with ExitStack() as stack, naming_damage(path):
        if is_folder(path):
            listed, read = list_files(path, stack)
            files = {os.path.join(path, *parts): handle for parts, handle in listed.items()}
        else:
            names = [path, partner(path, ".txt" if extensions(path)[0] == ".ann" else ".ann")]
            files, read = {name: name for name in names}, read_file
        for name, handle in files.items():
            if (kind := extensions(name)[0]) in contents:
                contents[kind][stem(name)] = name, decoded(read(handle), name, request.options.encoding)
    texts, annotations = contents.values()
    if not annotations:
        raise DataError(f"{path} holds no brat .ann files. Give a folder that does, or one file of tagged text.")
    records: list[Record] = []
    for key, (name, lines) in sorted(annotations.items()):
        if key not in texts:
            raise DataError(f"{name} has no text beside it. Put its .txt file in the same folder.")
        records.append(annotated(texts[key][1], lines, name, len(records)))
    if alone := [name for key, (name, _) in texts.items() if key not in annotations]:
        request.listener.notice(f"{path}: {counted(alone, 'text', 'with no .ann file, skipped')}.")
    request.listener.report(f"{path}: brat; {several(len(records), 'texts')}.")
    return records, {"format": "brat"}
