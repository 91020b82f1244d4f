"""A table to a file, at full precision, with any labels in the first column. Text stays text."""

import io
import json
import math
import re
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from vinelang.data.csv_writing import write_csv
from vinelang.data.reading.vocabulary import OUR_MARK
from vinelang.data.tidy import plainly_typed
from vinelang.errors import InputError, day

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_ROWS_JUDGED = 4096
_NOT_IN_A_SHEET = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(frame: pd.DataFrame, ending: str, stream: BinaryIO) -> None:
    try:
        _WRITERS[ending](_flat(frame), stream)
    except UnicodeEncodeError as error:
        raise InputError(f"the text {error.object[:40]!a} is not valid Unicode", "correct it at its source") from None


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Labels as columns, each column with a name of its own, and whatever is no number, date or flag as text."""
    if frame.index.dtype.kind != "i" or frame.index.name:
        frame = frame.copy().reset_index(allow_duplicates=True)  # pandas warns of adding to many separate columns
    columns: dict[str, pd.Series] = {}
    for label, column in frame.reset_index(drop=True).items():
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        while name in columns:
            name += "_"
        if column.dtype.kind == "O" and column.dtype != "str":
            column = column.astype(object).infer_objects()
        if column.dtype.kind not in "iufbM":
            column = column.astype("boolean" if pd.api.types.infer_dtype(column) == "boolean" else "str")
        columns[name] = plainly_typed(column)
    return pd.DataFrame(columns, copy=False)


def _write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from pyarrow import parquet

    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    # Trying a dictionary for ids and prices takes time, and makes the file larger.
    head = table.slice(0, _ROWS_JUDGED)
    repetitive = [name for name in head.column_names if len(head[name].unique()) < 0.9 * len(head)]
    marked = table.replace_schema_metadata({**table.schema.metadata, OUR_MARK: ""})
    parquet.write_table(marked, stream, use_dictionary=repetitive)


def _write_json(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """A list with an object per row."""
    names = [json.dumps(name) for name in frame.columns]
    stream.write(b"[")
    for position, row in enumerate(frame.itertuples(index=False, name=None)):
        members = ", ".join(f"{name}: {_json_value(value)}" for name, value in zip(names, row, strict=True))
        stream.write(f"{',' if position else ''}\n{{{members}}}".encode())
    stream.write(b"\n]\n")


def _json_value(value: Any) -> str:
    if pd.isna(value):
        return "null"
    if isinstance(value, float) and math.isinf(value):
        return "1e999" if value > 0 else "-1e999"  # JSON has no word for it, but readers round this to it
    if isinstance(value, datetime):
        return json.dumps(day(value).replace(" ", "T"))
    return json.dumps(value, default=lambda number: number.item())


def _write_excel(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if isinstance(value, datetime):
            return value.date() if value == value.replace(hour=0, minute=0, second=0, microsecond=0) else value
        if _is_written_exactly(value):
            return value
        # Text is never a formula. openpyxl would round a number to 16 digits, and a float needs 17.
        made = WriteOnlyCell(sheet, str(value))
        made.data_type = "s" if isinstance(value, str) or math.isinf(value) else "n"
        return made

    _refuse_unless_it_fits(frame)
    book = Workbook(write_only=True)
    book.properties.creator = book.properties.lastModifiedBy = OUR_MARK
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for position, name in enumerate(frame.columns, 1):
        sheet.column_dimensions[get_column_letter(position)].width = min(40, max(12, len(name) + 2))
    with closing(sheet):  # or after Ctrl-C it would complain later
        for row in (frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()):
            sheet.append([cell(value) for value in row])
    packed = io.BytesIO()  # a failed write would leave openpyxl's archive open, to complain later
    book.save(packed)
    stream.write(packed.getbuffer())


def _is_written_exactly(value: Any) -> bool:
    """By openpyxl, which takes a bare value more quickly than a cell."""
    if isinstance(value, str):
        return not value.startswith(("=", "#"))
    if isinstance(value, float):
        return value % 1 > 0 and float(f"{value:.16g}") == value
    return value is None or abs(value) < 1e15


def _refuse_unless_it_fits(frame: pd.DataFrame) -> None:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        message = f"a sheet holds {_SHEET_ROWS - 1:,} rows by {_SHEET_COLUMNS:,} columns, and this table is larger"
        raise InputError(message, "save it as .csv or .parquet")
    for texts in (frame.columns, *(column.dropna().unique() for _, column in frame.items() if column.dtype == "str")):
        for text in texts:
            if len(text) > _CELL_LENGTH or _NOT_IN_A_SHEET.search(text):
                raise InputError(f"a sheet cannot hold the text {text[:40]!a}", "save the table as .csv or .parquet")


_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": write_csv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".json": _write_json,
}
