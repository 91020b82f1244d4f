"""The search for the least trimmed squares fit, and its reweighting.

Rounds of 16 starts run in single precision. The first rounds start afresh, and the later ones from
random parts of the best subset so far. That subset is then concentrated in double precision.
"""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.estimation.compiled import kernel, summing_kernel
from vinelang.estimation.lanes import LANES, if_below, load, splat, store
from vinelang.estimation.least_squares import Regression, copy_into, factorise, new_regression, pose, solve
from vinelang.estimation.lts_steps import Subsets, concentrate, new_subsets, tabulate_products, trim
from vinelang.estimation.order_statistics import kth_smallest

NOISE_ROWS = 4096
_ROBUST_STARTS = 4
_STEPS = 5
_OVERSHOOT = 1.2
_RESTART_SHARE = 0.15
# Whitened values are clipped here, so that their products stay finite in single precision.
_LARGEST = 1e12
# In standardised units, a smaller residual is rounding error: the row lies on the fit.
_EXACT_FIT = 1e-9


class Effort(NamedTuple):
    rounds: int
    fresh: int  # how many of the rounds start afresh
    slack: float  # the share of the rows by which a subset may be too large, which speeds up trimming


@summing_kernel
def _whiten(regression: Regression, subsets: Subsets, whitened: Floats) -> None:
    """Give the search an equivalent problem that is conditioned well enough for single precision."""
    design, weights, factor = regression.design, regression.weights, regression.factor
    m, n = design.shape
    for a in range(1, m):
        for i in range(n):
            weights[i] += design[a, i] ** 2
    for i in range(n):
        weights[i] = min(1.0, 2 * m / weights[i]) ** 2 / n
    factorise(regression)
    for a in range(m):
        copy_into(whitened[a], design[a])
        for b in range(a):
            loading = factor[a, b]
            for i in range(n):
                whitened[a, i] -= loading * whitened[b, i]
        unit = 1 / factor[a, a] if factor[a, a] > 0 else 0.0
        for i in range(n):
            whitened[a, i] *= unit
            subsets.design[a, i] = min(max(whitened[a, i], -_LARGEST), _LARGEST)
    tabulate_products(subsets)


@summing_kernel
def _start_robustly(regression: Regression, subsets: Subsets, h: int, slack: int) -> None:
    """Fill the first lanes with the most central rows, in four senses.

    With many predictors hardly any random start is free of outliers, but these are.
    """
    design, whitened, scores = regression.design, subsets.design, subsets.squares
    plain, white = regression.residuals, regression.scratch
    k, n = len(design) - 1, len(plain)
    for i in range(n):
        plain[i] = white[i] = 0.0
    for a in range(1, k):
        for i in range(n):
            plain[i] += design[a, i] ** 2
            white[i] += whitened[a, i] ** 2
    for i in range(n):
        response, residual = design[k, i] ** 2, whitened[k, i] ** 2
        store(scores, i, splat((plain[i] + response) / k))
        scores[i, 1] = (white[i] + residual) / k
        scores[i, 2] = response
        scores[i, 3] = residual
    store(subsets.cutoff, 0, splat(1.0))
    trim(subsets, h, slack)


@kernel
def _draw_starts(
    subsets: Subsets, pool: Floats, size: float, noise: Singles, draw: int, lanes_kept: int
) -> None:
    """Start each lane, but the first `lanes_kept`, from about `size` random rows of those in `pool`."""
    weights, rows = subsets.weights, 0.0
    for i in range(len(pool)):
        rows += pool[i]
    for lane in range(LANES):
        subsets.objective[0, lane] = lane
    lane_number, chance, zero = load(subsets.objective, 0), splat(size / rows), splat(0.0)
    for i in range(len(pool)):
        uniform = load(noise, (i * (2 * draw + 1) + 997 * draw) % NOISE_ROWS)
        drawn = if_below(uniform, chance, splat(pool[i]), zero)
        store(weights, i, if_below(lane_number, splat(lanes_kept), load(weights, i), drawn))


@kernel
def _search(regression: Regression, subsets: Subsets, h: int, noise: Singles, effort: Effort) -> None:
    """Leave the best subset found in the regression's weights."""
    best, everyone = regression.weights, regression.scratch
    k, n = len(regression.coefficients), len(best)
    slack = int(effort.slack * n)
    _start_robustly(regression, subsets, h, slack)
    for i in range(n):
        best[i] = everyone[i] = 1.0
    lowest = np.inf
    for draw in range(effort.rounds):
        pool, size = (everyone, k + 2.0) if draw < effort.fresh else (best, k + _RESTART_SHARE * (h - k))
        _draw_starts(subsets, pool, size, noise, draw, _ROBUST_STARTS if draw == 0 else 0)
        for step in range(_STEPS):
            concentrate(subsets, h, slack, _OVERSHOOT if 0 < step < _STEPS - 1 else 0.0)
        winner = -1
        for lane in range(LANES):
            if subsets.objective[0, lane] < lowest:
                winner, lowest = lane, subsets.objective[0, lane]
        if winner >= 0:
            for i in range(n):
                best[i] = subsets.weights[i, winner]


@kernel
def _keep_nearest(regression: Regression, h: int) -> float:
    """Give weight 1 to the h smallest residuals, ties going to earlier rows, and sum their squares."""
    residuals, weights, sizes = regression.residuals, regression.weights, regression.scratch
    for i in range(len(residuals)):
        sizes[i] = abs(residuals[i])
    cutoff = kth_smallest(sizes, h - 1)
    total, room = 0.0, h
    for i in range(len(residuals)):
        inside = abs(residuals[i]) < cutoff
        weights[i] = inside
        total += (weights[i] * residuals[i]) ** 2
        room -= inside
    total += room * cutoff**2
    for i in range(len(residuals)):
        if room > 0 and abs(residuals[i]) == cutoff:
            weights[i] = 1.0
            room -= 1
    return total


@kernel
def _converge(regression: Regression, h: int) -> float:
    objective = np.inf
    while True:
        solve(regression)
        before, objective = objective, _keep_nearest(regression, h)
        if not objective < before * (1 - 1e-10):
            return objective


@kernel
def lts_batch(
    variables: Floats,
    problems: Integers,
    h: int,
    reach: float,
    noise: Singles,
    effort: Effort,
    raw: Floats,
    objectives: Floats,
    reweighted: Floats,
) -> Floats:
    """Fit each problem, filling a row of the last three arrays, and return the last problem's weights.

    Reweighting keeps the rows within `reach` times the root mean square of the h smallest residuals.
    """
    m, n = problems.shape[1] + 1, variables.shape[1]
    regression, subsets, whitened = new_regression(m, n), new_subsets(m, n), np.empty((m, n))
    for problem in range(len(problems)):
        pose(regression, variables, problems[problem])
        _whiten(regression, subsets, whitened)
        _search(regression, subsets, h, noise, effort)
        objectives[problem] = _converge(regression, h)
        copy_into(raw[problem], regression.coefficients)
        limit = max(reach * np.sqrt(objectives[problem] / h), _EXACT_FIT)
        for i in range(n):
            regression.weights[i] = abs(regression.residuals[i]) <= limit
        solve(regression)
        copy_into(reweighted[problem], regression.coefficients)
    return regression.weights
