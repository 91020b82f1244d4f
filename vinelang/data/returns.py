"""Prices, yields or returns of one kind to returns of another, at a chosen frequency."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vinelang.data import calendar, plausibility
from vinelang.data.tidy import is_dated, numeric_values, where
from vinelang.errors import InputError, counted, day, listing


@dataclass(frozen=True)
class Returns:
    frame: pd.DataFrame
    frequency: calendar.Frequency
    notes: tuple[str, ...]
    splits: tuple[str, ...]  # "asset on date", for moves that look like an unadjusted split


def to_returns(
    table: pd.DataFrame,
    *,
    kind: str = "simple",
    given: str = "prices",
    every: str | None = None,
    jumps: str = "stop",
    trusted: bool = False,
) -> Returns:
    """A gap in the input gives a missing return, never a zero. `trusted` skips the checks of `given`."""
    values = numeric_values(table)
    if not trusted:  # in a file, a row without values is a holiday; among our own returns, it is a gap
        values = values.dropna(how="all")
    if len(values) < 1 + (given == "prices"):
        raise InputError("there are too few rows to take returns from", "give at least two dates")
    frequency = _frequency(values, every)
    per_year = calendar.frequency_of(values.index).per_year
    plausibility.refuse_counters(values)
    notes: list[str] = []
    splits: list[str] = []
    if given != "prices":
        if kind == "change":
            raise InputError("changes come from levels, not from returns", "drop `given=`", about="given")
        if not trusted:
            plausibility.refuse_unless_returns(values, given, per_year)
        plausibility.refuse_ruin(values, given)
        fractions = values / 100 if given == "percent" else values
        if every is None and (kind == "log") == (given == "log"):
            return Returns(fractions, frequency, (), ())
        steps = _compounded(fractions if given == "log" else np.log1p(fractions), every)
    else:
        levels, breaks = values, _holes(values)
        if kind == "change":
            plausibility.refuse_unless_levels(values, per_year)
        else:
            plausibility.refuse_unless_prices(values, per_year)
            levels = np.log(values)
            breaks, splits = _screen_jumps(levels, breaks, jumps, notes)
        steps = _differences(levels, breaks, every)
        if every is not None and (stale := _stale_ends(levels, every)):
            notes.append(f"The last price of a {every} comes long before its end for {listing(stale, 5)}")
        if len(steps) and (empty := steps.index[steps.isna().all(axis="columns")]).size:
            ends = listing([where(label) for label in empty], 3)
            notes.append(f"No return across {counted(len(empty), 'hole')} in the data, ending {ends}")
    if steps.isna().all(axis=None):
        cause = (
            f"no two prices are one {frequency.unit} apart" if given == "prices" else f"no {frequency.unit} is whole"
        )
        raise InputError(cause, "use a shorter `every=`, or more rows")
    if every is not None and calendar.ends_early(values.index, every):
        notes.append(f"The last {every} is not over: it ends on {day(values.index[-1])}")
    return Returns(np.expm1(steps) if kind == "simple" else steps, frequency, tuple(notes), tuple(splits))


def _frequency(values: pd.DataFrame, every: str | None) -> calendar.Frequency:
    held = calendar.frequency_of(values.index)
    if every is None:
        return held
    if not is_dated(values):
        raise InputError("`every` needs dates", "put the dates in the first column", about="every")
    wanted = calendar.unit_frequency(every, values.index)
    if wanted.per_year > 1.5 * held.per_year:
        message = f"the table has about {held.per_year:.0f} rows a year, too few for every={every}"
        raise InputError(message, "drop `every=`, or choose a longer period", about="every")
    return wanted


def _holes(values: pd.DataFrame) -> pd.DataFrame:
    """For each cell, whether the step that ends there cannot be used."""
    rows = calendar.holes(values.index) if is_dated(values) else np.diff(values.index, prepend=values.index[0]) > 1
    return pd.DataFrame(np.repeat(rows[:, None], values.shape[1], axis=1), values.index, values.columns)


def _screen_jumps(
    levels: pd.DataFrame, breaks: pd.DataFrame, jumps: str, notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    if jumps == "keep":
        return breaks, []
    steps = (levels - levels.ffill(limit=5).shift()).mask(breaks)
    if jumps == "stop":
        plausibility.refuse_bad_ticks(steps)
    splits, large = plausibility.jumps(steps)
    marks = splits | plausibility.bad_ticks(steps)
    if real := _named_moves(steps, large & ~marks):
        notes.append(f"Large moves, taken as real: {listing(real, 3)}")
    if found := _named_moves(steps, marks):
        notes.append(f"Jumps {'kept' if jumps == 'stop' else 'treated as missing'}: {listing(found, 5)}")
    return (breaks, found) if jumps == "stop" else (breaks | marks, [])


def _named_moves(steps: pd.DataFrame, marks: pd.DataFrame) -> list[str]:
    """The largest first."""
    cells = sorted(np.argwhere(marks.to_numpy()).tolist(), key=lambda cell: -abs(steps.iat[*cell]))
    return [
        f"{steps.columns[column]} {np.expm1(min(steps.iat[row, column], 100)):+.0%} {where(steps.index[row])}"
        for row, column in cells
    ]


def _differences(levels: pd.DataFrame, breaks: pd.DataFrame, every: str | None) -> pd.DataFrame:
    if every is None:
        steps = levels.diff().mask(breaks).iloc[1:]
        return steps if is_dated(steps) else steps.reset_index(drop=True)
    periods = calendar.period_numbers(levels.index, every)
    # A period's price is its last one. A return is missing if a break lies between its two prices.
    last = levels.groupby(periods).last()
    breaks_so_far = breaks.cumsum().where(levels.notna()).groupby(periods).last()
    steps = last.diff().where(breaks_so_far.diff() == 0)
    return steps.set_axis(_period_ends(levels.index, periods)).iloc[1:]


def _stale_ends(levels: pd.DataFrame, every: str) -> list[str]:
    """The assets that have a price in some period, but none in the table's last week of it."""
    periods = calendar.period_numbers(levels.index, every)
    ends = _period_ends(levels.index, periods)
    is_late = levels.index > ends[np.unique(periods, return_inverse=True)[1]] - pd.Timedelta(days=7)
    priced = levels.notna()
    stale = priced.groupby(periods).any() & ~priced[is_late].groupby(periods[is_late]).any()
    return [f"{name} ({day(ends[marks.argmax()])})" for name, marks in stale.items() if marks.any()]


