"""A quadratic program in which most weights end on a bound, solved a few weights at a time.

DAQP's dual method starts from the unconstrained optimum and adds one bound per step, which is slow for hundreds of
them. So it sees only a working set. The other weights rest where they are, until their slopes say that they should
move; when none does, the optimality conditions of the whole problem hold.
"""

import daqp
import numpy as np

from vinelang.allocation.constraints import Turnover
from vinelang.estimation.arrays import Flags, Floats

UNBOUNDED = 1e30
DUST = 1e-11

_EQUALITY, _SOFT = 5, 8  # DAQP's codes for such rows
_BATCH = 24  # how many weights enter the set at once, at least
_FEW = 60  # so many are solved quicker whole
_ROUNDS = 100
_FLAT = 1e-10  # a slope below this is rounding
_INEXACT = 1e-6  # a slope above this within the set means that the Hessian is all but singular


class Quadratic:
    """The least x'Hx / 2 + costs'x within `box`, with `rows @ x` between the two `sides`. All are of unit size.

    Under a `turnover` limit, each weight stays on one side of its holding, where the limit is linear. It changes
    sides as others enter the set. Each `minimise` starts from the end of the one before.
    """

    def __init__(
        self, hessian: Floats, rows: Floats, sides: Floats, box: tuple[float, float], turnover: Turnover | None = None
    ) -> None:
        self._hessian, self._rows, self._sides, self._turnover = hessian, rows, sides, turnover
        self._low, self._high = box
        count = len(hessian)
        self._held = np.full(count, self._low, float) if turnover is None else turnover.held.clip(*box)
        self._x = self._held.copy()
        self._working = np.ones(count, dtype=bool)
        self._selling = np.zeros(count, dtype=bool)
        if turnover is not None:
            slopes = hessian @ self._held
            self._selling = (self._held > self._low) & ((slopes > slopes.mean()) | (self._held >= self._high))
        if count > _FEW and (self._low >= 0 or turnover is not None):  # short sales leave few weights on a bound
            self._working[hessian.sum(axis=1).argsort()[_BATCH + int(1 / max(self._high, 1 / count)) :]] = False

    def minimise(self, costs: Floats) -> Floats | None:
        """None if there is no solution, or none that this method can find."""
        size = 1 + np.abs(costs).max()
        for done in range(_ROUNDS):
            is_whole = self._working.all()
            prices = self._solve(costs, soft=False)
            is_feasible = prices is not None
            if is_whole and self._turnover is None:
                return self._x.copy() if is_feasible else None
            if prices is None:  # the prices of missing the rows show which weights would help to meet them
                prices = self._solve(costs, soft=True)
            if prices is not None:
                gains, turning = self._gains(costs, prices)
                entering = np.flatnonzero((gains > _FLAT * size) & (turning | ~self._working))
                if len(entering):
                    if is_feasible and len(costs) > _FEW:
                        self._working &= gains > -_INEXACT * size
                    most = _BATCH + done + np.count_nonzero(self._working)
                    entering = entering[np.argsort(-gains[entering])[:most]]
                    self._working[entering] = True
                    self._selling[entering] ^= turning[entering]
                    continue
                if is_feasible:
                    return self._x.copy() if gains.max() < _INEXACT * size else None
            if is_whole:
                break
            self._working[:] = True
        return None

    def _solve(self, costs: Floats, soft: bool) -> Floats | None:
        """Move the working weights to their optimum, and give the rows' multipliers."""
        free = np.flatnonzero(self._working)
        count, hessian, rows, sides = len(free), self._hessian, self._rows, self._sides
        bounds = np.empty((2, count))
        bounds[0], bounds[1] = self._low, self._high
        if (limit := self._turnover) is not None:
            bounds[self._selling[free].astype(int), np.arange(count)] = self._held[free]
            rows = np.vstack([rows, -1.0 * self._selling])
            room = limit.value - limit.forced - float(limit.held @ self._selling)
            sides = np.column_stack([sides, np.array([-UNBOUNDED, room])])
        if count < len(costs):
            resting, band = np.where(self._working, 0.0, self._x), hessian[free]
            hessian, costs = band.take(free, axis=1), costs[free] + band @ resting
            rows, sides = rows.take(free, axis=1), sides - rows @ resting
        lower, upper = np.concatenate([bounds, sides], axis=1)
        kinds = np.zeros(len(lower), dtype=np.intc)
        kinds[count:] = _SOFT if soft else _EQUALITY * (sides[0] == sides[1])
        x, _, status, details = daqp.solve(
            hessian, costs, rows, upper, lower, kinds, primal_tol=DUST, eps_prox=0, iter_limit=100 * count + 1000
        )
        if status < 1:
            return None
        pressures = details["lam"][:count]
        x = np.where((pressures < 0) | (x < bounds[0] + DUST), bounds[0], x)
        self._x[free] = np.where((pressures > 0) | (x > bounds[1] - DUST), bounds[1], x)
        return details["lam"][count:]

    def _gains(self, costs: Floats, prices: Floats) -> tuple[Floats, Flags]:
        """How fast each weight's better move lowers the cost, and whether that move is to its holding's other side."""
        x = self._x
        slopes = self._hessian @ x + costs + prices[: len(self._rows)] @ self._rows
        toll = 0.0 if self._turnover is None else prices[-1]
        rising = np.where(x < self._high, toll * (x < self._held) - slopes, -np.inf)
        falling = np.where(x > self._low, slopes - toll * (x <= self._held), -np.inf)
        turning = (x == self._held) & ((falling > rising) != self._selling)
        return np.maximum(rising, falling), turning
