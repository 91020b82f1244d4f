"""Kernels that take one subset down to a minimum of the trimmed squares, in double precision."""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Singles
from vinelang.estimation.compiled import bare_kernel, bare_summing_kernel
from vinelang.estimation.least_squares import Regression, copy_into, set_residuals, solve, substitute

MOST_STEPS = 1000
# In standardised units, a smaller residual is rounding error: the row lies on the fit.
EXACT_FIT = 1e-9
# Values are clipped here, so that their products stay finite in single precision.
LARGEST_SINGLE = 1e12
_NO_DIFFERENCE = 1e-17
_INTERPOLATIONS, _MOST_COUNTS = 12, 80
_MOMENTUM = 0.6
_WIDEST_EDGE = 0.8  # as a share of the cutoff


@bare_summing_kernel
def _bracket_nearest(regression: Regression, h: int) -> tuple[float, float]:
    """Sizes with at most and at least h residuals below them. Any residuals between the two are ties.

    Counting fills vector registers and selecting does not, so the counts are interpolated, and at last bisected.
    """
    residuals, weights, n = regression.residuals, regression.weights, len(regression.residuals)
    total = mass = 0.0
    for i in range(n):
        total += weights[i] * abs(residuals[i])
        mass += weights[i]
    guess = 2.1 * total / mass
    low, high, below_low, below_high = 0.0, np.inf, 0, n
    for attempt in range(_MOST_COUNTS):
        if attempt >= _INTERPOLATIONS or not low < guess < high:
            guess = np.sqrt(max(low, _NO_DIFFERENCE)) * np.sqrt(min(high, 1e300))
        count = 0
        for i in range(n):
            count += abs(residuals[i]) < guess
        if count == h:
            return guess, guess
        if count < h:
            low, below_low = guess, count
        else:
            high, below_high = guess, count
        if high - low < 2 * _NO_DIFFERENCE + 1e-13 * low:
            break
        if low > 0 and high < np.inf:
            guess = low + (high - low) * (h - below_low) / (below_high - below_low)
        else:
            guess *= ((h + 1) / (count + 1)) ** 1.5
    return low, high


@bare_summing_kernel
def keep_nearest(regression: Regression, h: int) -> float:
    """Give weight 1 to the h smallest residuals, ties going to earlier rows, and sum their squares."""
    residuals, weights = regression.residuals, regression.weights
    low, high = _bracket_nearest(regression, h)
    total, room = 0.0, h
    for i in range(len(residuals)):
        inside = abs(residuals[i]) < low
        weights[i] = inside
        total += (weights[i] * residuals[i]) ** 2
        room -= inside
    for i in range(len(residuals)):
        if room == 0:
            break
        if low <= abs(residuals[i]) < high:
            weights[i] = 1.0
            total += residuals[i] ** 2
            room -= 1
    return total


@bare_kernel
def lts_descent(regression: Regression, h: int, tolerance: float, steps: int) -> float:
    """Concentrate the weights until a step gains less than the share `tolerance`, or the steps run out."""
    objective = np.inf
    for _ in range(steps):
        solve(regression)
        before, objective = objective, keep_nearest(regression, h)
        if not objective < before * (1 - tolerance):
            break
    return objective


class Glider(NamedTuple):
    """A regression's copy in single precision, which halves the traffic to memory."""

    design: Singles
    coefficients: Singles
    residuals: Singles
    pulls: Singles
    steps: int


def new_glider(m: int, n: int, steps: int) -> Glider:
    design, coefficients, residuals, pulls = (np.empty(shape, np.float32) for shape in ((m, n), m - 1, n, n))
    return Glider(design, coefficients, residuals, pulls, steps)


@bare_summing_kernel
def glide(regression: Regression, h: int, glider: Glider) -> None:
    """Move from the weights that a subsample gave to a better subset of h rows, if one is found.

    On a long table, concentration creeps, and stops in the first of many shallow minima. These steps have momentum,
    keep the first Gram matrix, and give the subset a soft edge that narrows to nothing.
    """
    exact, weights, factor, coefficients, _, direction, _, summed, _, moves = regression
    design, rounded, residuals, pulls, steps = glider
    k, n = len(coefficients), len(residuals)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    solve(regression)
    start = keep_nearest(regression, h)
    for a in range(k + 1):
        for i in range(n):
            design[a, i] = min(max(exact[a, i], -LARGEST_SINGLE), LARGEST_SINGLE)
    cutoff, stride = np.sqrt(3 * start / h), (factor[0, 0] / h) ** 2 * n
    for step in range(steps):
        for a in range(k):
            rounded[a] = coefficients[a]
        set_residuals(design, rounded, residuals)
        steepness, unit, mass = np.float32(steps / (_WIDEST_EDGE * (steps - step))), np.float32(1 / cutoff), zero
        for i in range(n):
            weight = min(max(half + steepness * (one - abs(residuals[i]) * unit), zero), one)
            pulls[i] = weight * residuals[i]
            mass += weight
        cutoff *= h / mass
        for a in range(k):
            total = zero
            for i in range(n):
                total += pulls[i] * design[a, i]
            rest = np.float64(total)
            for b in range(a):
                rest -= factor[a, b] * factor[k, b]
            factor[k, a] = rest / factor[a, a] if factor[a, a] > 0 else 0.0
        substitute(factor, direction, k)
        for a in range(k):
            moves[a] = stride * direction[a] + (_MOMENTUM * moves[a] if step else 0.0)
            coefficients[a] += moves[a]
    set_residuals(exact, coefficients, regression.residuals)
    if not keep_nearest(regression, h) < start:
        copy_into(weights, summed)


@bare_kernel
def lts_reweight(regression: Regression, reach: float, mean_square: float) -> None:
    """Fit the rows within `reach` times the root of `mean_square` of the current fit."""
    limit = max(reach * np.sqrt(mean_square), EXACT_FIT)
    for i in range(len(regression.weights)):
        regression.weights[i] = abs(regression.residuals[i]) <= limit
    solve(regression)
