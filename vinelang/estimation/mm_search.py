"""Kernels for MM regression (Yohai 1987): the search for an S-estimate, then an efficient M-estimate.

Both use the bisquare loss 1 - (1 - u)^3, where u is the squared residual over the squared `reach`, at most 1.
A row beyond the reach has no weight. The S-estimate is the fit with the least reach at which the losses
sum to half of the degrees of freedom. Its search is that of LTS, with smooth weights in the lanes.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Singles
from vinelang.estimation.compiled import bare_kernel, bare_summing_kernel
from vinelang.estimation.concentration import EXACT_FIT, MOST_STEPS, keep_nearest
from vinelang.estimation.lanes import if_below, load, splat, store
from vinelang.estimation.least_squares import Regression, copy_into, solve
from vinelang.estimation.lts_search import (
    Batch,
    Effort,
    begin_search,
    draw_starts,
    end_search,
    keep_best,
)
from vinelang.estimation.lts_steps import Subsets, refit, trim

# The reach of the S-estimate in standard deviations of normal errors, at breakdown 0.5.
S_REACH = 1.54764
# The same reach squared, in median squared residuals.
_REACH_PER_MEDIAN = (S_REACH / 0.6745) ** 2
_TRIMMED_STEPS, _SMOOTH_STEPS = 2, 4
_OVERSHOOT = 1.0
_EDGE_TOLERANCE = 1e-6


@bare_kernel
def _weigh_lanes(subsets: Subsets, passes: int) -> None:
    """Move each lane's objective, the squared reach, by Newton steps in its log. Then set the weights."""
    squares, n = subsets.squares, len(subsets.squares)
    zero, one, two = splat(0.0), splat(1.0), splat(2.0)
    squared_reach = load(subsets.objective, 0)
    for remaining in range(passes, -1, -1):
        unit, spared, total = one / squared_reach, zero, zero
        for i in range(n):
            rest = one - load(squares, i) * unit
            rest = if_below(zero, rest, rest, zero)
            store(subsets.weights, i, rest * rest)
            total += rest * rest
            spared += rest * rest * rest
        if remaining > 0:
            excess = splat((n + len(subsets.design) - 1) / 2) - spared
            step = excess / (splat(3.0) * (total - spared) + splat(1e-3))
            step = if_below(step, one, if_below(step, zero - one, zero - one, step), one)
            squared_reach = squared_reach * (two + step) / (two - step)
    store(subsets.objective, 0, squared_reach)


@bare_kernel
def s_rounds(
    best: Floats, subsets: Subsets, h: int, noise: Singles, effort: Effort, first: int, lowest: float
) -> float:
    """As `lts_rounds`. Trimmed steps come first, since they find the scale from any start."""
    for draw in range(first, effort.rounds):
        draw_starts(best, subsets, h, noise, effort, draw)
        for _ in range(_TRIMMED_STEPS):
            refit(subsets, 0.0)
            trim(subsets, h, len(best) // 50)
        store(subsets.objective, 0, splat(_REACH_PER_MEDIAN) * load(subsets.cutoff, 0))
        for step in range(_SMOOTH_STEPS):
            last = step == _SMOOTH_STEPS - 1
            refit(subsets, 0.0 if last else _OVERSHOOT)
            _weigh_lanes(subsets, 2 if last else 1)
        lowest = keep_best(best, subsets, lowest)
    return lowest


@bare_summing_kernel
def _weigh(regression: Regression, reach: float) -> tuple[float, float]:
    """Set the weights. Return the sum of the losses, and how fast it falls with the log of the reach."""
    residuals, weights, unit = regression.residuals, regression.weights, 1 / reach**2
    loss = slope = 0.0
    for i in range(len(residuals)):
        u = min(residuals[i] * residuals[i] * unit, 1.0)
        weights[i] = weight = (1 - u) * (1 - u)
        loss += 1 - weight * (1 - u)
        slope += weight * u
    return loss, 6 * slope


@bare_kernel
def _find_reach(regression: Regression, reach: float) -> float:
    """Newton's method from `reach`, kept inside a bracket. The weights are left at the answer."""
    target = (len(regression.residuals) - len(regression.coefficients)) / 2
    low, high = 0.0, np.inf
    for _ in range(MOST_STEPS):
        loss, slope = _weigh(regression, reach)
        low, high = (reach, high) if loss > target else (low, reach)
        step = min(max((loss - target) / (slope + 1e-300), -1.0), 1.0)
        if high <= EXACT_FIT:
            break
        reach = max(reach * np.exp(step), EXACT_FIT)
        if abs(step) < 1e-7:
            break
        if not low < reach < high:
            reach = np.sqrt(low * high)
    return reach


@bare_kernel
def s_descent(regression: Regression, h: int, tolerance: float, steps: int) -> float:
    """As `lts_descent`, with the reach as the objective."""
    reach = np.inf
    for step in range(steps):
        solve(regression)
        guess = reach if step else max(4 * np.sqrt(keep_nearest(regression, h) / h), EXACT_FIT)
        before, reach = reach, _find_reach(regression, guess)
        if not reach < before * (1 - tolerance):
            break
    return reach


@bare_kernel
def m_descent(regression: Regression, reach: float, tolerance: float, steps: int) -> float:
    """Lower the sum of the losses at a fixed reach, from the current residuals."""
    loss = _weigh(regression, reach)[0]
    for _ in range(steps):
        solve(regression)
        before, loss = loss, _weigh(regression, reach)[0]
        if not loss < before * (1 - tolerance):
            break
    return loss


@bare_kernel
def mm_batch(batch: Batch, effort: Effort, tuning: float, scales: Floats, fits: Floats) -> None:
    """Fit each problem, filling a row of the last two arrays. The final reach is `tuning` scales."""
    regression = batch.regression
    for problem in range(len(fits)):
        h = begin_search(batch, problem)
        s_rounds(batch.sample.weights, batch.subsets, h, batch.noise, effort, 0, np.inf)
        end_search(batch, problem)
        scales[problem] = s_descent(regression, batch.h, _EDGE_TOLERANCE, MOST_STEPS) / S_REACH
        m_descent(regression, tuning * scales[problem], _EDGE_TOLERANCE**1.5, MOST_STEPS)
        copy_into(fits[problem], regression.coefficients)
