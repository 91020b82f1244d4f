"""Telling prices from returns and percent from fractions, and finding prices that cannot be right."""

import numpy as np
import pandas as pd

from vinelang.data import gaps
from vinelang.data.tidy import is_dated, place
from vinelang.errors import InputError, dropping, listing
from vinelang.estimation.arrays import Flags, Floats

_FEWEST_ROWS_TO_JUDGE = 20
_BAD_TICK = 30  # no liquid asset gains or loses this factor in one period
_LARGE_MOVE = 1.45  # takes in a split of three for two
_SPLIT_RATIOS = np.log([2, 3, 4, 5, 6, 7, 8, 10, 15, 20])


def wandering_columns(values: pd.DataFrame) -> list[str]:
    """The columns that drift like a price. Steps have twice the variance of independent rows."""
    array = values.to_numpy(float)
    wanders = gaps.by_column("var", np.diff(array, axis=0)) < 0.4 * gaps.by_column("var", array)
    if not wanders.any():
        return []
    return values.columns[wanders & (values.count().to_numpy() >= _FEWEST_ROWS_TO_JUDGE)].tolist()


def refuse_counters(values: pd.DataFrame) -> None:
    """A column of years or row numbers is no asset."""
    first = values.iloc[:, 0]
    counts = first.iloc[0] in (0, 1) or str(first.name).lower() == "year"
    if not is_dated(values) and len(first) > 2 and counts and (first.diff().iloc[1:] == 1).all():
        raise InputError(f"`{first.name}` only counts the rows, so it is no asset", dropping([first.name]))


def refuse_unless_prices(values: pd.DataFrame, per_year: float) -> None:
    """Prices are positive. A column that is often negative holds returns or changes."""
    lowest = gaps.lowest(values.to_numpy())
    if (lowest <= 0).any():
        raise _not_positive(values, per_year)
    is_around_one = (lowest < 1.03).all() and (((values.median() - 1).abs() < 0.03) & (values.std() > 0.003)).all()
    if is_around_one and _are_independent(values):
        hint = "write `transform it - 1`, then `returns given=simple`"
        raise InputError("the values look like gross returns (1 + return), not prices", hint)


def _not_positive(values: pd.DataFrame, per_year: float) -> InputError:
    negatives, for_yields = (values < 0).sum(), "for yields and spreads, write `returns kind=change`"
    signed = list(values.columns[negatives > 0.1 * values.count()])
    if signed and (negatives.sum() > 1 or values.abs().max(axis=None) < 1):
        if 2 * len(wandering_columns(values[signed])) > len(signed):
            return InputError(f"there are negative values in {listing(signed)}, so they are not prices", for_yields)
        return _not_prices(values, signed, per_year)
    impossible = values <= 0
    name = impossible.any().idxmax()
    return InputError(
        f"the price of {name} is {values[name][impossible[name]].iloc[0]:g} {place(impossible[name])}",
        "a price must be above zero; if it is unknown, leave the cell empty",
        for_yields,
    )


def refuse_unless_levels(values: pd.DataFrame, per_year: float) -> None:
    """Yields may be negative, but they drift."""
    if ((values < 0).sum() > 0.2 * values.count()).all() and _are_independent(values):
        raise _not_prices(values, list(values.columns), per_year)


def _are_independent(values: pd.DataFrame) -> bool:
    return len(values) >= 3 * _FEWEST_ROWS_TO_JUDGE and bool((values.diff().var() > values.var()).all())


def _not_prices(values: pd.DataFrame, names: list[str], per_year: float) -> InputError:
    given = "percent" if _looks_like_percent(values, per_year) else "simple"
    return InputError(f"the values of {listing(names)} look like returns, not prices", f"write `returns given={given}`")


def refuse_unless_returns(values: pd.DataFrame, given: str, per_year: float) -> None:
    unit = 100 if given == "percent" else 1
    is_percent = given != "percent" and _looks_like_percent(values, per_year)
    # A bill's returns are positive and drift too, but they are small.
    lowest = gaps.lowest(values.to_numpy())
    has_losses = is_percent and 2 * (lowest < 0).sum() >= values.shape[1]
    scale = 100 if has_losses else unit
    levels = [name for name in values.columns[lowest > 0] if values[name].median() / scale > 0.25]
    largest_drift = np.fmin(0.05, 0.3 / per_year)
    levels += [name for name in wandering_columns(values) if values[name].abs().median() / scale > largest_drift]
    if levels and (len(values) >= 3 or values[levels].min(axis=None) > 10 * unit):
        message = f"the values of {listing(list(dict.fromkeys(levels)))} look like prices, not returns"
        raise InputError(message, "write `returns given=prices`, or for yields `returns kind=change`", about="given")
    if is_percent:
        message = f"a typical return here is {_typical_size(values):.3g}, which as a fraction is far too large"
        raise InputError(message, "if the table is in percent, write `returns given=percent`", about="given")
    if given == "percent" and _looks_like_fractions(values, per_year):
        raise InputError(
            f"a typical return here is {_typical_size(values):.3g}, which in percent is far too small",
            "write `returns given=simple`; `load` has already turned any 5% into 0.05",
            "if they are in percent all the same, write `transform it / 100` before that",
            about="given",
        )


