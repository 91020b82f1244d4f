"""Which rows and columns of a table a covariance is estimated from. Gaps are never filled."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from vinelang.data.tidy import is_dated
from vinelang.errors import InputError, counted, day, dropping, listing


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows, and what was left out to get them."""

    frame: pd.DataFrame
    notes: tuple[str, ...]


def complete_sample(values: pd.DataFrame, window: int | None = None, end: datetime | None = None) -> Sample:
    """With `window`, the last rows and the assets that have them all. Without, the rows that have all assets."""
    has_gaps = np.isnan(values.to_numpy()).any()
    values = values.dropna(how="all") if has_gaps else values
    if end is not None:
        if not is_dated(values):
            raise InputError("`end` needs a table with dates", "use `filter` instead", about="end")
        if values.empty or values.index[0] > end:
            raise InputError(f"there are no rows up to {day(end)}", "choose a later `end`", about="end")
        values = values.loc[:end]
    if window is not None and window > len(values):
        message = f"the window is {window} rows, and there are only {len(values)}"
        raise InputError(message, "shorten it" + (", or choose a later `end`" if end else ""), about="window")
    values = values.iloc[-window:] if window else values
    if not has_gaps:
        return Sample(values, ())
    notes = []
    if window is not None or end is not None:
        eligible = values.notna().all() if window else values.iloc[-1].notna()
        if not eligible.any():
            raise InputError("every asset has a gap in this window", "shorten the window, or move its `end`")
        if left_out := list(values.columns[~eligible]):
            notes.append(f"Left out {counted(len(left_out), 'asset')} with gaps: {listing(left_out, 6)}")
        values = values.loc[:, eligible]
    complete = values.dropna()
    if lost := len(values) - len(complete):
        gaps = values.isna().sum().sort_values(ascending=False, kind="stable")
        culprits = listing([f"{name} ({count:,})" for name, count in gaps[gaps > 0].items()], 5)
        if 2 * lost > len(values):
            worst = list(gaps.index[2 * gaps > len(values)])
            raise InputError(
                f"only {len(complete):,} of {len(values):,} rows are complete, for gaps in {culprits}",
                f"`window={min(200, len(values) // 2)}` takes the last rows, and the assets that have them all",
                *([f"or {dropping(worst)}"] if 0 < len(worst) <= 8 else []),
            )
        notes.append(f"Left out {counted(lost, 'row')} for gaps in {culprits}")
    return Sample(complete, tuple(notes))
