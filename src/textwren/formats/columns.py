"""Working out which columns hold the text and the label, from their names and their first rows."""

import re
from collections.abc import Callable
from typing import Any

from textwren.errors import DataError, OptionError
from textwren.formats.grid import LETTER
from textwren.formats.names import LABEL_NAMES, TEXT_NAMES
from textwren.formats.table import Columns, Request, Table, fold

ID_NAME = re.compile(r"(.*_)?(id|uuid|guid|idx|index)|unnamed:_\d+|__index_level_\d+__", re.IGNORECASE)
NUMBER = re.compile(r"[+−-]?(\d[\d.,]*|\.\d+)([eE][+-]?\d+)?")
UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{4}")


class Profile:
    """What the first rows show about a column."""

    def __init__(self, name: str, values: list[Any]) -> None:
        self.name, self.folded = name, fold(name)
        values = [value for value in values if value is not None and value != ""]
        cells = [str(value)[:300].strip() for value in values]
        count = max(len(cells), 1)
        self.filled = bool(cells)
        self.length = sum(map(len, cells)) / count
        self.share_of_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / count
        self.numeric = self.share_of_numbers > 0.9
        self.fractional = self.numeric and any(re.search(r"\.\d*[1-9]", cell) for cell in cells)
        self.lettered = 2 * sum(isinstance(value, str) and bool(LETTER.search(value)) for value in values) >= count
        self.wordy = self.lettered and 2 * sum(" " in c or bool(UNSPACED_SCRIPT.search(c)) for c in cells) >= count
        self.repeats = len(set(cells)) <= 0.7 * len(cells)
        self.unique = len(set(cells)) == len(cells) > 2 and not isinstance(values[0], list | dict)
        numbers = [int(cell) for cell in cells if cell.isdecimal()]
        counts_up = self.unique and len(numbers) == len(cells) and numbers == sorted(numbers)
        self.is_id = bool(ID_NAME.fullmatch(self.folded)) and not self.repeats
        self.may_be_id = self.is_id or counts_up


def narrowed(profiles: list[Profile], *tests: Callable[[Profile], bool]) -> list[Profile]:
    """Apply each test in turn, unless it would leave nothing."""
    for test in tests:
        profiles = [profile for profile in profiles if test(profile)] or profiles
    return profiles


def text_candidates(profiles: list[Profile]) -> list[Profile]:
    if exact := [profile for profile in profiles if profile.folded == "text"]:
        return exact
    profiles = [each for each in profiles if each.folded in TEXT_NAMES or (each.lettered and not each.is_id)]
    profiles = narrowed(
        [each for each in profiles if each.folded not in LABEL_NAMES],
        lambda each: each.filled,
        lambda each: each.wordy or (each.folded in TEXT_NAMES and not each.repeats),
        lambda each: not each.repeats or each.length > 40 or each.folded in TEXT_NAMES,
    )
    if named := [each.length for each in profiles if each.folded in TEXT_NAMES]:
        return [each for each in profiles if each.folded in TEXT_NAMES or each.length > max(named)]
    longest = max((each.length for each in profiles), default=0)
    return [each for each in profiles if 2 * each.length > longest]


def label_candidates(profiles: list[Profile], numeric: bool) -> list[Profile]:
    if exact := [profile for profile in profiles if profile.folded in ("label", "labels")]:
        return exact
    # A column with one value stays plausible: the file may be sorted by label.
    return narrowed(
        [each for each in profiles if not each.is_id],
        lambda each: each.filled or each.folded in LABEL_NAMES,
        lambda each: each.numeric or not numeric,
        lambda each: each.folded in LABEL_NAMES,
        lambda each: not each.may_be_id,
        lambda each: numeric or not each.unique,
        lambda each: numeric or not each.fractional,
    )


def find_column(table: Table, wanted: str, by_number: bool = True) -> str | None:
    if wanted.isdigit() and table.headed and not by_number:
        return None  # a position in a table with no header says nothing about one with a header
    if wanted in table.positions:
        return wanted
    matches = [name for name in table.names if fold(name) == fold(wanted)]
    if by_number:
        matches += [name for number, name in enumerate(table.names, 1) if str(number) == wanted]
    return matches[0] if matches else None


def given_column(table: Table, wanted: str, flag: str) -> str:
    name = find_column(table, wanted)
    if name is None:
        kind = f"is read as {table.layout}, so it has" if table.layout else "has"
        hint = "" if table.headed else " If its first row is a header, add --header yes."
        raise DataError(f"{table.name} {kind} no column {wanted!r}. Give {flag} one of: {listed(table.names)}.{hint}")
    return name


def listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))


def doubt(table: Table, role: str, candidates: list[Profile]) -> str:
    if len(candidates) == 1:
        return ""
    if not candidates:
        return f" No column looks like the {role}: name one of {listed(table.names)} with --{role}-column."
    hint = ", or repeat it to join several" if role == "text" else ""
    return f" The {role} could be {listed([each.name for each in candidates])}: choose with --{role}-column{hint}."


def choose_columns(
    table: Table, request: Request, numeric: bool = False, weight: str | None = None, pair: bool = False
) -> Columns:
    """Options come first, then the names that the model remembers, then what the table itself shows."""
    text = [given_column(table, name, "--text-column") for name in request.options.text_column or []]
    label = getattr(request.options, "label_column", None)
    label = label and given_column(table, label, "--label-column")
    if label in text:
        raise OptionError(f"--text-column and --label-column both name {label!r}. Give them different columns.")
    if table.layout:
        return Columns(text or ["text"], (label or "label") if request.labelled else None)
    if remembered := request.remembered:
        found = [find_column(table, name, by_number=False) for name in remembered.text]
        if not text and all(found) and label not in found:
            text = [name for name in found if name]
        elif not text and any(found):
            request.listener.notice(f"{table.name} lacks some of the model's text columns: {listed(remembered.text)}.")
        if request.labelled and not label and remembered.label:
            label = find_column(table, remembered.label, by_number=False)
            label = None if label in text else label
    if text and (label or not request.labelled):
        return Columns(text, label)

    free = [name for name in table.names if name not in (*text, label, weight)]
    profiles = [Profile(name, table.column(table.sample, name)) for name in free]
    problems = ""
    if not text:
        candidates = profiles if len(table.names) == 1 else text_candidates(profiles)
        if pair:
            wordy = [each for each in profiles if each.wordy and each.folded not in LABEL_NAMES]
            candidates = wordy if len(wordy) == 2 else candidates
        problems, text = (
            "" if pair and len(candidates) == 2 else doubt(table, "text", candidates),
            [each.name for each in candidates],
        )
    if request.labelled and not label:
        candidates = label_candidates([each for each in profiles if each.name not in text], numeric)
        problems += doubt(table, "label", candidates)
        label = candidates[0].name if candidates else None
    if problems:
        raise DataError(f"{table.name}: it isn't clear which columns to use.{problems}")
    return Columns(text, label)


def describe(table: Table, columns: Columns) -> str:
    if table.layout:
        return f"{table.name}: {table.layout}."
    kind = "columns" if len(columns.text) > 1 else "column"
    label = f", label from column {columns.label!r}" if columns.label else ""
    return f"{table.name}: {'' if table.headed else 'no header; '}text from {kind} {listed(columns.text)}{label}."
