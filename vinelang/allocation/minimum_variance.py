"""The fully invested portfolio of least variance."""

from __future__ import annotations

import daqp
import numpy as np
from numpy.typing import NDArray

from vinelang.errors import InputError

Floats = NDArray[np.float64]

_EQUALITY = 5  # DAQP's code for such a row
_TOLERANCE = 1e-10


def require_room(count: int, min_weight: float, max_weight: float) -> None:
    """Refuse bounds under which `count` weights cannot sum to 1."""
    for option, bound, clashes in (
        ("max_weight", max_weight, count * max_weight < 1 - _TOLERANCE),
        ("min_weight", min_weight, count * min_weight > 1 + _TOLERANCE),
    ):
        if clashes:
            message = f"{count} assets cannot sum to 100% with {option}={100 * bound:g}%"
            raise InputError(message, f"the nearest value that works is {100 / count:.4g}%", about=option)


def mean_range(means: Floats, min_weight: float, max_weight: float) -> tuple[float, float]:
    """The lowest and the highest mean of a fully invested portfolio within the bounds."""
    spare = 1 - len(means) * min_weight - (max_weight - min_weight) * np.arange(len(means))
    weights = min_weight + np.clip(spare, 0, max_weight - min_weight)
    rising = np.sort(means)
    return float(weights @ rising), float(weights @ rising[::-1])


def minimum_variance(
    covariance: Floats,
    *,
    means: Floats | None = None,
    target: float = 0.0,
    min_weight: float = 0.0,
    max_weight: float = 1.0,
) -> Floats:
    """Minimise w'Cw subject to sum(w) = 1, the bounds and, if `means` is given, w'means = target."""
    count = len(covariance)
    require_room(count, min_weight, max_weight)
    # The solver's tolerances are absolute, so each row is brought to unit size.
    rows, sides = [np.ones(count)], [1.0]
    if means is not None and (size := np.abs(means - target).max()) > _TOLERANCE * np.abs(means).max():
        rows.append((means - target) / size)
        sides.append(0.0)
    weights, _, status, _ = daqp.solve(
        covariance / np.median(np.diag(covariance)),
        np.zeros(count),
        np.array(rows),
        np.concatenate([np.full(count, float(max_weight)), sides]),
        np.concatenate([np.full(count, float(min_weight)), sides]),
        np.array([0] * count + [_EQUALITY] * len(rows), dtype=np.intc),
        primal_tol=_TOLERANCE,
        iter_limit=100 * count + 1000,
    )
    if status < 1:
        raise InputError("no portfolio meets the target within the bounds", "relax the target or the bounds")
    weights = np.clip(weights, min_weight, max_weight)
    return np.where(np.abs(weights) < 1e-13, 0.0, weights)
