"""A summary as plain text. A wide table continues in blocks below; no number is ever cut short."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from rich.cells import cell_len

from vinelang.display.summary import Grid, Summary
from vinelang.errors import day, printable

_LONGEST_CELL = 40
_GAP = "  "


def render(summary: Summary, width: int = 80) -> str:
    lines = _wrapped(summary.title, width)
    after_grid = False
    for block in summary.body:
        if isinstance(block, Grid):
            lines += _grid_lines(block, width)
        else:
            lines += [""] * after_grid + (_wrapped(block, width) or [""])
        after_grid = isinstance(block, Grid)
    return "\n".join(lines).strip("\n")


def _wrapped(text: str, width: int) -> list[str]:
    text = printable(text)
    indent = " " * (len(text) - len(text.lstrip()) + 2)
    return textwrap.wrap(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _grid_lines(grid: Grid, width: int) -> Iterator[str]:
    frame = grid.frame
    rows = _ends(len(frame), grid.most_rows)
    shown = frame.iloc[[row for row in rows if row is not None]]
    labelled = frame.index.name is not None or frame.index.dtype.kind != "i"
    labels = shown.index if labelled else [row + 1 for row in rows if row is not None]
    margin = _column(frame.index.name or "", labels, "", rows, left=True)
    columns = []
    for position in _ends(frame.shape[1], grid.most_columns):
        if position is None:
            columns.append(["..."] * len(margin))
        else:
            name, values = frame.columns[position], shown.iloc[:, position]
            spec = grid.formats.get(name) or _number_format(values)
            columns.append(_column(name, values, spec, rows, left=values.dtype.kind == "O"))
    block = [margin]
    for column in columns:
        if len(block) > 1 and sum(cell_len(each[0] + _GAP) for each in block) + cell_len(column[0]) > width:
            yield from _block_lines(block)
            block = [margin]
        block.append(column)
    yield from _block_lines(block)
    if None in rows or frame.shape[1] > grid.most_columns:
        yield f"({len(frame):,} rows by {frame.shape[1]:,} columns in all)"


def _block_lines(columns: list[list[str]]) -> list[str]:
    return ["", *(_GAP.join(cells).rstrip() for cells in zip(*columns, strict=True))]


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


def _column(name: object, values: Any, spec: str, rows: Sequence[int | None], *, left: bool) -> list[str]:
    texts = iter([_cell(value, spec) for value in values])
    cells = [_cell(name, ""), *("..." if row is None else next(texts) for row in rows)]
    width = max(map(cell_len, cells))
    padding = [" " * (width - cell_len(cell)) for cell in cells]
    return [cell + pad if left else pad + cell for cell, pad in zip(cells, padding, strict=True)]


def _cell(value: Any, spec: str) -> str:
    if isinstance(value, str):
        text = printable(value)
        return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return "-"
    if isinstance(value, datetime):
        return day(value)
    return str(value).lower() if str(value) in ("True", "False") else printable(format(value, spec))
