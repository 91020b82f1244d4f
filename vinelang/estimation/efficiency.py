"""The tuning of an MM regression."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=16)
def bisquare_reach(efficiency: float) -> float:
    """The reach of the bisquare, in standard deviations, that has this efficiency at normal errors."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    low, high = 1.0, 30.0
    for _ in range(40):
        reach = (low + high) / 2
        errors = reach * nodes
        density = reach * weights * np.exp(-(errors**2) / 2) / np.sqrt(2 * np.pi)
        influence = errors * (1 - nodes**2) ** 2
        reached = (density @ (errors * influence)) ** 2 / (density @ influence**2)
        low, high = (reach, high) if reached < efficiency else (low, reach)
    return high
