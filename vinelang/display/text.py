"""A summary as plain text. A wide table continues in blocks below; no number is ever cut short."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from vinelang.display.cells import Column, columns_of, full_size
from vinelang.display.summary import Grid, Summary
from vinelang.errors import printable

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
    margin, *columns = map(_padded, columns_of(grid, _LONGEST_CELL))
    block = [margin]
    for column in columns:
        if len(block) > 1 and sum(cell_len(each[0] + _GAP) for each in block) + cell_len(column[0]) > width:
            yield from _block_lines(block)
            block = [margin]
        block.append(column)
    yield from _block_lines(block)
    if note := full_size(grid):
        yield note


def _block_lines(columns: list[list[str]]) -> list[str]:
    return ["", *(_GAP.join(cells).rstrip() for cells in zip(*columns, strict=True))]


def _padded(column: Column) -> list[str]:
    width = max(map(cell_len, column.cells))
    padding = [" " * (width - cell_len(cell)) for cell in column.cells]
    return [cell + pad if column.is_text else pad + cell for cell, pad in zip(column.cells, padding, strict=True)]
