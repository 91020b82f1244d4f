"""The least variance under linear constraints, by DAQP's dual active-set method: exact, and quick to set up."""

from __future__ import annotations

from collections.abc import Sequence

import daqp
import numpy as np

from vinelang.allocation.constraints import Bound, Constraint, Floats, Linear, box

_EQUALITY = 5  # DAQP's code for such a row
_UNBOUNDED = 1e30
_TOLERANCE = 1e-11
_SIDES = {"<=": (-_UNBOUNDED, 0.0), ">=": (0.0, _UNBOUNDED), "==": (0.0, 0.0)}


def least_variance(covariance: Floats, constraints: Sequence[Constraint], gains: Floats | None) -> Floats | None:
    """The weights, or None if this method cannot find them. With `gains`, the least variance per squared gain.

    Weights sum to 1, so `a'w <= b` is `(a - b)'w <= 0`. In that form it also holds for any multiple of the
    weights, and the multiple can be fixed by the sum or by the gain alike.
    """
    if not all(isinstance(each, Bound | Linear) for each in constraints):
        return None
    count = len(covariance)
    low, high = box(constraints)
    blocks = [(each.rows - each.value, _SIDES[each.sense]) for each in constraints if isinstance(each, Linear)]
    if gains is None:
        blocks.append((np.ones((1, count)), (1.0, 1.0)))
    else:
        blocks.append((gains[None], (1.0, 1.0)))
        if low != 0:
            blocks.append((np.eye(count) - low, _SIDES[">="]))
        if high < 1 or low < 0:
            blocks.append((np.eye(count) - high, _SIDES["<="]))
        low, high = (0.0 if low == 0 else -_UNBOUNDED), _UNBOUNDED
    rows = np.concatenate([block for block, _ in blocks])
    sides = np.array([(low, high), *(pair for _, pair in blocks)])
    lower, upper = sides.T.repeat([count, *(len(block) for block, _ in blocks)], axis=1)
    kinds = np.zeros(len(lower), dtype=np.intc)
    kinds[count:][lower[count:] == upper[count:]] = _EQUALITY
    # The solver's tolerances are absolute, so everything is brought to unit size.
    solution, _, status, _ = daqp.solve(
        covariance * (count / covariance.trace()),
        np.zeros(count),
        rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), _TOLERANCE),
        upper,
        lower,
        kinds,
        primal_tol=_TOLERANCE,
        iter_limit=100 * count + 1000,
    )
    if status != 1 or not solution.sum() > 0:
        return None
    weights = np.clip(solution / solution.sum(), *box(constraints))
    weights[np.abs(weights) < _TOLERANCE] = 0.0
    return weights
