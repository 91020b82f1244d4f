"""The covariance of Ledoit and Wolf (2004), shrunk towards a multiple of the identity."""

from collections.abc import Sequence

import numpy as np

from vinelang.estimation import checks
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter, checked_table, correlation_of

# Any two rows make every pair of columns perfectly correlated.
_FEWEST_ROWS = 3


def ledoit_wolf(x: Floats, names: Sequence[str] | None = None) -> Scatter:
    """Positive definite for any shape (n, p) of `x`. The columns should share one unit."""
    x, names = checked_table(x, names, _FEWEST_ROWS, "the Ledoit-Wolf covariance")
    n, p = x.shape
    mean = np.full(n, 1 / n) @ x
    centred = x - mean
    covariance = centred.T @ centred
    covariance /= n
    checks.refuse_duplicates(correlation_of(covariance), names)
    variance, size = covariance.trace() / p, np.vdot(covariance, covariance)
    lengths = np.einsum("ij,ij->i", centred, centred)
    # The squared distance from the target, and how much of it is sampling noise.
    gap, noise = size - p * variance**2, (lengths @ lengths / n - size) / n
    shrinkage = min(noise / gap, 1.0) if gap > 0 else 0.0
    covariance *= 1 - shrinkage
    covariance.flat[:: p + 1] += shrinkage * variance
    return Scatter(mean, covariance)
