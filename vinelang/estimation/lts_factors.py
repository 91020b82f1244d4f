"""The subset size of LTS, and the factors that turn its trimmed residuals into a standard deviation.

The small-sample factors are the curves that Pison, Van Aelst and Willems (2002) fitted to simulations.
`k` counts coefficients, the intercept included.
"""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

_NORMAL = NormalDist()

# Reweighting keeps the rows within this many raw scales of the raw fit.
OUTLIER_CUTOFF = _NORMAL.inv_cdf(0.9875)


class _Shortfall(NamedTuple):
    """By what share a scale falls short in small samples. Each pair (a, b) is a power law a / x^b."""

    simple: tuple[float, float]  # one predictor: log a and b, in n
    at_three: tuple[float, float]  # q predictors and n = 3 q^2 rows, in q
    at_five: tuple[float, float]  # the same with n = 5 q^2

    def at(self, n: int, predictors: int) -> float:
        if predictors == 1:
            return math.exp(self.simple[0]) / n ** self.simple[1]
        three, five = (a / predictors**b for a, b in (self.at_three, self.at_five))
        return three * (five / three) ** math.log(n / (3 * predictors**2), 5 / 3)


# For breakdowns of 1/2 and 1/8.
_RAW = (
    _Shortfall((0.63086922, 0.65078925), (0.74694589, 0.56264937), (0.53547805, 0.54332346)),
    _Shortfall((0.56506539, 1.03044199), (0.45858015, 1.12236071), (0.26717817, 1.10224788)),
)
_REWEIGHTED = (
    _Shortfall((1.58609654, 1.46340163), (0.77336572, 2.02013996), (0.33757168, 2.02037467)),
    _Shortfall((0.39165396, 1.03167487), (0.47417484, 1.39681716), (0.27664035, 1.42543242)),
)


def subset_size(n: int, k: int, breakdown: float) -> int:
    half = (n + k + 1) // 2
    return half + math.floor((n - half) * (1 - 2 * breakdown) + 1e-9)


@lru_cache(maxsize=4096)
def raw_factor(n: int, k: int, breakdown: float) -> float:
    return _consistency(subset_size(n, k, breakdown) / n) * _small_sample(_RAW, n, k, breakdown)


def reweighted_factor(n: int, k: int, breakdown: float, kept: int) -> float:
    return 1.0 if kept == n else _consistency(kept / n) * _small_sample(_REWEIGHTED, n, k, breakdown)


def _consistency(share: float) -> float:
    """One over the standard deviation of the central `share` of a standard normal."""
    if share == 1:
        return 1.0
    edge = _NORMAL.inv_cdf((1 + share) / 2)
    return (1 - 2 * edge * _NORMAL.pdf(edge) / share) ** -0.5


def _small_sample(curves: tuple[_Shortfall, _Shortfall], n: int, k: int, breakdown: float) -> float:
    half, eighth = (curve.at(n, k - 1) for curve in curves)
    shortfall = 8 * breakdown * eighth + max(0.0, breakdown - 1 / 8) * 8 / 3 * (half - 4 * eighth)
    # The curves were not fitted to the very smallest samples, where they can pass 1.
    return 1 / (1 - min(shortfall, 0.9))
