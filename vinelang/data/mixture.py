"""Example 3.B.1 of Zhu (2014), in which the choice of vine decides the answer."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_CENTRAL = np.array([[1, -0.9, 0.81], [-0.9, 1, -0.9], [0.81, -0.9, 1]])
_FLIPS = np.array([[1, 1, 1], [-1, 1, 1], [1, 1, -1]])  # each outlying part mirrors one column


def three_way_mixture(n: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The sample, the covariance of its central half, and the rows as they were before any was mirrored."""
    central = rng.standard_normal((n, 3)) @ np.linalg.cholesky(_CENTRAL).T
    return central * _FLIPS[rng.choice(3, n, p=[0.5, 0.25, 0.25])], _CENTRAL.copy(), central
