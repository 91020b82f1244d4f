"""The subset size of LTS and the MCD, and the factors that make up for their trimming.

The small-sample factors are the curves that Pison, Van Aelst and Willems (2002) fitted to simulations.
`k` counts coefficients, the intercept included, or the columns of an MCD.
"""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

_NORMAL = NormalDist()

# Reweighting keeps the rows within this many raw scales of the raw fit.
OUTLIER_CUTOFF = _NORMAL.inv_cdf(0.9875)


class _Shortfall(NamedTuple):
    """By what share a scale falls short in small samples. Each pair (a, b) is a power law a / x^b."""

    few: tuple[tuple[float, float], ...]  # for q = 1, 2, ... variables: log a and b, in n
    rows: tuple[int, int]  # for more variables, two multiples of q^2
    many: tuple[tuple[float, float], tuple[float, float]]  # at each of those numbers of rows: a and b, in q

    def at(self, n: int, q: int) -> float:
        if q <= len(self.few):
            log_a, b = self.few[q - 1]
            return math.exp(log_a) / n**b
        smaller, larger = (a / q**b for a, b in self.many)
        return smaller * (larger / smaller) ** math.log(n / (self.rows[0] * q**2), self.rows[1] / self.rows[0])


# For breakdowns of 1/2 and 1/8.
_RAW = (
    _Shortfall(((0.63086922, 0.65078925),), (3, 5), ((0.74694589, 0.56264937), (0.53547805, 0.54332346))),
    _Shortfall(((0.56506539, 1.03044199),), (3, 5), ((0.45858015, 1.12236071), (0.26717817, 1.10224788))),
)
_REWEIGHTED = (
    _Shortfall(((1.58609654, 1.46340163),), (3, 5), ((0.77336572, 2.02013996), (0.33757168, 2.02037467))),
    _Shortfall(((0.39165396, 1.03167487),), (3, 5), ((0.47417484, 1.39681716), (0.27664035, 1.42543242))),
)
_MCD_RAW = (
    _Shortfall(((0.262024, 0.604757), (0.673293, 0.691366)), (2, 3), ((1.42765, 1.26263), (1.06141, 1.28908))),
    _Shortfall(((-0.35158, 1.01647), (0.446538, 1.06691)), (2, 3), ((0.455179, 1.11193), (0.294241, 1.09649))),
)
_MCD_REWEIGHTED = (
    _Shortfall(((1.11098, 1.51829), (3.11102, 1.91401)), (2, 3), ((1.02843, 1.67660), (0.268003, 1.35969))),
    _Shortfall(((-0.66047, 0.889396), (0.794736, 1.10082)), (2, 3), ((0.544482, 1.25994), (0.343791, 1.25159))),
)


def subset_size(n: int, k: int, breakdown: float) -> int:
    half = (n + k + 1) // 2
    return half + math.floor((n - half) * (1 - 2 * breakdown) + 1e-9)


@lru_cache(maxsize=4096)
def raw_factor(n: int, k: int, breakdown: float) -> float:
    return _consistency(subset_size(n, k, breakdown) / n) * _small_sample(_RAW, n, k - 1, breakdown)


def reweighted_factor(n: int, k: int, breakdown: float, kept: int) -> float:
    return 1.0 if kept == n else _consistency(kept / n) * _small_sample(_REWEIGHTED, n, k - 1, breakdown)


def mcd_factors(n: int, p: int, breakdown: float) -> tuple[float, float]:
    """The small-sample factors of the raw and of the reweighted covariance."""
    return _small_sample(_MCD_RAW, n, p, breakdown), _small_sample(_MCD_REWEIGHTED, n, p, breakdown)


def _consistency(share: float) -> float:
    """One over the standard deviation of the central `share` of a standard normal."""
    if share == 1:
        return 1.0
    edge = _NORMAL.inv_cdf((1 + share) / 2)
    return (1 - 2 * edge * _NORMAL.pdf(edge) / share) ** -0.5


def _small_sample(curves: tuple[_Shortfall, _Shortfall], n: int, q: int, breakdown: float) -> float:
    half, eighth = (curve.at(n, q) for curve in curves)
    shortfall = 8 * breakdown * eighth + max(0.0, breakdown - 1 / 8) * 8 / 3 * (half - 4 * eighth)
    # The curves were not fitted to the very smallest samples, where they can pass 1.
    return 1 / (1 - min(shortfall, 0.9))
