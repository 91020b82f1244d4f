"""The shape that every table has: unique text names, and a sorted `date` index if it is a time series."""

from __future__ import annotations

import pandas as pd

from vinelang.errors import InputError, dropping, listing


def is_dated(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.DatetimeIndex)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def day(date: pd.Timestamp) -> str:
    return str(date).removesuffix(" 00:00:00")


def tidy(frame: pd.DataFrame, *, find_dates: bool = True) -> pd.DataFrame:
    """`frame` in that shape. Dates index the rows if they come first or are called date, and none repeats."""
    frame = frame.set_axis(pd.Index([str(name) for name in frame.columns]), axis="columns")
    if repeated := list(frame.columns[frame.columns.duplicated()].unique()):
        raise InputError(f"more than one column is named {listing(repeated)}", "give each column its own name")
    name = _date_column(frame) if find_dates and not frame.empty else None
    if name is None:
        return frame.reset_index(drop=True)
    dates = pd.DatetimeIndex(frame[name], name="date").tz_localize(None)
    return frame.drop(columns=name).set_axis(dates).sort_index()


def _date_column(frame: pd.DataFrame) -> str | None:
    called_date = [name for name in frame.columns if name.lower() == "date"]
    name = (called_date or frame.columns)[0]
    column = frame[name]
    if column.dtype.kind != "M" or column.hasnans or not column.is_unique:
        return None
    # A first column of issue dates, in a file of policies, is no time axis.
    return name if called_date or all(is_numeric(frame[other]) for other in frame.columns[1:]) else None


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
        raise InputError(f"not every value is a number in {listing(others)}", dropping(others))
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
    return f"on {day(label)}" if isinstance(label, pd.Timestamp) else f"in row {position + 1}"
