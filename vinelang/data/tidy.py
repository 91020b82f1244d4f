"""The shape that every table has: unique text names, and a sorted `date` index if it is a time series."""

import re

import numpy as np
import pandas as pd

from vinelang.data import gaps
from vinelang.data.naming import is_id_name, is_time_name
from vinelang.errors import InputError, day, dropping, listing
from vinelang.estimation.arrays import Floats

_CELLS_IN_A_RUN = 50_000  # fewer are quicker to copy than to keep apart
_LARGEST = 1e150  # its square is still a number
_POLICY_DATE = re.compile("issue|birth|born|dob|start|incep|entry|effective|lapse|expir|matur", re.IGNORECASE)


def is_dated(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.DatetimeIndex)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def names_of(frame: pd.DataFrame) -> list[str]:
    return frame.columns.to_numpy().tolist()  # many times as fast as going through the index


def kinds_of(frame: pd.DataFrame) -> dict[str, str]:
    """NumPy's letter for the type of each column."""
    return {name: dtype.kind for name, dtype in zip(names_of(frame), frame.dtypes.tolist(), strict=True)}


def plainly_typed(column: pd.Series) -> pd.Series:
    """Dates as local times and labels as text, of which a host's frame has many types. Ordered labels stay so."""
    dtype = column.dtype
    if dtype.kind == "M" and not isinstance(dtype, np.dtype):
        return pd.Series(pd.DatetimeIndex(column).tz_localize(None), column.index, name=column.name)
    is_unordered = isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered
    return column.astype("str") if dtype != "str" and (is_unordered or pd.api.types.is_string_dtype(dtype)) else column


def tidy(frame: pd.DataFrame, *, find_dates: bool = True) -> pd.DataFrame:
    """`frame` in that shape. Dates index the rows if they are a series' time axis, and none repeats."""
    frame = frame.set_axis(pd.Index([str(name) for name in names_of(frame)]), axis="columns")
    if not frame.columns.is_unique:
        repeated = list(frame.columns[frame.columns.duplicated()].unique())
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
    kinds = kinds_of(frame)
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
    unmeasured = [name for name, kind in kinds_of(frame).items() if kind != "f"]
    return any(is_id_name(name) or _is_yes_or_no(frame[name]) for name in unmeasured)


def _is_yes_or_no(column: pd.Series) -> bool:
    if column.dtype.kind in "iu":
        return column.min() == 0 and column.max() == 1
    return column.dtype.kind != "M" and column.iloc[:1000].astype(str).nunique() == 2


def numeric_values(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as floats, or a refusal that names what is not a number."""
    if frame.shape[1] == 0:
        raise InputError("the table has no columns of numbers", "keep at least one with `select`")
    if others := [name for name, kind in kinds_of(frame).items() if kind not in "iuf"]:
        raise _not_numbers(frame, others)
    array = frame.to_numpy(float)
    # A view is read-only, and pandas must know who shares it. Anything else is now one block, which is quicker.
    values = frame_like(frame, array) if array.flags.writeable else frame.astype(float)
    if (is_infinite := gaps.beyond(_LARGEST, array)).any():
        name = frame.columns[is_infinite.argmax()]
        hint = "correct it, or `filter` that row out"
        raise InputError(f"{name} is infinite {place(values[name].abs() > _LARGEST)}", hint)
    return values


def _not_numbers(frame: pd.DataFrame, names: list[str]) -> InputError:
    for name, column in frame[names].items():
        if column.dtype.kind == "M":
            odd = column[column.duplicated() & column.notna()]
            cause = f": {day(odd.iloc[0])} is on more than one row" if len(odd) else ""
            return InputError(
                f"the dates in `{name}` do not index the rows{cause}", "keep one row per date", dropping([name])
            )
    dates = ['if it holds the dates, give their format: `load ... dates="%d/%m/%Y"`'] * is_time_name(names[0])
    return InputError(f"not every value is a number in {listing(names)}", *dates, dropping(names))


def columns_of(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`frame[names]`, without copying long runs of neighbours."""
    own = {name: position for position, name in enumerate(names_of(frame))}
    positions = np.array([own[name] for name in names])
    runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
    if len(runs) * _CELLS_IN_A_RUN > len(frame) * len(names):
        return frame.take(positions, axis="columns")
    return pd.concat([frame.iloc[:, run[0] : run[-1] + 1] for run in runs], axis="columns")


def frame_like(frame: pd.DataFrame, values: Floats) -> pd.DataFrame:
    """`values`, not copied, under the labels of `frame`."""
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def place(marks: pd.Series) -> str:
    """Where the first marked row is, for a message."""
    position = int(marks.to_numpy().argmax())
    label = marks.index[position]
    return where(label if isinstance(label, pd.Timestamp) else position)


def where(label: pd.Timestamp | int) -> str:
    return f"on {day(label)}" if isinstance(label, pd.Timestamp) else f"in row {label + 1}"
