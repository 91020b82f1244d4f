"""Kernels for the robust scales that OGK takes, of the sums and differences of all pairs of variables."""

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import kernel, summing_kernel
from vinelang.estimation.order_statistics import kth_smallest

# The tau scale of Maronna and Zamar (2002) weighs its location, and caps its squares, at these many MADs.
_LOCATION_REACH, _SCALE_CAP = 4.5, 3.0
_PROBES = 32
_MOST_PASSES = 8


@kernel
def _median(values: Floats, scratch: Floats) -> float:
    """Counting fills vector registers and selection does not, so a few counts bracket the median first."""
    n = len(values)
    lower, upper = (n - 1) // 2, n // 2
    low, high, below_low, below_high = -np.inf, np.inf, 0, n
    if n > 2 * _PROBES:
        probes, margin = scratch[:_PROBES], 6 + n // 512
        for i in range(_PROBES):
            probes[i] = values[i * (n // _PROBES)]
        first, third = kth_smallest(probes, _PROBES // 4), kth_smallest(probes, 3 * _PROBES // 4)
        guess, spacing = (first + third) / 2, 2 * (third - first) / n
        for _ in range(_MOST_PASSES):
            below = 0
            for i in range(n):
                below += values[i] < guess
            if below <= lower:
                low, below_low = guess, below
            elif below > upper:
                high, below_high = guess, below
            if below_high - below_low <= 5 * margin:
                break
            if high - low < np.inf:
                spacing = (high - low) / (below_high - below_low)
            # Aim just past the median, on the side where the bracket is looser.
            guess += spacing * (upper - below + (margin if below_high + below_low > n else -margin))
            if not low < guess < high:
                break
    count = _gather(values, low, high, scratch)
    inside = scratch[:count]
    return (kth_smallest(inside, lower - below_low) + kth_smallest(inside, upper - below_low)) / 2


@kernel
def _gather(values: Floats, low: float, high: float, inside: Floats) -> int:
    count = np.uint64(0)
    for i in range(len(values)):
        inside[count] = values[i]
        count += np.uint64((values[i] >= low) & (values[i] < high))
    return np.int64(count)  # type: ignore[return-value]


@summing_kernel
def _locate(values: Floats, tau: bool, deviations: Floats, scratch: Floats) -> tuple[float, float]:
    """The median and the MAD, or the tau location and scale. The scales lack their consistency factors."""
    n, median = len(values), _median(values, scratch)
    for i in range(n):
        deviations[i] = abs(values[i] - median)
    mad = _median(deviations, scratch)
    if not tau or mad == 0:
        return median, mad
    unit, total, moment = 1 / (_LOCATION_REACH * mad), 0.0, 0.0
    for i in range(n):
        weight = max(1 - (deviations[i] * unit) ** 2, 0.0) ** 2
        total += weight
        moment += weight * values[i]
    location, cap, squares = moment / total, (_SCALE_CAP * mad) ** 2, 0.0
    for i in range(n):
        squares += min((values[i] - location) ** 2, cap)
    return location, np.sqrt(squares / n)


@kernel
def locate_each(variables: Floats, tau: bool) -> Floats:
    """A row of locations and a row of scales, for `variables` of shape (p, n)."""
    p, n = variables.shape
    result, deviations, scratch = np.empty((2, p)), np.empty(n), np.empty(n)
    for a in range(p):
        result[0, a], result[1, a] = _locate(variables[a], tau, deviations, scratch)
    return result


@kernel
def pair_scales(first: Floats, others: Floats, tau: bool) -> Floats:
    """A row with the scales of `first` plus each of `others`, and a row with those of the differences."""
    p, n = others.shape
    result, combined, deviations, scratch = np.empty((2, p)), np.empty(n), np.empty(n), np.empty(n)
    for a in range(p):
        for side in range(2):
            sign = 1.0 - 2.0 * side
            for i in range(n):
                combined[i] = first[i] + sign * others[a, i]
            result[side, a] = _locate(combined, tau, deviations, scratch)[1]
    return result
