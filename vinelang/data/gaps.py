"""Arrays of rows by columns that may have gaps. NumPy's plain pass comes first, and only gaps cost more."""

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Flags, Floats


def by_column(statistic: str, values: Floats) -> Floats:
    """`sum`, `mean`, `median`, `var` or `std` of each column's values, as pandas gives it."""
    settings = {"ddof": 1} if statistic in ("var", "std") else {}
    with np.errstate(all="ignore"):
        is_short = len(values) < 2
        found = np.full(values.shape[1], np.nan) if is_short else getattr(np, statistic)(values, axis=0, **settings)
        if (gappy := np.isnan(found)).any():
            found[gappy] = pd.DataFrame(values[:, gappy], copy=False).agg(statistic)
    return found


def lowest(values: Floats) -> Floats:
    """Of each column; missing for an empty one."""
    return np.fmin.reduce(values, initial=np.nan)


def highest(values: Floats) -> Floats:
    return np.fmax.reduce(values, initial=np.nan)


def beyond(limit: float, values: Floats) -> Flags:
    """Which columns hold a value of more than that size."""
    with np.errstate(all="ignore"):
        if (np.vecdot(values.T, values.T) <= limit**2).all():
            return np.zeros(values.shape[1], dtype=bool)
    return np.fmax(-lowest(values), highest(values)) > limit


def empty_rows(values: Floats) -> Flags:
    empty = np.isnan(values[:, 0])
    empty[empty] = np.isnan(values[empty]).all(axis=1)
    return empty
