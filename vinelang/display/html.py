"""Summaries, diagnostics and pictures as pieces of HTML, for reports and notebooks. All text is escaped here."""

import html
import struct
from base64 import b64encode
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby

from vinelang.display.cells import Column, columns_of, full_size, in_blocks
from vinelang.display.summary import Grid, Summary
from vinelang.errors import printable

_LONGEST_CELL = 160
_WRAPPED_CELL = 30  # longer text runs on to the next line
_LETTERS_ACROSS = 104  # what fits a sheet of paper
_PIXELS_PER_POINT = 1.5  # pictures are drawn finer than they are shown


def escaped(text: str) -> str:
    """One line of text."""
    return html.escape(printable(text))


def escaped_lines(text: str) -> str:
    """Text that keeps its line ends and indentation."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(escaped(line.replace("\t", "    ")) for line in lines)


def stylesheet() -> str:
    """The rules for these pieces. They touch only what is inside the class `vinelang`."""
    return (files("vinelang.display") / "pieces.css").read_text(encoding="utf-8")


def standalone(*pieces: str) -> str:
    """Pieces with their own style, for a page that is not ours. The other classes keep a notebook from reading TeX."""
    return f'<style>{stylesheet()}</style><div class="vinelang tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def summary_html(summary: Summary) -> str:
    pieces = [f'<p class="{"title" if summary.body else "line"}">{escaped(summary.title)}</p>'] if summary.title else []
    for is_grid, blocks in groupby(summary.body, lambda block: isinstance(block, Grid)):
        inner = "".join(_grid_html(block) if isinstance(block, Grid) else _line_html(block) for block in blocks)
        pieces.append(inner if is_grid else f'<div class="lines">{inner}</div>')
    return f'<div class="summary">{"".join(pieces)}</div>'


def _line_html(line: str) -> str:
    text = line.lstrip(" ")
    return f'<p class="line depth{min(2, (len(line) - len(text)) // 2)}">{escaped(text) or "<br>"}</p>'


def _grid_html(grid: Grid) -> str:
    note = full_size(grid)
    blocks = in_blocks(columns_of(grid, _LONGEST_CELL), _LETTERS_ACROSS, _width)
    return "".join(map(_table_html, blocks)) + (note_html(note) if note else "")


def _width(column: Column) -> int:
    heading, *cells = column.cells
    return min(_WRAPPED_CELL, max(map(len, [*heading.replace("_", "_ ").split(" "), *cells]))) + 2


def _table_html(columns: list[Column]) -> str:
    """The first column labels the rows."""

    head, *rows = (
        f"<tr>{''.join(_cell_html(column, row, is_label=column is columns[0]) for column in columns)}</tr>\n"
        for row in range(len(columns[0].cells))
    )
    return f'<div class="grid" tabindex="0"><table><thead>{head}</thead><tbody>{"".join(rows)}</tbody></table></div>'


def _cell_html(column: Column, row: int, *, is_label: bool) -> str:
    text = escaped(column.cells[row])
    is_long = len(column.cells[row]) > _WRAPPED_CELL
    kind = f' class="text{" long" * is_long}"' if column.is_text else ""
    if row == 0:
        return f'<th scope="col"{kind}>{text.replace("_", "_<wbr>")}</th>'
    return f'<th scope="row"{kind}>{text}</th>' if is_label else f"<td{kind}>{text}</td>"


def note_html(text: str) -> str:
    return f'<p class="note">{escaped(text)}</p>'


def diagnostics_html(diagnostics: Iterable[object], severity: str) -> str:
    return "".join(f'<pre class="diagnostic {severity}">{escaped_lines(str(each))}</pre>' for each in diagnostics)


def image_html(png: bytes, description: str) -> str:
    width, height = (round(pixels / _PIXELS_PER_POINT) for pixels in struct.unpack(">II", png[16:24]))
    source = f"data:image/png;base64,{b64encode(png).decode('ascii')}"
    return f'<img alt="{escaped(description)}" width="{width}" height="{height}" src="{source}">'
