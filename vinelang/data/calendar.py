"""What the dates of a table say: how long a period is, and where rows are missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_DAYS_PER_YEAR = 365.25
_LONGEST_HOLIDAY = 11  # days between two closes; mainland China's New Year reaches it
_PANDAS_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


@dataclass(frozen=True)
class Frequency:
    unit: str
    per_year: float


UNKNOWN = Frequency("period", float("nan"))
_REGULAR = (Frequency("week", 52), Frequency("month", 12), Frequency("quarter", 4), Frequency("year", 1))


def _gaps(dates: pd.DatetimeIndex) -> NDArray[np.float64]:
    return np.diff(dates.to_numpy()) / np.timedelta64(1, "D")


def _usual(gaps: NDArray[np.float64]) -> float:
    """The lower median."""
    return float(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) else 0


def _days(dates: pd.DatetimeIndex) -> NDArray[np.int64]:
    return dates.to_numpy().astype("datetime64[D]").view(np.int64)


def _trading_days(dates: pd.DatetimeIndex) -> int:
    """In a year."""
    return 365 if np.bincount(_days(dates) % 7, minlength=7).all() else 252


def frequency_of(dates: pd.Index) -> Frequency:
    if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 2:
        return UNKNOWN
    gaps = _gaps(dates)
    usual = _usual(gaps)
    if usual <= 1:
        rows_per_day = len(dates) / (1 + int(np.count_nonzero(np.diff(_days(dates)))))
        return Frequency("day" if rows_per_day == 1 else "period", _trading_days(dates) * rows_per_day)
    is_four_weekly = len(gaps) > 5 and (gaps == 28).mean() > 0.85  # each month's last Friday reaches 0.84 at most
    for frequency in () if is_four_weekly else _REGULAR:
        if abs(usual * frequency.per_year / _DAYS_PER_YEAR - 1) < 0.15:
            return frequency
    return Frequency("period", _DAYS_PER_YEAR / gaps[~holes(dates)[1:]].mean())


def holes(dates: pd.DatetimeIndex) -> NDArray[np.bool_]:
    """For each row, whether it lies much more than one period after the row before."""
    gaps = _gaps(dates)
    return np.concatenate([[False], gaps > max(1.75 * _usual(gaps), _LONGEST_HOLIDAY)])


def period_numbers(dates: pd.DatetimeIndex, unit: str) -> NDArray[np.int64]:
    """The calendar period of each date, counted from 1970. Weeks run from Monday to Sunday."""
    return dates.to_period(_PANDAS_PERIODS[unit]).asi8


def row_step(dates: pd.DatetimeIndex) -> pd.DateOffset:
    """The step from a row to the one that should follow it."""
    unit = frequency_of(dates).unit
    if unit in ("month", "quarter"):
        return pd.DateOffset(months=1 if unit == "month" else 3)
    if unit == "day" and _trading_days(dates) < 365:
        return pd.offsets.BDay()
    return pd.DateOffset(days=max(1, round(float(np.median(_gaps(dates))))))


def ends_early(dates: pd.DatetimeIndex, unit: str) -> bool:
    """Whether two more rows would still fall into the last period. One could be a holiday."""
    if len(dates) < 2:
        return False
    step = row_step(dates)
    last, later = period_numbers(pd.DatetimeIndex([dates[-1], dates[-1] + step + step]), unit)
    return bool(last == later)


def unit_frequency(unit: str, dates: pd.DatetimeIndex) -> Frequency:
    """The frequency of `dates` once there is one row per `unit`."""
    daily = Frequency("day", _trading_days(dates))
    return next((frequency for frequency in _REGULAR if frequency.unit == unit), daily)