def refuse_ruin(values: pd.DataFrame, given: str) -> None:
    unit = 100 if given == "percent" else 1
    if given != "log" and (gaps.lowest(values.to_numpy()) <= -unit).any():
        ruin = values <= -unit
        name = ruin.any().idxmax()
        hint = "if it stands for a missing value, leave the cell empty"
        raise InputError(
            f"{name} loses {-values[name][ruin[name]].iloc[0] / unit:.0%} {place(ruin[name])}",
            *([hint] if given == "percent" else ["if the table is in percent, write `returns given=percent`", hint]),
        )


def _typical_size(values: pd.DataFrame) -> float:
    return float(values.abs().where(values != 0).median().median())


def _yearly_volatility(values: pd.DataFrame, per_year: float) -> pd.Series:
    """Robustly, and missing if there are no dates."""
    moves = values.where(values != 0)
    return 1.48 * (moves - moves.median()).abs().median() * np.sqrt(per_year)


def _looks_like_percent(values: pd.DataFrame, per_year: float) -> bool:
    array, large, wild = values.to_numpy(), 0.6 if per_year < 2 else 0.3, 2.5
    if np.count_nonzero(array < -1) > 0.01 * array.size:
        return True
    # Medians are slow, and neither a median size nor a median deviation exceeds twice the root mean square.
    moves = np.count_nonzero(np.abs(array) > 0, axis=0)
    squares = gaps.by_column("sum", array * array)
    bound = 2 * np.median(np.sqrt(squares[moves > 0] / moves[moves > 0])) if moves.any() else 0
    if bound > large and _typical_size(values) > large:
        return True
    may_be_wild = len(values) >= _FEWEST_ROWS_TO_JUDGE and 1.48 * bound * np.sqrt(per_year) > wild
    return bool(may_be_wild and _yearly_volatility(values, per_year).median() > wild)


def _looks_like_fractions(values: pd.DataFrame, per_year: float) -> bool:
    """Nothing that often loses money moves by under 0.5% a year."""
    largest = values.abs().max(axis=None)
    if not (largest < 1 and (values < 0).sum().sum() > max(2, 0.15 * values.count().sum())):
        return False
    return bool(largest < 0.1 or _yearly_volatility(values, per_year).median() < 0.5)


def may_jump(growth: Floats) -> Flags:
    """Which columns of ratios between prices hold a gap, or a move that `bad_ticks` or `jumps` could mark."""
    return ~((growth.max(axis=0) <= _LARGE_MOVE) & (growth.min(axis=0) >= 1 / _LARGE_MOVE))


def bad_ticks(log_returns: pd.DataFrame) -> pd.DataFrame:
    return log_returns.abs() > np.log(_BAD_TICK)


def refuse_bad_ticks(log_returns: pd.DataFrame) -> None:
    ticks = bad_ticks(log_returns)
    if ticks.any(axis=None):
        name = ticks.any().idxmax()
        move = log_returns[name][ticks[name]].iloc[0]
        raise InputError(
            f"the price of {name} is {'multiplied' if move > 0 else 'divided'} by {np.exp(abs(move)):.0f} "
            f"{place(ticks[name])}, which looks like a wrong price or a change of unit",
            f"correct the file, or {dropping([name])}",
            "`jumps=missing` treats such returns as missing, and `jumps=keep` as real",
        )


def jumps(log_returns: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Marks of the likely splits and wrong prices, and of the other moves far outside an asset's habit.

    A crash can halve a price too, but seldom alone, out of a calm, and by just a whole ratio.
    """
    sizes = log_returns.abs().to_numpy()
    splits, large = np.zeros((2, *sizes.shape), dtype=bool)
    for row, column in np.argwhere(sizes > np.log(_LARGE_MOVE)):
        size, before, after = (
            sizes[row, column],
            sizes[max(0, row - 20) : row, column],
            sizes[row + 1 : row + 21, column],
        )
        around = np.concatenate([before, after])
        if not (around > 0).any():
            continue
        usual = np.median(around[around > 0])
        # A wrong price comes back in the next period, so the neighbours do not count.
        is_lone = not (np.concatenate([before[:-1], after[1:]]) > 0.6 * size).any() or size > 40 * usual
        is_ratio = np.abs(size - _SPLIT_RATIOS).min() < max(0.04, 3 * usual) or size > np.log(5)
        splits[row, column] = size > 20 * usual and is_lone and is_ratio
        large[row, column] = size > 12 * usual and not splits[row, column]
    labels = log_returns.index, log_returns.columns
    return pd.DataFrame(splits, *labels), pd.DataFrame(large, *labels)
