"""A summary as plain text. A wide table continues in blocks below; no number is ever cut short."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from vinelang.display.cells import Column, columns_of, full_size, in_blocks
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
    columns = columns_of(grid, _LONGEST_CELL)
    for block in in_blocks(columns, width + len(_GAP), lambda column: _width(column) + len(_GAP)):
        yield ""
        yield from (_GAP.join(cells).rstrip() for cells in zip(*map(_padded, block), strict=True))
    if note := full_size(grid):
        yield note


def _width(column: Column) -> int:
    return max(map(cell_len, column.cells))


def _padded(column: Column) -> list[str]:
    width = _width(column)
    padding = [" " * (width - cell_len(cell)) for cell in column.cells]
    return [cell + pad if column.is_text else pad + cell for cell, pad in zip(column.cells, padding, strict=True)]
