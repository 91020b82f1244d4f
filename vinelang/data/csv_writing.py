"""A table as CSV that `load` reads back equal.

Arrow spells the cells, but its own writer would quote all text and write 1.0 as 1, which reads back as an integer.
"""

from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.naming import is_id_name
from vinelang.data.reading.grid import LONGEST_VALUE, Cells, flags, matches
from vinelang.data.reading.labels import guarded
from vinelang.data.reading.layout import VALUE_SHAPE
from vinelang.data.reading.vocabulary import ALL_GAPS, GAPS

_CELLS_AT_ONCE, _FEWEST_ROWS = 500_000, 1000
_SURELY_PLAIN = r'[0-9A-Za-z]([^",\r\n]*[0-9A-Za-z])?'
_ARROW_EXPONENT = 1e10  # from here on, Arrow writes amounts with an exponent
_TEXT = pa.large_string()


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """`frame` holds only numbers, dates, flags and text."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    columns = [_prepared(name, table[name]) for name in table.column_names]
    stream.write(",".join(_quoted(guarded(name)) for name in table.column_names).encode() + b"\n")
    gap = '""' if len(columns) == 1 else ""  # an empty line would be no row
    step = max(_FEWEST_ROWS, _CELLS_AT_ONCE // max(1, len(columns)))
    for start in range(0, len(table), step):
        cells = [_spelt(column.slice(start, step).combine_chunks()) for column in columns]
        lines = pc.binary_join_element_wise(*cells, _text(","), null_handling="replace", null_replacement=gap)
        whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
        stream.write(pc.binary_join(whole, _text("\n"))[0].as_buffer())
        stream.write(b"\n")


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, _TEXT)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if not text or any(mark in text for mark in '",\r\n') else text


def _prepared(name: str, column: Cells) -> Cells:
    """What depends on the whole column: how fine its times are, and which of its text needs a guard."""
    if pa.types.is_timestamp(column.type):
        for unit, coarser in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.all(pc.equal(pc.floor_temporal(column, unit=unit), column), min_count=0).as_py():
                return column.cast(coarser)
    column = column.cast(_TEXT) if pa.types.is_string(column.type) else column
    if column.type == _TEXT and (changes := _guards(name, column)):
        found = pc.index_in(column, pa.array(changes.keys(), _TEXT))
        return pc.coalesce(pc.take(pa.array(changes.values(), _TEXT), found), column)
    return column


def _guards(name: str, column: Cells) -> dict[str, str]:
    """An apostrophe marks text that a spreadsheet would run, or that `load` would take for something else."""
    if pc.all(pc.ascii_is_decimal(column)).as_py():
        return {}
    counted = pc.value_counts(column.drop_null())
    texts, counts = counted.field("values"), counted.field("counts").to_numpy()
    is_gap = flags(pc.is_in(texts, pa.array(ALL_GAPS, _TEXT)))
    misread = is_gap
    if not is_id_name(name):
        misread = is_gap | (flags(pc.less_equal(pc.utf8_length(texts), LONGEST_VALUE)) & matches(texts, VALUE_SHAPE))
    misread = misread & (2 * counts[misread].sum() >= counts.sum())
    odd = misread | is_gap | ~matches(texts, _SURELY_PLAIN) | matches(texts, "(?i)true|false")
    return {
        text: _quoted(guarded(text, anyway=anyway or text in GAPS))
        for text, anyway in zip(texts.filter(odd).to_pylist(), misread[odd], strict=True)
    }


def _spelt(cells: pa.Array) -> pa.Array:
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, _text("True"), _text("False"))
    text = cells.cast(_TEXT)
    if not pa.types.is_floating(cells.type):
        return text
    values = cells.to_numpy(zero_copy_only=False)
    is_large = np.abs(values) >= np.float64(_ARROW_EXPONENT)
    if (is_whole := (values == np.floor(values)) & ~is_large).any():
        text = pc.binary_join_element_wise(text, pc.if_else(is_whole, _text(".0"), _text("")), _text(""))
    if is_large.any():
        text = pc.replace_with_mask(text, is_large, pa.array(map(repr, values[is_large].tolist()), _TEXT))
    return text
