"""The cells of a file as text, before anything is known of its header or its types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vinelang.data.reading import limits

type Cells = pa.ChunkedArray
Integers = NDArray[np.int64]
LONGEST_VALUE = 80  # of a number or a date; patterns could take very long over longer text
NO_TEXT = pa.scalar(None, pa.string())
_FLAG = pa.bool_()
_PADDING = " \t\r\n\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Grid:
    """Cells are trimmed, and null if empty. `widths` are the rows' own lengths, where those differ."""

    columns: list[Cells]
    separator: str | None = None  # none in a spreadsheet
    widths: Integers | None = None
    across: bool = False  # its rows are the file's columns

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], separator: str | None = None) -> Grid:
        widths = np.array([len(row) for row in rows], dtype=np.int64)
        limits.check_shape(len(rows), int(widths.max(initial=0)))
        pieces = [_transposed(rows[start : start + 2000], int(widths.max())) for start in range(0, len(rows), 2000)]
        columns = [_trim(pa.chunked_array([pa.concat_arrays(chunks)])) for chunks in zip(*pieces, strict=True)]
        return cls(columns, separator, widths if separator else None)

    @cached_property
    def filled(self) -> Integers:
        """How many cells of each row hold something."""
        counts = np.full(len(self.columns[0]) if self.columns else 0, len(self.columns))
        for column in self.columns:
            if column.null_count:
                counts -= flags(column.is_null())
        return counts

    @cached_property
    def _table(self) -> pa.Table:
        return pa.table(self.columns, names=[""] * len(self.columns))

    def rows(self, numbers: Sequence[int] | Integers) -> list[list[str]]:
        first, count = int(numbers[0]), int(numbers[-1] - numbers[0]) + 1
        table = self._table.slice(first, count)
        table = table if count == len(numbers) else table.take(np.asarray(numbers) - first)
        columns = [column.to_pylist() for column in table.columns]
        return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]

    def place(self, row: int) -> str:
        return f"{'column' if self.across else 'line' if self.separator else 'row'} {row + 1}"


def _transposed(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    columns = [pa.array(column, pa.string()) for column in zip_longest(*rows)]
    return columns + [pa.nulls(len(rows), pa.string())] * (width - len(columns))


def byte_ranges(cells: Cells) -> Iterator[tuple[NDArray[np.int8], NDArray[np.int32]]]:
    """Each chunk's bytes, negative outside ASCII, and where its cells start and end in them."""
    for chunk in cells.chunks:
        _, offsets, content = chunk.buffers()
        if content:
            yield np.frombuffer(content, np.int8), np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)


def trimmed(cells: Cells) -> Cells:
    """For cells that are already null if empty. Most columns have no padding, which is quick to see."""
    for content, offsets in byte_ranges(cells):
        if content.min() <= ord(" "):
            ends = content.take(offsets[:-1], mode="clip"), content.take(offsets[1:] - 1, mode="clip")
            if min(each.min(initial=127) for each in ends) <= ord(" "):
                return _trim(cells)
    return cells


def _trim(cells: Cells) -> Cells:
    cells = pc.utf8_trim(cells, _PADDING)
    return without(cells, pc.equal(cells, ""))


def without(cells: Cells, marks: Cells) -> Cells:
    return pc.if_else(marks, NO_TEXT, cells) if pc.any(marks).as_py() else cells


def flags(marks: Cells) -> NDArray[np.bool_]:
    return marks.fill_null(False).to_numpy(zero_copy_only=False)


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def to_frame(columns: Sequence[object], names: list[str]) -> pd.DataFrame:
    """With the columns of each type in one block. Names may repeat."""
    table = pa.table(list(columns), names=list(map(str, range(len(names)))))
    frame = table.to_pandas()
    for at, kind in enumerate(table.schema.types):
        if kind == _FLAG and table.column(at).null_count:  # as objects, they would count as text
            frame.isetitem(at, frame.iloc[:, at].astype("boolean"))
    return frame.set_axis(names, axis="columns")


def sample(cells: Cells, size: int = 48) -> list[str]:
    """Some of the filled cells, from the start and the end, and cut short."""
    ends = [cells] if len(cells) <= 2 * size else [cells[:size], cells[-size:]]
    found = [cell for end in ends for cell in end.to_pylist() if cell is not None]
    if len(found) < 8 and len(ends) > 1:
        found = cells.drop_null()[:size].to_pylist()
    return [cell[:LONGEST_VALUE] for cell in found]