def _compounded(log_returns: pd.DataFrame, every: str | None) -> pd.DataFrame:
    if every is None:
        return log_returns
    periods = calendar.period_numbers(log_returns.index, every)
    holes = calendar.holes(log_returns.index)
    # A hole takes returns out of the period before it, or after it, unless it falls between whole periods.
    spoiled = _cut_periods(log_returns.index, holes, periods, every)
    totals = log_returns.groupby(periods).sum(skipna=False)
    totals.loc[totals.index.isin(spoiled)] = np.nan
    return totals.set_axis(_period_ends(log_returns.index, periods))


def _cut_periods(dates: pd.DatetimeIndex, holes: np.ndarray, periods: np.ndarray, every: str) -> set[int]:
    if not holes.any():
        return set()
    step = calendar.row_step(dates)
    after = np.flatnonzero(holes)
    first_lost = calendar.period_numbers(dates[after - 1] + step, every)
    last_lost = calendar.period_numbers(dates[after] - step, every)
    before_hole, after_hole = periods[after - 1], periods[after]
    return {*before_hole[first_lost == before_hole], *after_hole[last_lost == after_hole]}


def _period_ends(dates: pd.DatetimeIndex, periods: np.ndarray) -> pd.DatetimeIndex:
    return dates[np.append(periods[1:] != periods[:-1], True)]
