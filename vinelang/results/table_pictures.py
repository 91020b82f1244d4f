"""The pictures of plain tables and columns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from vinelang.display import charts
from vinelang.display.risk_charts import heat_map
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
    if kind is None and len(frame) > 1 and list(frame.index) == list(numbers.columns):
        if np.allclose(np.diag(numbers), 1):
            return partial(heat_map, correlation=numbers, title=title, subtitle=subtitle)
        raise InputError("only a matrix of correlations can be drawn", "plot the model with `kind=correlation`")
    if kind is None and frame.index.dtype.kind == "i" and numbers.shape[1] < frame.shape[1]:
        hint = "`select` a column of numbers; or plot the result itself, whose pictures `help` lists"
        raise InputError("these rows are records, which have no natural picture", hint)
    if kind == "lines" or (kind is None and frame.index.dtype.kind in "Mi"):
        return partial(charts.lines, frame=numbers, title=title, subtitle=subtitle)
    if numbers.shape[1] > 1:
        raise InputError("bars show one column", f"take one with a dot, as in `{title}.{numbers.columns[0]}`")
    return partial(charts.bars, values=numbers.iloc[:, 0].dropna(), title=title, subtitle=subtitle)
