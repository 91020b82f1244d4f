"""Prices, yields or returns of one kind to returns of another, at a chosen frequency."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vinelang.data import calendar, gaps, plausibility
from vinelang.data.tidy import is_dated, numeric_values, where
from vinelang.errors import InputError, counted, day, listing
from vinelang.estimation.arrays import Flags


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
    # In a file, a row without values is a holiday; among our own returns, it is a gap.
    if not trusted and (holidays := gaps.empty_rows(values.to_numpy())).any():
        values = values[~holidays]
    if len(values) < 1 + (given == "prices"):
        raise InputError("there are too few rows to take returns from", "give at least two dates")
    held = calendar.frequency_of(values.index)
    frequency = held if every is None else _wanted_frequency(values, held, every)
    plausibility.refuse_counters(values)
    notes: list[str] = []
    splits: list[str] = []
    if given != "prices":
        if kind == "change":
            raise InputError("changes come from levels, not from returns", "drop `given=`", about="given")
        if not trusted:
            plausibility.refuse_unless_returns(values, given, held.per_year)
        plausibility.refuse_ruin(values, given)
        fractions = values / 100 if given == "percent" else values
        if every is None and (kind == "log") == (given == "log"):
            return Returns(fractions, frequency, (), ())
        steps = _compounded(fractions if given == "log" else np.log1p(fractions), every)
        steps = np.expm1(steps) if kind == "simple" else steps
    else:
        refuse = plausibility.refuse_unless_levels if kind == "change" else plausibility.refuse_unless_prices
        refuse(values, held.per_year)
        steps, splits = _from_levels(values, kind, every, jumps, notes)
    empty = steps.index[gaps.empty_rows(steps.to_numpy())]
    if len(empty) == len(steps):
        cause = (
            f"no two prices are one {frequency.unit} apart" if given == "prices" else f"no {frequency.unit} is whole"
        )
        raise InputError(cause, "use a shorter `every=`, or more rows")
    if given == "prices" and len(empty):
        ends = listing([where(label) for label in empty], 3)
        notes.append(f"No return across {counted(len(empty), 'hole')} in the data, ending {ends}")
    if every is not None and calendar.ends_early(values.index, every):
        notes.append(f"The last {every} is not over: it ends on {day(values.index[-1])}")
    return Returns(steps, frequency, tuple(notes), tuple(splits))


def _wanted_frequency(values: pd.DataFrame, held: calendar.Frequency, every: str) -> calendar.Frequency:
    if not is_dated(values):
        raise InputError("`every` needs dates", "put the dates in the first column", about="every")
    wanted = calendar.unit_frequency(every, values.index)
    if wanted.per_year > 1.5 * held.per_year:
        message = f"the table has about {held.per_year:.0f} rows a year, too few for every={every}"
        raise InputError(message, "drop `every=`, or choose a longer period", about="every")
    return wanted


@np.errstate(over="ignore", divide="ignore")
def _from_levels(
    levels: pd.DataFrame, kind: str, every: str | None, jumps: str, notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The returns, and the likely splits among them."""
    array, index = levels.to_numpy(), levels.index
    compare = np.subtract if kind == "change" else np.divide
    steps = compare(array[1:], array[:-1])
    breaks = np.zeros(array.shape, dtype=bool, order="F")  # whether the step that ends in a cell cannot be used
    breaks[calendar.holes(index) if is_dated(levels) else np.diff(index, prepend=index[0]) > 1] = True
    splits: list[str] = []
    if kind != "change" and jumps != "keep" and (wild := plausibility.may_jump(steps)).any():
        prices = levels.loc[:, wild]
        moves = np.log(prices / prices.ffill(limit=5).shift()).mask(breaks[:, wild])
        marks, splits = _screen_jumps(moves, jumps, notes)
        breaks[:, wild] |= marks & (jumps == "missing")
    if every is not None:
        last, breaks = _period_prices(levels, breaks, every, notes)
        array, index = last.to_numpy(), last.index
        steps = compare(array[1:], array[:-1])
    if breaks.any():
        steps[breaks[1:]] = np.nan
    if kind == "log":
        np.log(steps, out=steps)
    elif kind == "simple":
        steps -= 1
    return pd.DataFrame(steps, index[1:] if is_dated(levels) else None, levels.columns, copy=False), splits


