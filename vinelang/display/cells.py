"""A table's cells as text, the same in a terminal and on a page. No number is ever cut short."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from vinelang.display.summary import Grid
from vinelang.errors import counted, day, printable

LEFT_OUT = "..."


@dataclass(frozen=True)
class Column:
    """The heading, then a cell per row."""

    cells: list[str]
    is_text: bool


def columns_of(grid: Grid, longest_text: int) -> list[Column]:
    """The rows' labels, then the columns. The middle of a table that is too large is left out."""
    frame = grid.frame
    rows = _ends(len(frame), grid.most_rows)
    shown = frame.iloc[[row for row in rows if row is not None]]
    labelled = frame.index.name is not None or frame.index.dtype.kind != "i"
    labels = shown.index if labelled else [row + 1 for row in rows if row is not None]
    columns = [Column(_cells(frame.index.name or "", labels, "", rows, longest_text), is_text=True)]
    for position in _ends(frame.shape[1], grid.most_columns):
        if position is None:
            columns.append(Column([LEFT_OUT] * (len(rows) + 1), is_text=False))
        else:
            name, values = frame.columns[position], shown.iloc[:, position]
            spec = grid.formats.get(name) or _number_format(values)
            columns.append(Column(_cells(name, values, spec, rows, longest_text), is_text=values.dtype.kind == "O"))
    return columns


def in_blocks(columns: list[Column], room: int, width: Callable[[Column], int]) -> Iterator[list[Column]]:
    """A wide table as several that fit, each of which starts with the rows' labels."""
    block = columns[:1]
    for column in columns[1:]:
        if len(block) > 1 and sum(map(width, [*block, column])) > room:
            yield block
            block = columns[:1]
        block.append(column)
    yield block


def full_size(grid: Grid) -> str | None:
    """The note for a table that is shown only in part."""
    rows, columns = grid.frame.shape
    is_cut = rows > grid.most_rows or columns > grid.most_columns
    return f"({counted(rows, 'row')} by {counted(columns, 'column')} in all)" if is_cut else None


def _ends(count: int, most: int) -> list[int | None]:
    """The positions to show, with None where the middle is left out."""
    if count <= most:
        return list(range(count))
    return [*range(most - most // 2), None, *range(count - most // 2, count)]


def _number_format(values: Any) -> str:
    """Decimals that line up, and give the typical value four digits."""
    if values.dtype.kind != "f":
        return ""
    sizes = sorted(abs(value) for value in values.dropna() if 0 < abs(value) < float("inf"))
    if all(size.is_integer() and size < 1e15 for size in sizes):
        return ".0f"
    typical = sizes[len(sizes) // 2]
    exponent = int(f"{typical:e}".partition("e")[2])
    return f".{max(2, 3 - exponent)}f" if exponent > -6 and sizes[-1] < 1e12 else ".4g"


def _cells(name: object, values: Any, spec: str, rows: Sequence[int | None], longest: int) -> list[str]:
    texts = iter([_cell(value, spec, longest) for value in values])
    return [_cell(name, "", longest), *(LEFT_OUT if row is None else next(texts) for row in rows)]


def _cell(value: Any, spec: str, longest: int) -> str:
    if isinstance(value, str):
        text = printable(value)
        return text if len(text) <= longest else text[: longest - len(LEFT_OUT)] + LEFT_OUT
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return "-"
    if isinstance(value, datetime):
        return day(value)
    return str(value).lower() if str(value) in ("True", "False") else printable(format(value, spec))
