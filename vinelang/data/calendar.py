"""What the dates of a table say: how long a period is, and where rows are missing."""

from __future__ import annotations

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


def frequency_of(dates: pd.Index) -> Frequency:
    if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 2:
        return UNKNOWN
    gaps = _gaps(dates)
    usual = float(np.quantile(gaps, 0.5, method="lower"))
    if usual <= 1:
        days_per_year = 365 if dates.day_of_week.nunique() == 7 else 252
        rows_per_day = len(dates) / dates.normalize().nunique()
        return Frequency("day" if rows_per_day == 1 else "period", days_per_year * rows_per_day)
    for frequency in _REGULAR:
        if abs(usual * frequency.per_year / _DAYS_PER_YEAR - 1) < 0.15:
            return frequency
    return Frequency("period", _DAYS_PER_YEAR / gaps[~holes(dates)[1:]].mean())


def holes(dates: pd.DatetimeIndex) -> NDArray[np.bool_]:
    """For each row, whether it lies much more than one period after the row before."""
    gaps = _gaps(dates)
    usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 0
    return np.concatenate([[False], gaps > max(1.75 * usual, _LONGEST_HOLIDAY)])


def period_numbers(dates: pd.DatetimeIndex, unit: str) -> NDArray[np.int64]:
    """The calendar period of each date, counted from 1970. Weeks run from Monday to Sunday."""
    return dates.to_period(_PANDAS_PERIODS[unit]).asi8


def row_step(dates: pd.DatetimeIndex) -> pd.DateOffset:
    """The step from a row to the one that should follow it."""
    unit = frequency_of(dates).unit
    if unit in ("month", "quarter"):
        return pd.DateOffset(months=1 if unit == "month" else 3)
    if unit == "day" and dates.day_of_week.nunique() < 7:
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
    daily = Frequency("day", 365 if dates.day_of_week.nunique() == 7 else 252)
    return next((frequency for frequency in _REGULAR if frequency.unit == unit), daily)
