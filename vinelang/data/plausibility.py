"""Telling prices from returns and percent from fractions, and finding prices that cannot be right."""

from __future__ import annotations

import numpy as np
import pandas as pd

from vinelang.data.tidy import place
from vinelang.errors import InputError, dropping, listing

_FEWEST_ROWS_TO_JUDGE = 20
_BAD_TICK = 30  # no liquid asset gains or loses this factor in one period
_SPLIT_RATIOS = np.log([2, 3, 4, 5, 6, 7, 8, 10, 15, 20])


def wandering_columns(values: pd.DataFrame) -> list[str]:
    """The columns that drift like a price. Steps have twice the variance of independent rows."""
    wanders = (values.diff().var() < 0.4 * values.var()) & (values.count() >= _FEWEST_ROWS_TO_JUDGE)
    return list(values.columns[wanders])


def refuse_unless_prices(values: pd.DataFrame) -> None:
    """Prices are positive. A column that is often negative holds returns or changes."""
    negative_share = (values < 0).sum() / values.count()
    if signed := list(values.columns[negative_share > 0.1]):
        if wandering_columns(values[signed]):
            hint = "for yields and spreads, write `returns kind=change`"
            raise InputError(f"there are negative values in {listing(signed)}, so they are not prices", hint)
        given = "percent" if _looks_like_percent(values) else "simple"
        raise InputError(
            f"the values of {listing(signed)} look like returns, not prices", f"write `returns given={given}`"
        )
    if (impossible := values <= 0).any(axis=None):
        name = impossible.any().idxmax()
        raise InputError(
            f"the price of {name} is {values[name][impossible[name]].iloc[0]:g} {place(impossible[name])}",
            "a price must be above zero; if it is unknown, leave the cell empty",
            "for yields and spreads, write `returns kind=change`",
        )


def refuse_unless_returns(values: pd.DataFrame, given: str) -> None:
    unit = 100 if given == "percent" else 1
    # A bill's returns are positive and drift too, but they are small.
    levels = list(values.columns[(values.min() > 0) & (values.median() > 0.25 * unit)])
    levels += [name for name in wandering_columns(values) if values[name].abs().median() > 0.05 * unit]
    if levels and (len(values) >= 3 or values[levels].min(axis=None) > 10 * unit):
        message = f"the values of {listing(list(dict.fromkeys(levels)))} look like prices, not returns"
        raise InputError(message, "write `returns given=prices`", about="given")
    if given != "percent" and _looks_like_percent(values):
        message = f"a typical return here is {values.abs().median(axis=None):.3g}, which as a fraction is far too large"
        raise InputError(message, "if the table is in percent, write `returns given=percent`", about="given")
    if given != "log" and (ruin := values <= -unit).any(axis=None):
        name = ruin.any().idxmax()
        hint = "if it stands for a missing value, leave the cell empty"
        raise InputError(
            f"{name} loses {-values[name][ruin[name]].iloc[0] / unit:.0%} {place(ruin[name])}",
            *([hint] if given == "percent" else ["if the table is in percent, write `returns given=percent`", hint]),
        )


def _looks_like_percent(values: pd.DataFrame) -> bool:
    return bool(values.abs().replace(0, np.nan).median().median() > 0.3 or (values < -1).mean(axis=None) > 0.01)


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


def suspected_splits(log_returns: pd.DataFrame) -> pd.DataFrame:
    """Lone moves by about a whole ratio, far outside both the asset's habit and its neighbouring periods."""
    sizes = log_returns.abs().to_numpy()
    marks = np.zeros(sizes.shape, dtype=bool)
    for row, column in np.argwhere(sizes > _SPLIT_RATIOS[0] - 0.1):
        around = np.delete(sizes[max(0, row - 20) : row + 21, column], min(row, 20))
        usual = np.nanmedian(around) if np.isfinite(around).any() else 0.0
        near_ratio = np.abs(sizes[row, column] - _SPLIT_RATIOS).min() < max(0.03, 4 * usual)
        marks[row, column] = sizes[row, column] > 12 * usual and (near_ratio or sizes[row, column] > np.log(5))
    return pd.DataFrame(marks, log_returns.index, log_returns.columns)
