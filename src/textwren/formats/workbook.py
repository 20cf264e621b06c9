"""Excel workbooks."""

import dataclasses
import datetime
import io
import tempfile
import traceback
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from textwren.errors import DataError
from textwren.formats.grid import TITLE_ROWS, grid_table, is_blank, known_names
from textwren.formats.json_records import cell_text
from textwren.formats.streams import BLOCK_ROWS
from textwren.formats.table import Block, Request, Table, as_text, fold

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}


def fit(sheet: Any, request: Request) -> int:
    """0: too narrow for the job; 1: a table; 2: a table with familiar column names."""
    rows = [[as_text(cell) for cell in row] for row in sheet.to_python(nrows=3 * TITLE_ROWS) if not is_blank(row)]
    rows = [row for row in rows if sum(map(bool, row)) > request.labelled]
    return (len(rows) > 1) + (len(rows) > 1 and any(known_names(row, request) for row in rows[:TITLE_ROWS]))


def choose_sheet(book: Any, request: Request) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in found], request.options.sheet
    if wanted is not None:
        matches = [name for name in names if fold(name) == fold(wanted)]
        matches += [name for number, name in enumerate(names, 1) if str(number) == wanted]
        if not matches:
            raise DataError(f"{request.name} has no sheet {wanted!r}. Give --sheet one of: {', '.join(names)}.")
        return book.get_sheet_by_name(wanted if wanted in names else matches[0], load_merged_cells=True)
    visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in visible]
    sheets = [sheet for sheet in sheets if sheet.start is not None]
    if not sheets:
        raise DataError(f"{request.name} is empty: no visible sheet has any rows.")
    fits = [fit(sheet, request) for sheet in sheets]
    best = [sheet for sheet, score in zip(sheets, fits, strict=True) if score == max(fits)]
    if len(best) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in best)
        raise DataError(f"{request.name} has several sheets that could hold the data: {listed}. Choose with --sheet.")
    if len(sheets) > 1:
        request.listener.notice(f"{request.name}: reading only the sheet {best[0].name!r}. --sheet chooses another.")
    return best[0]


def merged_ranges(sheet: Any) -> list[Any]:
    from python_calamine import MergedCellsNotSupported

    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # an OpenDocument sheet
        return []


def sheet_blocks(sheet: Any) -> Iterator[Block]:
    from python_calamine import CellError

    def typed(cell: Any) -> Any:
        if type(cell) is float:
            # Excel has only floats, and 101 must not become 101.0.
            return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        return cell.value if isinstance(cell, CellError) else cell

    rows, size = sheet.to_python(preserve_errors=True), BLOCK_ROWS // 8
    # A label that is merged down over several rows belongs to each of them.
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in merged_ranges(sheet):
        top, bottom, column = top - first_row, bottom - first_row, left - first_column
        if left == right and 0 <= top < len(rows) and 0 <= column < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[column] = rows[top][column]
    for start in range(0, len(rows), size):
        block = [[cell if type(cell) is str else typed(cell) for cell in row] for row in rows[start : start + size]]
        first = first_row + start + 1
        yield Block(block, range(first, first + len(block)))


def read_workbook(stream: BinaryIO, request: Request) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        sheet = choose_sheet(CalamineWorkbook.from_filelike(stream), request)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise DataError(
                f"{request.name} has a sheet that spans too many cells. Delete the rows and columns beyond the table, "
                "or save it as CSV."
            ) from None
        raise DataError(
            f"{request.name} isn't a workbook, or is damaged or has a password ({error}). Save it again as .xlsx."
        ) from None
    request = dataclasses.replace(request, name=f"{request.name}, sheet {sheet.name!r}")
    return grid_table(sheet_blocks(sheet), request, unit="row")


def too_large(what: str) -> DataError:
    return DataError(f"An .xlsx file can't hold {what}. Write to .csv, .jsonl or .parquet instead.")


def write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> None:
    # What Excel would round or shift goes in as text: long integers, NaN, time zones and early dates.
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < (10**15 if isinstance(value, int) else float("inf")):
        sheet.write_number(row, column, value)
    elif type(value) in formats and value.year > 1900 and not getattr(value, "tzinfo", None):
        sheet.write_datetime(row, column, value, formats[type(value)])
    elif text := cell_text(value).encode(errors="backslashreplace").decode():
        if len(text.encode("utf-16-le")) > 2 * MAX_CHARACTERS:
            raise too_large(f"the text of record {row}: a cell's limit is {MAX_CHARACTERS:,} characters")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


def fill_sheet(book: Any, names: list[str], batches: Iterable[list[dict[str, Any]]]) -> None:
    sheet = book.add_worksheet()
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in DATE_FORMATS.items()}
    for row, record in enumerate(chain([{name: name for name in names}], chain.from_iterable(batches))):
        if row == MAX_ROWS:
            raise too_large(f"more than {MAX_ROWS - 1:,} rows below the header")
        for column, name in enumerate(names):
            write_cell(sheet, row, column, record.get(name), formats)


def write_workbook(
    stream: BinaryIO, names: list[str], batches: Iterable[list[dict[str, Any]]], beside: str | None
) -> None:
    """`beside` is the folder for temporary files."""
    import xlsxwriter

    if len(names) > MAX_COLUMNS:
        raise too_large(f"more than {MAX_COLUMNS:,} columns")
    packed = io.BytesIO()  # a zip file needs to seek, and the output may be a pipe
    try:
        with (
            tempfile.TemporaryDirectory(prefix=".textwren-", dir=beside) as folder,
            xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
        ):
            fill_sheet(book, names, batches)
    except xlsxwriter.exceptions.FileCreateError as error:
        traceback.clear_frames(error.args[0].__traceback__)  # closes its zip file, which would complain later
        raise error.args[0] from None
    stream.write(packed.getbuffer())
