"""The quick way through a large, clean CSV file: its decimals go straight to floats, and are never held as text."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from vinelang.data.naming import hints_at_dates, is_id_name, is_time_name
from vinelang.data.reading import delimited, limits, numerals
from vinelang.data.reading.grid import Cells, sample, trimmed
from vinelang.data.reading.layout import Block, find_block
from vinelang.data.reading.options import Options, Remarks
from vinelang.data.reading.vocabulary import TOTAL
from vinelang.errors import InputError

LARGE = 2_000_000  # bytes
_END_BYTES = 1 << 16


def clean_block(path: Path, options: Options) -> Block | None:
    """None unless the file is one header line and then even rows, in UTF-8 with commas."""
    size = path.stat().st_size
    if size < LARGE or path.suffix.lower() != ".csv" or options != Options(field=options.field, dates=options.dates):
        return None
    limits.check_size(size, size)
    ends = _both_ends(path)
    if ends is None:
        return None
    types = [
        pa.float64() if _is_decimal(*column) else pa.string() for column in zip(ends.names, ends.columns, strict=True)
    ]
    if pa.float64() not in types:  # a float is also what makes a second header, further down, fail
        return None
    columns = delimited.even_columns(pa.OSFile(str(path)), ",", types, skip_rows=1)
    if columns is None or columns[0].null_count or any(map(_has_controls, columns)):
        return None
    columns = [trimmed(column) if column.type == pa.string() else column for column in columns]
    return Block(ends.names, columns, np.arange(1, len(columns[0]) + 1), ends.grid)


def _both_ends(path: Path) -> Block | None:
    """The first and last lines as a table, if there is nothing to remark on them."""
    with path.open("rb") as stream:
        head = stream.read(_END_BYTES) + stream.readline(LARGE // 4) + stream.readline(LARGE // 4)
        stream.seek(-max(_END_BYTES // 4, 2 * head.find(b"\n")), os.SEEK_END)
        tail = stream.read().partition(b"\n")[2]
    remarks = Remarks()
    try:
        grid = delimited.read_grid(delimited.as_utf8(head + tail, "utf-8", remarks), remarks)
        block = find_block(grid, 1, remarks)
    except InputError:
        return None
    is_whole = grid.widths is None and len(block.rows) == len(grid.filled) - 1 and len(block.names) == len(grid.columns)
    if remarks.notes or not is_whole or not tail or any(map(TOTAL.fullmatch, grid.rows(block.rows[-1:])[0])):
        return None
    return block


def _is_decimal(name: str, cells: Cells) -> bool:
    some = sample(cells)
    if not any(map(numerals.proves_point, some)) or is_id_name(name) or is_time_name(name) or hints_at_dates(name):
        return False
    return numerals.plain_numbers(cells) is not None


def _has_controls(cells: Cells) -> bool:
    """A line end in a cell may be the work of an open quote."""
    if cells.type != pa.string():
        return False
    return any(np.frombuffer(chunk.buffers()[2] or b"", np.uint8).min(initial=32) < 32 for chunk in cells.chunks)
