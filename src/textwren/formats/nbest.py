"""N-best lists: Moses lines, or a table with a row for each hypothesis."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from textwren.errors import DataError
from textwren.formats.corpus import is_plain, text_batches
from textwren.formats.inputs import open_inputs
from textwren.formats.labels import BadCell, number
from textwren.formats.streams import StrPath, display_name
from textwren.formats.table import as_text, fold
from textwren.options.reading import ReadOptions
from textwren.progress import Listener

_NAMES = {
    "id": ("id", "utterance", "utterance_id", "utt_id", "sentence_id", "segment"),
    "score": ("score", "logprob", "am_score", "acoustic_score"),
}


@dataclass
class NBest:
    """The hypotheses for one input: each one's text and score, and its whole record."""

    hypotheses: list[tuple[str, float]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)


def _rows(path: StrPath, options: ReadOptions, listener: Listener) -> Any:
    """Each hypothesis's line, id, text, score and record."""
    name = display_name(path)
    if is_plain(path, options):
        for line, text in enumerate(
            chain.from_iterable(fields[0] for fields in text_batches(path, options, listener)), 1
        ):
            if len(cells := [cell.strip() for cell in text.split("|||")]) < 3 and text.strip():
                raise DataError(
                    f"{name}, line {line}: expected `id ||| text ||| features ||| score`. For a table, add --format."
                )
            if text.strip():
                yield line, cells[0], cells[1], cells[min(3, len(cells) - 1)], {"id": cells[0], "text": cells[1]}
        return
    with open_inputs(path, options, listener) as reader:
        table = reader.table
        found = {role: [each for each in table.names if fold(each) in names] for role, names in _NAMES.items()}
        if not found["id"]:
            raise DataError(f"{name} needs a column `id` that says which hypotheses belong together.")
        if not found["score"]:
            listener.notice(f"{name} has no column `score`, so the language model decides alone.")
        for block in table.blocks:
            texts = map(" ".join, zip(*(table.texts(block, column) for column in reader.columns.text), strict=True))
            for line, text, record in zip(block.lines, texts, table.records(block), strict=True):
                score = record.get(found["score"][0]) if found["score"] else 0
                yield line, as_text(record.get(found["id"][0])), text, score, record


def read_nbest(path: StrPath, options: ReadOptions, listener: Listener) -> list[NBest]:
    """The lists, in the order that their ids first appear."""
    lists: dict[str, NBest] = {}
    for line, key, text, given, record in _rows(path, options, listener):
        try:
            score = number(given)
        except BadCell as error:
            raise DataError(f"{display_name(path)}, line {line}, the score: {error}.") from None
        if score is None or not key:
            raise DataError(f"{display_name(path)}, line {line}: a hypothesis needs an id and a score.")
        entry = lists.setdefault(key, NBest())
        entry.hypotheses.append((text, score))
        entry.records.append(record if len(record) > 2 else {**record, "score": score})
    if not lists:
        raise DataError(f"{display_name(path)} is empty: it has no hypotheses.")
    return list(lists.values())
