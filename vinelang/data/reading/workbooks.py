"""A sheet of an Excel workbook to a grid of cells."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from vinelang.data.reading import limits
from vinelang.data.reading.grid import Grid
from vinelang.data.reading.options import Remarks
from vinelang.data.reading.unpacking import ZIP, damage_as, open_zip
from vinelang.data.reading.vocabulary import OUR_MARK
from vinelang.errors import InputError, day, listing, suggestion

Sheets = dict[str, Callable[[], Iterable[list[Any]]]]
_MOST_ROWS = 1 << 20


def read_sheet(content: bytes, wanted: str | int | None, remarks: Remarks) -> Grid | pd.DataFrame:
    """A frame if `save` was the last to write the workbook, since its cells then mean just what they hold."""
    with damage_as("Excel workbook"), warnings.catch_warnings(action="ignore"):
        sheets, is_ours = _modern_sheets(content) if content.startswith(ZIP) else (_old_sheets(content), False)
        name = _chosen(sheets, wanted)
        rows, width = [], 0
        for row in islice(sheets[name](), _MOST_ROWS):
            rows.append(row)
            width = max(width, len(row))
            limits.check_shape(len(rows), width, limits.MOST_SHEET_CELLS)
        if is_ours:
            return _as_saved(rows, width)
    if others := [f'"{other}"' for other in sheets if other != name]:
        remarks.notes.append(f'Sheet "{name}"; `sheet=` takes {listing(others)}')
    return Grid.of_rows([[_spelt(value) for value in row] for row in rows])


def _as_saved(rows: list[list[Any]], width: int) -> pd.DataFrame:
    frame = pd.DataFrame([row + [None] * (width - len(row)) for row in rows[1:]], columns=rows[0])
    for name, column in frame.items():
        if column.dtype == object:  # flags or numbers with gaps, or infinities, for which a sheet has no value
            frame[name] = column.astype("boolean" if pd.api.types.infer_dtype(column) == "boolean" else float)
    return frame


def _chosen(sheets: Sheets, wanted: str | int | None) -> str:
    names = list(sheets)
    if wanted is None:
        # A cover or a sheet of notes has no rows of several cells.
        return next((name for name in names if _has_table(sheets[name]())), names[0])
    by_name = {name.casefold(): name for name in names}
    if name := by_name.get(str(wanted).casefold()):
        return name
    if isinstance(wanted, int) and wanted <= len(names):
        return names[wanted - 1]
    raise InputError(f"there is no sheet {wanted}", suggestion(str(wanted), names, "sheets"), about="sheet")


def _has_table(rows: Iterable[list[Any]]) -> bool:
    wide = (row for row in islice(rows, 100) if sum(value not in (None, "") for value in row) > 1)
    return len(list(islice(wide, 2))) == 2


def _modern_sheets(content: bytes) -> tuple[Sheets, bool]:
    from openpyxl import load_workbook

    open_zip(content)
    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    in_order = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    sheets: Sheets = {sheet.title: partial(_modern_rows, sheet) for sheet in in_order}
    return sheets, book.properties.lastModifiedBy == OUR_MARK


def _modern_rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # exporters often state them wrongly
    for cells in sheet.iter_rows():
        row = [_shown(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        yield row


def _shown(cell: Any) -> Any:
    """A policy number may owe its leading zeros to the cell's format."""
    value = cell.value
    if type(value) is int and cell.has_style and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def _old_sheets(content: bytes) -> Sheets:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    return {sheet.name: partial(rows, sheet) for sheet in book.sheets()}


def _spelt(value: Any) -> str:
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from being taken for thousands.
        text = repr(value)
        return f"{text}0" if text[-4:-3] == "." else text.removesuffix(".0")
    if isinstance(value, datetime):
        return day(value)
    return "" if value is None else str(value)
