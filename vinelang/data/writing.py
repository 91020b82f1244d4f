"""A table to a file, at full precision, with any labels in the first column. Text stays text."""

from __future__ import annotations

import io
import json
import math
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from vinelang.data.naming import is_id_name
from vinelang.data.reading.labels import guarded
from vinelang.data.reading.layout import is_value
from vinelang.data.reading.vocabulary import ALL_GAPS, GAPS, OUR_MARK
from vinelang.errors import InputError, day

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_NOT_IN_A_SHEET = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(frame: pd.DataFrame, ending: str, stream: BinaryIO) -> None:
    try:
        _WRITERS[ending](_flat(frame), stream)
    except UnicodeEncodeError as error:
        raise InputError(f"the text {error.object[:40]!a} is not valid Unicode", "correct it at its source") from None


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Labels as columns, each column with a name of its own, and whatever is no number, date or flag as text."""
    if frame.index.dtype.kind != "i" or frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)
    columns: dict[str, pd.Series] = {}
    for label, column in frame.reset_index(drop=True).items():
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        while name in columns:
            name += "_"
        if column.dtype.kind == "O" and column.dtype != "str":
            column = column.astype(object).infer_objects()
        if column.dtype.kind not in "iufbM" and pd.api.types.infer_dtype(column) != "boolean":
            column = column.astype("str")
        columns[name] = column.dt.tz_localize(None) if column.dtype.kind == "M" else column
    return pd.DataFrame(columns)


def _write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    columns = {guarded(name): _guarded_column(name, column) for name, column in frame.items()}
    # With these line ends, a cell that holds either kind is quoted.
    pd.DataFrame(columns).to_csv(stream, index=False, encoding="utf-8", lineterminator=_line_end(frame))


def _line_end(frame: pd.DataFrame) -> str:
    texts = [frame.columns, *(column for _, column in frame.items() if column.dtype == "str")]
    return "\r\n" if len(frame.columns) and any(text.str.contains("\r").any() for text in texts) else "\n"


def _guarded_column(name: str, column: pd.Series) -> pd.Series:
    """An apostrophe marks text that a spreadsheet would run, or that `load` would take for something else."""
    if column.dtype != "str":
        return column
    texts = column.dropna().unique().tolist()
    is_code = is_id_name(name) or all(text.isdigit() for text in texts)
    values = {text for text in texts if text in ALL_GAPS or (not is_code and is_value(text))}
    if 2 * column.isin(values).sum() < column.count():
        values = set()
    return column.map({text: guarded(text, anyway=text in values or text in GAPS) for text in texts})


def _write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    from pyarrow import parquet

    table = pa.Table.from_pandas(frame, preserve_index=False)
    parquet.write_table(table.replace_schema_metadata({**table.schema.metadata, OUR_MARK: ""}), stream)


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

    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        message = f"a sheet holds {_SHEET_ROWS - 1:,} rows by {_SHEET_COLUMNS:,} columns, and this table is larger"
        raise InputError(message, "save it as .csv or .parquet")
    book = Workbook()
    book.properties.creator = book.properties.lastModifiedBy = OUR_MARK
    sheet: Any = book.active
    sheet.freeze_panes = "A2"
    for position, (name, column) in enumerate(frame.items(), 1):
        _fill(sheet.cell(1, position), name)
        sheet.column_dimensions[sheet.cell(1, position).column_letter].width = min(40, max(12, len(name) + 2))
        for row, value in enumerate(column.tolist(), 2):
            _fill(sheet.cell(row, position), value)
    packed = io.BytesIO()  # a failed write would leave openpyxl's archive open, to complain later
    book.save(packed)
    stream.write(packed.getbuffer())


def _fill(cell: Any, value: Any) -> None:
    if pd.isna(value):
        return
    if isinstance(value, str):
        if len(value) > _CELL_LENGTH or _NOT_IN_A_SHEET.search(value):
            raise InputError(f"a sheet cannot hold the text {value[:40]!a}", "save the table as .csv or .parquet")
        cell.value, cell.data_type = value, "s"  # never a formula
    elif isinstance(value, datetime):
        cell.value = value.date() if value == value.replace(hour=0, minute=0, second=0, microsecond=0) else value
    elif isinstance(value, bool):
        cell.value = value
    else:
        # openpyxl would round to 16 digits, and a float needs 17.
        cell.value, cell.data_type = repr(value), "n" if math.isfinite(value) else "s"


_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".json": _write_json,
}