def _screen_jumps(steps: pd.DataFrame, jumps: str, notes: list[str]) -> tuple[Flags, list[str]]:
    """Marks of the bad ticks and likely splits among log returns, and the names of those to warn of."""
    if jumps == "stop":
        plausibility.refuse_bad_ticks(steps)
    splits, large = plausibility.jumps(steps)
    marks = splits | plausibility.bad_ticks(steps)
    if real := _named_moves(steps, large & ~marks):
        notes.append(f"Large moves, taken as real: {listing(real, 3)}")
    if found := _named_moves(steps, marks):
        notes.append(f"Jumps {'kept' if jumps == 'stop' else 'treated as missing'}: {listing(found, 5)}")
    return marks.to_numpy(), found if jumps == "stop" else []


def _named_moves(steps: pd.DataFrame, marks: pd.DataFrame) -> list[str]:
    """The largest first."""
    cells = sorted(np.argwhere(marks.to_numpy()).tolist(), key=lambda cell: -abs(steps.iat[*cell]))
    return [
        f"{steps.columns[column]} {np.expm1(min(steps.iat[row, column], 100)):+.0%} {where(steps.index[row])}"
        for row, column in cells
    ]


def _period_prices(levels: pd.DataFrame, breaks: Flags, every: str, notes: list[str]) -> tuple[pd.DataFrame, Flags]:
    """Each period's last price, and whether a break lies between it and the one before."""
    periods = calendar.period_numbers(levels.index, every)
    ends = np.flatnonzero(_ends_period(periods))
    last = levels.to_numpy().T.take(ends, axis=1).T
    between = np.zeros(last.shape, dtype=bool, order="F")
    if (gappy := np.isnan(last).any(axis=0)).any():
        last[:, gappy] = levels.loc[:, gappy].groupby(periods).last()
        if stale := _stale_ends(levels.loc[:, gappy], periods):
            notes.append(f"The last price of a {every} comes long before its end for {listing(stale, 5)}")
    if (broken := breaks.any(axis=0)).any():
        so_far = np.where(levels.loc[:, broken].notna(), breaks[:, broken].cumsum(axis=0), 0)
        between[1:, broken] = np.diff(np.maximum.accumulate(so_far)[ends], axis=0) != 0
    return pd.DataFrame(last, levels.index[ends], levels.columns, copy=False), between


def _stale_ends(levels: pd.DataFrame, periods: np.ndarray) -> list[str]:
    """The assets that have a price in some period, but none in the table's last week of it."""
    ends = levels.index[_ends_period(periods)]
    is_late = levels.index > ends[np.unique(periods, return_inverse=True)[1]] - pd.Timedelta(days=7)
    priced = levels.notna()
    stale = priced.groupby(periods).any() & ~priced[is_late].groupby(periods[is_late]).any()
    return [f"{name} ({day(ends[marks.argmax()])})" for name, marks in stale.loc[:, stale.any()].items()]


def _compounded(log_returns: pd.DataFrame, every: str | None) -> pd.DataFrame:
    if every is None:
        return log_returns
    periods = calendar.period_numbers(log_returns.index, every)
    holes = calendar.holes(log_returns.index)
    # A hole takes returns out of the period before it, or after it, unless it falls between whole periods.
    spoiled = _cut_periods(log_returns.index, holes, periods, every)
    totals = log_returns.groupby(periods).sum(skipna=False)
    totals.loc[totals.index.isin(spoiled)] = np.nan
    return totals.set_axis(log_returns.index[_ends_period(periods)])


def _cut_periods(dates: pd.DatetimeIndex, holes: np.ndarray, periods: np.ndarray, every: str) -> set[int]:
    if not holes.any():
        return set()
    step = calendar.row_step(dates)
    after = np.flatnonzero(holes)
    first_lost = calendar.period_numbers(dates[after - 1] + step, every)
    last_lost = calendar.period_numbers(dates[after] - step, every)
    before_hole, after_hole = periods[after - 1], periods[after]
    return {*before_hole[first_lost == before_hole], *after_hole[last_lost == after_hole]}


def _ends_period(periods: np.ndarray) -> Flags:
    return np.append(periods[1:] != periods[:-1], True)
