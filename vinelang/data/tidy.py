"""The shape that every table has: unique text names, and a sorted `date` index if it is a time series."""

from __future__ import annotations

import re

import pandas as pd

from vinelang.data.naming import is_id_name, is_time_name
from vinelang.errors import InputError, day, dropping, listing

_POLICY_DATE = re.compile("issue|birth|born|dob|start|incep|entry|effective|lapse|expir|matur", re.IGNORECASE)


def is_dated(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.DatetimeIndex)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def tidy(frame: pd.DataFrame, *, find_dates: bool = True) -> pd.DataFrame:
    """`frame` in that shape. Dates index the rows if they are a series' time axis, and none repeats."""
    frame = frame.set_axis(pd.Index([str(name) for name in frame.columns]), axis="columns")
    if repeated := list(frame.columns[frame.columns.duplicated()].unique()):
        raise InputError(f"more than one column is named {listing(repeated)}", "give each column its own name")
    name = _date_column(frame) if find_dates and not frame.empty else None
    if name is None:
        return frame.reset_index(drop=True)
    dates = pd.DatetimeIndex(frame[name], name="date").tz_localize(None)
    return frame.drop(columns=name).set_axis(dates).sort_index()


def _date_column(frame: pd.DataFrame) -> str | None:
    name = time_axis(frame)
    return None if name is None or frame[name].hasnans or not frame[name].is_unique else name


def time_axis(frame: pd.DataFrame) -> str | None:
    """The column that dates the rows of a series. Policies have dates too, but keep their order and their names."""
    kinds = {name: dtype.kind for name, dtype in frame.dtypes.items()}
    dated = [name for name, kind in kinds.items() if kind == "M"]
    called_date = [name for name in dated if name.lower() == "date"]
    if called_date and frame[called_date[0]].is_monotonic_increasing:
        return called_date[0]
    if not dated or (len(dated) > 1 and not called_date):
        return None
    name = (called_date or dated)[0]
    if not called_date and ("date" in kinds or _POLICY_DATE.search(name)):
        return None
    if holds_records(frame):
        return None
    if all(kind in "iuf" for other, kind in kinds.items() if other != name):
        return name if name == frame.columns[0] or is_time_name(name) else None
    in_order = frame[name].is_monotonic_increasing or frame[name].is_monotonic_decreasing
    return name if in_order and is_time_name(name) else None


def holds_records(frame: pd.DataFrame) -> bool:
    """Whether the rows are policies or the like, which have an id or a column of yes and no."""
    unmeasured = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    return any(is_id_name(name) or _is_yes_or_no(frame[name]) for name in unmeasured)


def _is_yes_or_no(column: pd.Series) -> bool:
    if column.dtype.kind in "iu":
        return column.min() == 0 and column.max() == 1
    return column.dtype.kind != "M" and column.iloc[:1000].astype(str).nunique() == 2


def numeric_values(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as floats, or a refusal that names what is not a number."""
    if frame.shape[1] == 0:
        raise InputError("the table has no columns of numbers", "keep at least one with `select`")
    for name, column in frame.items():
        if column.dtype.kind == "M":
            odd = column[column.duplicated() & column.notna()]
            cause = f": {day(odd.iloc[0])} is on more than one row" if len(odd) else ""
            raise InputError(
                f"the dates in `{name}` do not index the rows{cause}", "keep one row per date", dropping([name])
            )
    if others := [name for name, column in frame.items() if not is_numeric(column)]:
        dates = ['if it holds the dates, give their format: `load ... dates="%d/%m/%Y"`'] * is_time_name(others[0])
        raise InputError(f"not every value is a number in {listing(others)}", *dates, dropping(others))
    values = frame.astype(float)
    infinite = values.abs() > 1e150
    if infinite.any(axis=None):
        name = infinite.any().idxmax()
        raise InputError(f"{name} is infinite {place(infinite[name])}", "correct it, or `filter` that row out")
    return values


def place(marks: pd.Series) -> str:
    """Where the first marked row is, for a message."""
    position = int(marks.to_numpy().argmax())
    label = marks.index[position]
    return where(label if isinstance(label, pd.Timestamp) else position)


def where(label: pd.Timestamp | int) -> str:
    return f"on {day(label)}" if isinstance(label, pd.Timestamp) else f"in row {label + 1}"
