"""The pictures of plain tables and columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vinelang.data.tidy import is_dated
from vinelang.display import charts, column_charts, series_charts
from vinelang.display.model_charts import coefficient_chart
from vinelang.display.risk_charts import heat_map
from vinelang.display.style import cell_text
from vinelang.errors import InputError, counted
from vinelang.runtime.table import Table
from vinelang.runtime.values import Value

Drawer = Callable[[Figure], None]

_MOST_BAR_ROWS = 30
_MOST_KEYED_ROWS = 50_000
_MOST_KEYS = 3


def table_drawer(value: Any, kind: str | None, title: str) -> Drawer:
    """The picture `kind` of a table or column; with none, the one that suits its shape."""
    frame = value.as_frame() if isinstance(value, Value) else value.to_frame() if value.ndim == 1 else value
    if frame.empty:
        raise InputError(f"`{title}` is empty, so there is nothing to draw", "plot a table that has rows and columns")
    is_data = isinstance(value, Table)
    subtitle = value.describe() if is_data else f"{counted(len(frame), 'row')} by {counted(frame.shape[1], 'column')}"
    headings: dict[str, Any] = {"title": title, "subtitle": subtitle}
    numbers = _numbers(frame)
    if kind is None and not is_data and {"term", "estimate"} <= set(frame.columns):
        return partial(coefficient_chart, table=frame, **headings)
    if kind is None and not is_data and numbers.empty and len(frame) == frame.shape[1] > 2:
        raise InputError("a matrix of names has no picture of its own", "plot the vine that it describes")
    if kind == "histograms" or (kind is None and numbers.empty):
        return partial(column_charts.distributions, frame=frame, **headings)
    if numbers.empty:
        raise InputError("there are no numbers to draw", "plot a numeric column, or use `kind=histograms`")
    if kind == "lines":
        steps = frame.index if is_dated(frame) or _is_stepped(frame) else pd.RangeIndex(1, len(frame) + 1, name="row")
        return partial(series_charts.lines, frame=numbers.set_axis(steps), **headings)
    if kind == "bars":
        return _bars(_keyed(frame), headings)
    if is_dated(frame) and frame.index.is_unique:
        if is_data and value.holds in ("simple", "log") and not value.altered:
            logs = numbers if value.holds == "log" else np.log1p(numbers.where(numbers > -1))
            return partial(series_charts.growth, log_returns=logs, subtitle=subtitle)
        if is_data and value.holds == "change" and not value.altered:
            return partial(series_charts.lines, frame=numbers.cumsum(), title="Change so far", subtitle=subtitle)
        return partial(series_charts.lines, frame=numbers, **headings)
    return (None if is_data else _result_drawer(frame, headings)) or table_drawer(value, "histograms", title)


def _result_drawer(frame: pd.DataFrame, headings: dict[str, Any]) -> Drawer | None:
    """For a table whose rows stand for something: assets, years, edges or groups."""
    if len(frame) > 1 and len(frame) == frame.shape[1] and list(frame.index) == list(_numbers(frame).columns):
        return partial(heat_map, matrix=_numbers(frame), **headings)
    keyed = _keyed(frame)
    numbers = _numbers(keyed)
    if len(keyed) > 2 and _is_stepped(keyed) and keyed.index.name not in ("row", "leaf"):
        return partial(series_charts.lines, frame=numbers, **headings)
    is_records = keyed.index.name == "row" and len(keyed) > _MOST_BAR_ROWS
    is_codes = frame.shape[1] == 1 and frame.dtypes.iloc[0].kind == "i"
    return None if is_records or is_codes else _bars(keyed, headings)


def _bars(frame: pd.DataFrame, headings: dict[str, Any]) -> Drawer:
    numbers = _numbers(frame)
    if numbers.shape[1] == 1 and numbers.iloc[:, 0].count():
        return partial(charts.bars, values=numbers.iloc[:, 0].dropna(), **headings)
    if len(numbers) > _MOST_BAR_ROWS:
        sizes = numbers.abs().fillna(0).reset_index(drop=True)
        leading = sizes.iloc[:, (sizes.median() > 0).argmax()]
        largest, note = leading.nlargest(_MOST_BAR_ROWS).index, f" (the {_MOST_BAR_ROWS} largest by {leading.name})"
        numbers, headings = numbers.iloc[largest], headings | {"title": headings["title"] + note}
    return partial(column_charts.bar_panels, frame=numbers, **headings)


def _numbers(frame: pd.DataFrame) -> pd.DataFrame:
    numbers = frame.select_dtypes("number", exclude="timedelta").astype(float)
    return numbers.where(np.isfinite(numbers))


def _is_stepped(frame: pd.DataFrame) -> bool:
    """Whether the rows are labelled by numbers or dates in order, such as years."""
    steps = frame.index
    is_ordered = steps.dtype.kind in "iufM" and (steps.is_monotonic_increasing or steps.is_monotonic_decreasing)
    return bool(steps.name is not None and is_ordered and steps.is_unique)


def _keyed(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows that are only counted take their labels from the first few columns, if those tell them apart."""
    if frame.index.name is not None or frame.index.dtype.kind != "i":
        return frame
    for count in range(1, min(_MOST_KEYS + 1, frame.shape[1])) if len(frame) <= _MOST_KEYED_ROWS else ():
        keys, rest = frame.iloc[:, :count], frame.iloc[:, count:]
        if _numbers(rest).empty or (len(frame) == 1 and keys.iloc[:, -1].dtype.kind in "iuf"):
            break
        if count > 1 and len(frame) > _MOST_BAR_ROWS and not _numbers(keys.iloc[:, 1:]).empty:
            break
        if keys.duplicated().any() or (count < _MOST_KEYS and rest.iloc[:, 0].dtype.kind == "O"):
            continue
        if count == 1:
            return rest.set_axis(pd.Index(keys.iloc[:, 0]))
        return rest.set_axis(pd.Index([cell_text(row) for row in keys.itertuples(index=False)]))
    return frame.set_axis(pd.Index(frame.index + 1, name="row"))
