"""The best fully invested weights by each objective. Covariances have shape (p, p), and means shape (p,).

The cone solver is imported only when needed, since it loads SciPy's sparse matrices.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from vinelang.allocation import active_set
from vinelang.allocation.constraints import Constraint, RiskCap, box, percent
from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats

if TYPE_CHECKING:
    from vinelang.allocation.conic import Program

Constraints = Sequence[Constraint]

_NEWTON_STEPS = 500


def minimum_variance(covariance: Floats, constraints: Constraints) -> Floats:
    weights = active_set.least_variance(covariance, constraints)
    if weights is None:
        weights = _program(len(covariance), constraints).minimise({}, covariance)
    return _fail(len(covariance), constraints) if weights is None else weights


def maximum_sharpe(covariance: Floats, excess: Floats, constraints: Constraints) -> Floats:
    """`excess` are the means less the risk-free rate. Solved as the least variance for a unit of excess return."""
    hopeless = InputError(
        "no portfolio within the limits is expected to beat the risk-free rate",
        "lower `riskfree`, give `expected=`, or use `minvar`",
        about="riskfree",
    )
    if not excess.any() or (excess.max() <= 0 and box(constraints)[0] >= 0):
        raise hopeless
    weights = active_set.best_ratio(covariance, excess, constraints)
    if weights is None:
        if maximum_return(excess, constraints) @ excess <= 1e-9 * np.abs(excess).max():
            raise hopeless
        program = _program(len(excess), constraints, free_scale=True)
        program.zero({"weights": excess / np.abs(excess).max()}, -1.0)
        weights = program.minimise({}, covariance)
    return _fail(len(excess), constraints) if weights is None else weights


def maximum_return(means: Floats, constraints: Constraints) -> Floats:
    weights = _best_first(means, *box(constraints))
    if weights is not None and all(each.holds(weights) for each in constraints):
        return weights
    count, costs = len(means), {"weights": -means / (np.abs(means).max() or 1.0)}
    if cap := next((each for each in constraints if isinstance(each, RiskCap)), None):
        weights = active_set.most_return(means, cap, constraints)
        if weights is None:  # the cap may not bind at all, and is by far the solver's greatest cost
            weights = _program(count, [each for each in constraints if each is not cap]).minimise(costs)
        if weights is not None and cap.holds(weights):
            return weights
    weights = _program(count, constraints).minimise(costs)
    return _fail(count, constraints) if weights is None else weights


def _best_first(means: Floats, low: float, high: float) -> Floats | None:
    """The highest mean under the bounds alone, unless a tie would leave it to the order of the assets."""
    count, order = len(means), np.argsort(-means)
    weights = np.empty(count)
    weights[order] = (1 - (count - 1) * low - (high - low) * np.arange(count)).round(14).clip(low, high)
    is_tied = (np.diff(means[order]) == 0) & (np.diff(weights[order]) != 0)
    return None if is_tied.any() or abs(weights.sum() - 1) > 1e-12 else weights


def minimum_cvar(returns: Floats, level: float, constraints: Constraints) -> Floats:
    """The least mean loss over the worst `1 - level` of the rows of `returns`."""
    from vinelang.allocation.tail_loss import least_tail_loss

    weights = least_tail_loss(returns, level, constraints)
    return _fail(returns.shape[1], constraints) if weights is None else weights


def risk_parity(covariance: Floats, constraints: Constraints) -> Floats:
    """The least volatility over the geometric mean of the weights.

    Where no constraint binds, every asset then contributes the same share of the variance.
    """
    count = len(covariance)
    parity = _equal_contributions(covariance)
    if all(each.holds(parity) for each in constraints):
        return parity
    program = _program(count, constraints, free_scale=True)
    program.logarithms("logs")
    weights = program.minimise({"logs": -1.0}, covariance)
    if weights is None or weights.min() <= 0:
        cause = "risk parity holds some of every asset, and the limits leave no room for that"
        _fail(count, constraints, InputError(cause, "relax them, or leave assets out with `select`"))
    return weights


def _equal_contributions(covariance: Floats) -> Floats:
    """Damped Newton steps on x'Cx / 2 - sum(log x), which keep x positive (Spinu 2013)."""
    x = 1 / np.sqrt(np.diag(covariance))
    x *= np.sqrt(len(x) / (x @ covariance @ x))
    for _ in range(_NEWTON_STEPS):
        slope = x * (covariance @ x) - 1
        step = np.linalg.solve(covariance * np.outer(x, x) + np.eye(len(x)), slope)
        x *= 1 - step / (1 + np.abs(step).max())
        if abs(slope @ step) < 1e-16:
            return x / x.sum()
    raise InputError("a mix of these assets has no risk, so risk cannot be shared equally", "use `minvar`")


def as_given(weights: Floats, constraints: Constraints) -> Floats:
    """`weights`, unless they break a constraint."""
    for each in constraints:
        if not each.holds(weights):
            worst = each.worst(weights)
            message = f"these weights break `{each.name}`, at {percent(worst) if each.is_share else f'{worst:.6g}'}"
            raise InputError(message, "relax it, or use an objective that can adapt: `minvar`", about=each.option)
    return weights


def _program(count: int, constraints: Constraints, *, free_scale: bool = False) -> Program:
    from vinelang.allocation.conic import Program

    return Program(count, constraints, free_scale=free_scale)


def _fail(count: int, constraints: Constraints, otherwise: InputError | None = None) -> NoReturn:
    from vinelang.allocation.clashes import refuse_clashes

    refuse_clashes(count, constraints)
    raise otherwise or InputError("the limits leave too little room for the solver", "relax the tightest a little")
