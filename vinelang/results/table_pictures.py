"""The pictures of plain tables and columns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from vinelang.display import charts
from vinelang.errors import InputError
from vinelang.runtime.table import Table
from vinelang.runtime.values import Value


def table_drawer(value: Any, kind: str | None, title: str) -> Callable[[Figure], None]:
    """Lines along dates or rows; bars for one column of labelled values."""
    subtitle = value.describe() if isinstance(value, Table) else ""
    frame = value.as_frame() if isinstance(value, Value) else value.to_frame() if value.ndim == 1 else value
    numbers = frame.select_dtypes("number")
    if numbers.empty:
        raise InputError("there are no numbers to draw", "plot a numeric column")
    if kind == "lines" or (kind is None and frame.index.dtype.kind in "Mi"):
        return partial(charts.lines, frame=numbers, title=title, subtitle=subtitle)
    if numbers.shape[1] > 1:
        raise InputError("bars show one column", f"take one with a dot, as in `{title}.{numbers.columns[0]}`")
    return partial(charts.bars, values=numbers.iloc[:, 0].dropna(), title=title, subtitle=subtitle)
