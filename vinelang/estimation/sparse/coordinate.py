"""Dual block-coordinate descent (Banerjee, El Ghaoui and d'Aspremont 2008)."""

from typing import Any, NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.sparse.problem import Problem, Solution, log_determinant
from vinelang.estimation.sparse.sweeps import new_room, sweep


class _Gear(NamedTuple):
    """`slack` is the most error left in a column, as a share of rho. Below `floor`, errors are rounding."""

    dtype: Any
    stride: float
    slack: float
    floor: float
    sweeps: int


# Only the last gear is sure to keep the dual positive definite. The others are many times faster where they
# hold, and the gap, always taken in double precision, tells whether they did.
_GEARS = (
    _Gear(np.float32, 1.4, 0.03, 3e-7, 60),
    _Gear(np.float64, 1.3, 0.01, 1e-14, 200),
    _Gear(np.float64, 1.0, 0.0, 1e-14, 3000),
)
# Up to this size sweeps cost less than a gap, so they go on far past the tolerance.
_SMALL = 40
# The gap is first taken once the change is this share of the tolerance. It is mostly met some sweeps sooner, but
# the inverse of the precision, which is the risk model, is then still a little off along the market.
_FIRST_LOOK = 0.1
_SWEEPS_BETWEEN_GAPS = 20


def coordinate_descent(problem: Problem, start: Floats, guess: Floats | None, tolerance: float) -> Solution:
    """From a feasible, positive-definite `start`. `guess` is the precision of a nearby problem."""
    best = Solution(start, start, np.inf, 0)
    sweeps = 0
    for gear in _GEARS[1:] if len(start) <= _SMALL else _GEARS:
        found = _descend(problem, start, guess, tolerance, gear)
        sweeps += found.iterations
        if found.gap < best.gap:
            best, start, guess = found, found.dual, found.precision
        if best.gap <= tolerance:
            break
    if best.gap == np.inf:
        best = problem.from_dual(found.dual if log_determinant(found.dual) > -np.inf else start, sweeps)
    return Solution(best.precision, best.dual, best.gap, sweeps)


def _descend(problem: Problem, start: Floats, guess: Floats | None, tolerance: float, gear: _Gear) -> Solution:
    p = len(start)
    target, bounds, dual = (np.array(each, gear.dtype, order="C") for each in (problem.target, problem.bounds, start))
    slopes, pivots = np.zeros((p, p), gear.dtype), np.ones(p, gear.dtype)
    if guess is not None:
        slopes[:] = guess / -guess.diagonal()[:, None]
        np.fill_diagonal(slopes, 0)
    slack = gear.slack * (float(problem.bounds[0, 1:].min()) or 1e-3)
    small_change = min(tolerance, 1e-10) if p <= _SMALL else _FIRST_LOOK * tolerance
    best, room = Solution(start, start, np.inf, 0), new_room(p, gear.dtype)
    for done in range(1, gear.sweeps + 1):
        stride = gear.stride if done > 1 else 1.0
        change = sweep(target, bounds, dual, slopes, pivots, room, max(slack, gear.floor), stride, done)
        if np.isnan(change):
            break
        typical_move = change**0.5 * float(pivots.min()) / p
        slack = min(slack, 0.5 * typical_move)
        if change <= small_change or done % _SWEEPS_BETWEEN_GAPS == 0:
            found = problem.certified(_precision(slopes, pivots), _feasible(problem, dual, gear.floor), done)
            best = found if found.gap <= best.gap else best
            if found.gap <= tolerance or typical_move < gear.floor / 100:
                break
            # The gap falls in step with the change, which tells when to look again.
            small_change = change * float(np.clip(0.7 * tolerance / found.gap, 1e-3, 0.5))
    return Solution(best.precision, best.dual, best.gap, done)


def _feasible(problem: Problem, dual: Floats, rounding: float) -> Floats:
    """Entries that rounding took off their bounds go back, since each would add to the gap."""
    offset = dual - problem.target
    return problem.target + np.where(
        np.abs(offset) < problem.bounds - rounding, offset, np.copysign(problem.bounds, offset)
    )


def _precision(slopes: Floats, pivots: Floats) -> Floats:
    halves = slopes * (-0.5 / pivots.astype(np.float64))[:, None]
    precision = halves + halves.T
    np.fill_diagonal(precision, 1 / pivots.astype(np.float64))
    return precision
