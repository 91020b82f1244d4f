"""Holding a portfolio through time: weights drift with prices between rebalances."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class History:
    """By period: the return after costs, the weights held at its start, and the one-way turnover.

    `stops` lists (period, asset) for each holding that had no return and so became cash.
    """

    returns: Floats
    weights: Floats
    turnover: Floats
    stops: list[tuple[int, int]]


def hold(returns: Floats, targets: Mapping[int, Floats], cost: float = 0.0) -> History:
    """Start in cash, and trade to `targets[t]` just before period t.

    `returns` are simple, shape (periods, assets), with NaN where an asset does not trade. `cost` is a
    share of each amount bought or sold. The first purchase costs too, but is not counted as turnover.
    """
    periods, assets = returns.shape
    missing = np.isnan(returns)
    known = np.where(missing, 0.0, returns)
    earned, turnover, held = np.zeros(periods), np.zeros(periods), np.zeros((periods, assets))
    has_gap = missing.sum(axis=1) > 0
    stops = []
    weights = np.zeros(assets)
    first = min(targets, default=0)
    for period in range(periods):
        traded = 0.0
        if period in targets:
            traded = np.abs(targets[period] - weights).sum()
            turnover[period] = traded / 2 if period > first else 0.0
            weights = targets[period]
        held[period] = weights
        if has_gap[period]:
            stops += [(period, int(asset)) for asset in np.flatnonzero(missing[period] & (weights != 0))]
            weights = np.where(missing[period], 0.0, weights)
        growth = 1 + weights @ known[period]
        if growth <= 0:  # short positions can lose everything, and then nothing is left to invest
            earned[period] = -1.0
            break
        earned[period] = (1 - cost * traded) * growth - 1
        weights = weights * (1 + known[period]) / growth
    return History(earned, held, turnover, stops)
