"""Summaries, diagnostics and pictures as pieces of HTML, for reports and notebooks. All text is escaped here."""

from __future__ import annotations

import html
import struct
from base64 import b64encode
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby

from vinelang.display.cells import Column, columns_of, full_size
from vinelang.display.summary import Grid, Summary
from vinelang.errors import printable

_LONGEST_CELL = 160
_WRAPPED_CELL = 30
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
    return _table_html(columns_of(grid, _LONGEST_CELL)) + (note_html(note) if note else "")


def _table_html(columns: list[Column]) -> str:
    """The first column labels the rows."""

    def row(position: int) -> str:
        cells = []
        for column in columns:
            scope = "col" if position == 0 else "row" if column is columns[0] else None
            opening, tag = (f'th scope="{scope}"', "th") if scope else ("td", "td")
            kind = ' class="text"' if column.is_text else ""
            cells.append(f"<{opening}{kind}>{escaped(column.cells[position])}</{tag}>")
        return f"<tr>{''.join(cells)}</tr>\n"

    body = "".join(map(row, range(1, len(columns[0].cells))))
    table = f"<table><thead>{row(0)}</thead><tbody>{body}</tbody></table>"
    letters = sum(min(_WRAPPED_CELL, max(map(len, column.cells))) + 1 for column in columns)  # to fit it to paper
    return f'<div class="grid" style="--width: {letters}" tabindex="0">{table}</div>'


def note_html(text: str) -> str:
    return f'<p class="note">{escaped(text)}</p>'


def diagnostics_html(diagnostics: Iterable[object], severity: str) -> str:
    return "".join(f'<pre class="diagnostic {severity}">{escaped_lines(str(each))}</pre>' for each in diagnostics)


def image_html(png: bytes, description: str) -> str:
    width, height = (round(pixels / _PIXELS_PER_POINT) for pixels in struct.unpack(">II", png[16:24]))
    source = f"data:image/png;base64,{b64encode(png).decode('ascii')}"
    return f'<img alt="{escaped(description)}" width="{width}" height="{height}" src="{source}">'
