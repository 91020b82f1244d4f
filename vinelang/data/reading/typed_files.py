"""Parquet and JSON, whose columns come with their types."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.reading import limits
from vinelang.data.reading.grid import Cells, to_frame
from vinelang.data.reading.unpacking import damage_as
from vinelang.data.reading.vocabulary import OUR_MARK
from vinelang.errors import InputError

PARQUET = b"PAR1"
_EXACT_IN_A_FLOAT = 2**53


def is_parquet(path: Path) -> bool:
    """Only an ordinary file can be looked into; a pipe would lose what is read."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(PARQUET)) == PARQUET


def read_parquet(source: pa.NativeFile) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether `save` wrote it."""
    from pyarrow import parquet

    with source, damage_as("Parquet file"):
        file = parquet.ParquetFile(source)
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        limits.check_size(max(stored, about.num_rows * about.num_columns, source.size()), source.size())
        table = file.read()
        table.validate(full=True)
        if OUR_MARK.encode() in (table.schema.metadata or {}):
            return table.to_pandas(), True
        # pandas stores its index after the columns, and two levels of names as the text of a tuple.
        index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", []) if type(name) is str]
        names = [*index, *(name for name in table.column_names if name not in index)]
        table = table.select(names) if index else table
        columns = [_plain(name, column) for name, column in zip(names, table.columns, strict=True)]
        frame = to_frame(columns, names)
    for name in index:
        if name.startswith("__index_level"):
            is_count = frame[name].dtype.kind == "i"
            frame = frame.drop(columns=name) if is_count else frame.rename(columns={name: ""})
    return frame, False


def _plain(name: str, column: Cells) -> Cells:
    """As floats, 64-bit integers, local times, flags or text."""
    if column.type in (pa.float64(), pa.bool_()):
        return column
    if pa.types.is_dictionary(column.type):
        return _plain(name, column.cast(column.type.value_type))
    if pa.types.is_nested(column.type):
        raise InputError(f"the cells of `{name}` hold lists or records", "export one plain value per cell")
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return pa.chunked_array([column.to_pandas(date_as_object=False).dt.tz_localize(None).dt.as_unit("us")])
    if pa.types.is_decimal(column.type) or pa.types.is_integer(column.type):
        if column.type in (pa.int64(), pa.int32()) and not column.null_count:
            return column.cast(pa.int64())
        digits = column.cast(pa.string())
        numbers = digits.cast(pa.float64())
        return digits if (pc.max(pc.abs(numbers)).as_py() or 0) >= _EXACT_IN_A_FLOAT else numbers
    is_float = pa.types.is_floating(column.type) or pa.types.is_null(column.type)
    return column.cast(pa.float64() if is_float else pa.large_string())


def read_json(content: bytes) -> pd.DataFrame:
    with damage_as("JSON file"):
        records = json.loads(content)
        if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
            raise InputError("it is not a list of records", 'write one object per row: [{"date": ..., "AAPL": ...}]')
        names = list(dict.fromkeys(name for record in records for name in record))
        limits.check_shape(len(records), len(names))
        return to_frame([_json_column(name, [each.get(name) for each in records]) for name in names], names)


def _json_column(name: str, values: list[object]) -> Cells:
    try:
        return _plain(name, pa.chunked_array([pa.array(values)]))
    except pa.ArrowException, OverflowError:
        raise InputError(f"`{name}` mixes kinds of value", "write null for a missing value, and ids as text") from None
