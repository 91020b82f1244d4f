"""The quick way through a large, clean CSV file.

Its first and last lines say which columns hold decimals, whole numbers or ISO dates. It is then read in pieces, and
each piece's text is dropped as soon as it is typed.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.naming import hints_at_dates, is_id_name, is_time_name
from vinelang.data.reading import dates, delimited, limits, numerals
from vinelang.data.reading.grid import Cells, sample, trimmed
from vinelang.data.reading.layout import Block, find_block
from vinelang.data.reading.options import Options, Remarks
from vinelang.data.reading.vocabulary import TICKER_NAMES, TOTAL, field_key
from vinelang.errors import InputError
from vinelang.parallel import parallel_map

Converter = Callable[[Cells], Cells | None]

LARGE = 2_000_000  # bytes
_END_BYTES = 1 << 15


def clean_block(path: Path, options: Options) -> Block | None:
    """None unless the file is one header line and then even rows, in UTF-8 with commas."""
    size = path.stat().st_size
    is_plain = replace(options, field=None, dates=None, jobs=1) == Options()
    if size < LARGE or path.suffix.lower() != ".csv" or not is_plain:
        return None
    limits.check_size(size, size)
    ends = _both_ends(path)
    if ends is None:
        return None
    cells = zip(*ends.grid.rows(ends.rows), strict=True)
    types = [pa.float64() if _is_decimal(*column) else pa.string() for column in zip(ends.names, cells, strict=True)]
    texts = [at for at, each in enumerate(types) if each == pa.string()]
    converters = {at: _converter(ends.names[at], ends.columns[at], at == 0, options) for at in texts}
    table = _Reader(path, types, converters, options.jobs).table()
    if table is None or table.column(0).null_count:
        return None
    return Block(ends.names, table.columns, np.arange(1, len(table) + 1), ends.grid)


@dataclass(frozen=True)
class _Reader:
    """`converters` has an entry for each column that is parsed as text."""

    path: Path
    types: list[pa.DataType]
    converters: dict[int, Converter | None]
    jobs: int

    def table(self) -> pa.Table | None:
        # A column that is no text is also what makes a second header, further down, fail.
        if len(self.converters) == len(self.types) and not any(self.converters.values()):
            return None
        pieces = []
        for piece in parallel_map(self._piece, self._spans(), self.jobs):
            if piece is None:
                return None
            pieces.append(piece)
        typed = [at for at, convert in self.converters.items() if convert]
        if failed := [at for at in typed if any(piece.field(at).type == pa.string() for piece in pieces)]:
            pieces.clear()
            has_decimals = len(self.converters) < len(self.types)
            return replace(self, converters=self.converters | dict.fromkeys(failed)).table() if has_decimals else None
        return pa.concat_tables(pieces)

    def _spans(self) -> list[tuple[int, int]]:
        """Of whole lines, from below the header."""
        size = self.path.stat().st_size
        step = 1 + size // (1 + size // delimited.piece_size(len(self.types)))
        with self.path.open("rb") as stream:
            starts = {stream.seek(near) + len(stream.readline()) for near in range(0, size, step)}
        return list(pairwise(sorted({*starts, size})))

    def _piece(self, span: tuple[int, int]) -> pa.Table | None:
        with self.path.open("rb") as stream:
            stream.seek(span[0])
            table = delimited.even_table(stream.read(span[1] - span[0]), ",", self.types)
        if table is None:
            return None
        for at, convert in self.converters.items():
            written = table.column(at)
            cells = trimmed(written)
            # Arrow does not take a quote after a space as a quote.
            if _has_controls(written) or (cells is not written and pc.any(pc.starts_with(written, ' "')).as_py()):
                return None
            typed = convert(cells) if convert else None
            table = table.set_column(at, str(at), cells if typed is None else typed)
        return table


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


def _is_decimal(name: str, cells: tuple[str, ...]) -> bool:
    some = [cell for cell in cells if cell]
    if not any(map(numerals.proves_point, some)) or is_id_name(name) or _names_dates(name):
        return False
    try:
        list(map(float, some))
    except ValueError:
        return False
    return True


def _names_dates(name: str) -> bool:
    return is_time_name(name) or hints_at_dates(name)


def _converter(name: str, cells: Cells, is_first: bool, options: Options) -> Converter | None:
    """How to type a column of which `cells` are the ends, if its other cells cannot change that."""
    some = sample(cells)
    if not some or options.dates or field_key(name) in TICKER_NAMES:
        return None
    if dates.readings(name, cells, some, is_first=is_first, form=None):
        return None if dates.as_iso(cells) is None else dates.as_iso
    if not name or _names_dates(name) or not all(cell.lstrip("-").isdigit() for cell in some):
        return None
    whole = numerals.whole_numbers(cells)
    return numerals.whole_numbers if whole is not None and whole.type == pa.int64() else None


def _has_controls(cells: Cells) -> bool:
    """A line end in a cell may be the work of an open quote."""
    return any(np.frombuffer(chunk.buffers()[2] or b"", np.uint8).min(initial=32) < 32 for chunk in cells.chunks)
