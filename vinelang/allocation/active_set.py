"""The portfolio problems that are quadratic programs, or a search over them: exact, and quick to set up.

Each function gives None if there are no such weights, or if the problem needs the cone solver.
"""

from collections.abc import Sequence

import numpy as np

from vinelang.allocation.constraints import Constraint, Linear, RiskCap, Turnover, box
from vinelang.allocation.working_set import DUST, UNBOUNDED, Quadratic
from vinelang.estimation.arrays import Floats

_SIDES = {"<=": (-UNBOUNDED, 0.0), ">=": (0.0, UNBOUNDED), "==": (0.0, 0.0)}
_RISK_MARGIN = 1e-9  # so that a variance ends below its cap, not a rounding error above
_BOLDEST = 1e4  # more appetite than this drowns the variance in rounding
_SEARCH_STEPS = 60

Block = tuple[Floats, tuple[float, float]]  # rows, and what they lie between


def least_variance(covariance: Floats, constraints: Sequence[Constraint]) -> Floats | None:
    return _weights(_fully_invested(covariance, constraints).minimise(np.zeros(len(covariance))), constraints)


def best_ratio(covariance: Floats, gains: Floats, constraints: Sequence[Constraint]) -> Floats | None:
    """The least variance for a unit of gain, over all multiples of the weights that the constraints allow."""
    count, (low, high) = len(gains), box(constraints)
    blocks = [*_linear_blocks(constraints), (gains[None] / np.abs(gains).max(), (1.0, 1.0))]
    if low != 0:
        blocks.append((np.eye(count) - low, _SIDES[">="]))
    if high < 1 or low < 0:
        blocks.append((np.eye(count) - high, _SIDES["<="]))
    problem = _problem(covariance, blocks, (0.0 if low == 0 else -UNBOUNDED, UNBOUNDED))
    return _weights(problem.minimise(np.zeros(count)), constraints)


def most_return(means: Floats, cap: RiskCap, constraints: Sequence[Constraint]) -> Floats | None:
    """The highest mean, if just one of the covariances of `cap` holds it back."""
    for covariance in cap.covariances:
        weights = _weights(_at_variance(cap.value**2, covariance, means, constraints), constraints)
        if weights is not None:
            return weights
    return None


def _at_variance(most: float, covariance: Floats, means: Floats, constraints: Sequence[Constraint]) -> Floats | None:
    """The efficient portfolio of this variance: the least of variance / 2 - appetite * mean, for some appetite.

    Between the corners of the frontier, variance is linear in the appetite's square, so secant steps end exactly.
    """
    problem, costs = _fully_invested(covariance, constraints), (means.mean() - means) / (np.ptp(means) or 1.0)
    square, too_low, too_high = 0.0, 0.0, np.inf
    before = None
    for _ in range(_SEARCH_STEPS):
        if square > _BOLDEST**2 or (weights := problem.minimise(square**0.5 * costs)) is None:
            break
        excess = float(weights @ covariance @ weights) / most - 1 + _RISK_MARGIN
        if abs(excess) < _RISK_MARGIN / 2:
            return weights if square else None
        too_low, too_high = (square, too_high) if excess < 0 else (too_low, square)
        if too_high == 0:
            break
        step = np.nan
        if before is not None and abs(excess - before[1]) > DUST:
            step = square - excess * (square - before[0]) / (excess - before[1])
        if not too_low < step < too_high:
            step = (too_low + too_high) / 2 if too_high < np.inf else 100 * too_low or 0.25
        before, square = (square, excess), step
    return None


def _fully_invested(covariance: Floats, constraints: Sequence[Constraint]) -> Quadratic:
    low, high = box(constraints)
    blocks = [*_linear_blocks(constraints), (np.ones((1, len(covariance))), (1.0, 1.0))]
    turnover = next((each for each in constraints if isinstance(each, Turnover)), None)
    return _problem(covariance, blocks, (max(low, -UNBOUNDED), min(high, UNBOUNDED)), turnover)


def _linear_blocks(constraints: Sequence[Constraint]) -> list[Block]:
    """Weights sum to 1, so `a'w <= b` is `(a - b)'w <= 0`, which also holds for any multiple of them."""
    return [(each.rows - each.value, _SIDES[each.sense]) for each in constraints if isinstance(each, Linear)]


def _problem(
    covariance: Floats, blocks: Sequence[Block], bounds: tuple[float, float], turnover: Turnover | None = None
) -> Quadratic:
    """The solver's tolerances are absolute, so everything is brought to unit size."""
    rows = np.concatenate([block for block, _ in blocks])
    rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), DUST)
    sides = np.array([pair for _, pair in blocks]).T.repeat([len(block) for block, _ in blocks], axis=1)
    return Quadratic(covariance * (len(covariance) / (covariance.trace() or 1.0)), rows, sides, bounds, turnover)


def _weights(solution: Floats | None, constraints: Sequence[Constraint]) -> Floats | None:
    """A solution that ignored a constraint is the optimum all the same, if it happens to meet it."""
    if solution is None or not (total := solution.sum()) > 0:
        return None
    weights = solution if abs(total - 1) < 1e-14 else (solution / total).clip(*box(constraints))
    weights[np.abs(weights) < DUST] = 0.0
    return weights if all(each.holds(weights) for each in constraints if isinstance(each, RiskCap | Turnover)) else None
