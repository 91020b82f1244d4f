"""Holding a portfolio through time: weights drift with prices between rebalances."""

import numpy as np

from vinelang.allocation.constraints import sold
from vinelang.estimation.arrays import Floats


class Account:
    """A portfolio that lives through `returns`: simple, shape (periods, assets), NaN where an asset has no price.

    It starts with the weights `held`, or else in cash, which earns nothing. `cost` is a share of each amount
    bought or sold. By period it records the return `earned` after costs, the `weights` at the start and the
    one-way `turnover`; the first purchase from cash costs too, but is no turnover. `stops` lists
    (period, asset) for each holding that had no return and so became cash.
    """

    def __init__(self, returns: Floats, cost: float = 0.0, held: Floats | None = None) -> None:
        self._missing = np.isnan(returns)
        self._returns = np.where(self._missing, 0.0, returns)
        self._has_gap = self._missing.sum(axis=1) > 0
        self._cost = cost
        self._period = 0
        self._fee = 0.0
        self.held = held
        self.earned, self.turnover = np.zeros(len(returns)), np.zeros(len(returns))
        self.weights = np.zeros(returns.shape)
        self.stops: list[tuple[int, int]] = []
        self.ruined_in: int | None = None

    def trade_to(self, weights: Floats) -> None:
        """Just before the next period."""
        if self.ruined_in is not None:
            return
        if self.held is not None:
            self.turnover[self._period] = sold(self.held, weights)
        if self._cost:
            self._fee = self._cost * np.abs(weights if self.held is None else weights - self.held).sum()
        self.held = weights

    def advance_to(self, stop: int) -> None:
        """Live through the periods before `stop`."""
        for period in range(self._period, stop):
            if self.held is not None:
                self.held = self._after(period, self.held)
        self._period = stop

    def resumes(self, period: int, asset: int) -> bool:
        """Whether an asset has a return again after `period`. This is hindsight, for reports alone."""
        return not self._missing[period:, asset].all()

    def _after(self, period: int, weights: Floats) -> Floats | None:
        self.weights[period] = weights
        if self._has_gap[period]:
            stopped = self._missing[period] & (weights != 0)
            self.stops += [(period, int(asset)) for asset in np.flatnonzero(stopped)]
            weights = np.where(stopped, 0.0, weights)
        gains = weights * self._returns[period]
        growth = 1 + gains.sum()
        kept, self._fee = 1 - self._fee, 0.0
        if growth <= 0 or kept <= 0:  # short positions can lose everything, and then nothing is left to invest
            self.earned[period], self.ruined_in = -1.0, period
            return None
        self.earned[period] = kept * growth - 1
        return (weights + gains) / growth
