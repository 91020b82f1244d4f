"""The search for the least trimmed squares fit, and its reweighting.

Rounds of 16 starts run in single precision. The first rounds start afresh, and the later ones from
random parts of the best subset so far. That subset is then concentrated in double precision.
The searches for an S-estimate and for the MCD draw their starts and keep their best in the same way.
"""

from typing import Any, NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.estimation.compiled import kernel, summing_kernel
from vinelang.estimation.lanes import LANES, if_below, load, splat, store
from vinelang.estimation.least_squares import Regression, copy_into, factorise, new_regression, pose, solve
from vinelang.estimation.lts_steps import Subsets, new_subsets, refit, tabulate_products, trim
from vinelang.estimation.order_statistics import kth_smallest

NOISE_ROWS = 4096
MOST_STEPS = 1000
ROBUST_STARTS = 4
_STEPS = 5
_OVERSHOOT = 1.2
_LARGE_PRIME = 2654435761
# Whitened values are clipped here, so that their products stay finite in single precision.
_LARGEST = 1e12
# In standardised units, a smaller residual is rounding error: the row lies on the fit.
EXACT_FIT = 1e-9

# Numba would compile a kernel once more for each integer constant that another kernel passes to it.
plain_int: Any = np.int64


class Effort(NamedTuple):
    rounds: int
    fresh: int  # how many of the rounds start afresh
    slack: float  # the share of the rows by which a subset may be too large, which speeds up trimming
    restart: float  # the share of the best subset that a later round starts from


@summing_kernel
def whiten_block(regression: Regression, start: int, whitened: Floats, leverages: Floats) -> None:
    """Solve the factor against the data's rows from `start` on, and sum each one's squares.

    The shape of `whitened` says how many of the design's variables to take, and `leverages` how many rows.
    """
    factor, n = regression.factor, len(leverages)
    for i in range(n):
        leverages[i] = 0.0
    for a in range(len(whitened)):
        source, unit = regression.design[a, start:], 1 / factor[a, a] if factor[a, a] > 0 else 0.0
        for i in range(n):
            whitened[a, i] = source[i]
        for b in range(a):
            loading = factor[a, b]
            for i in range(n):
                whitened[a, i] -= loading * whitened[b, i]
        for i in range(n):
            whitened[a, i] *= unit
            leverages[i] += whitened[a, i] ** 2


@summing_kernel
def whiten(regression: Regression, subsets: Subsets, whitened: Floats) -> None:
    """Give the search an equivalent problem that is conditioned well enough for single precision."""
    design, weights = regression.design, regression.weights
    m, n = design.shape
    for a in range(1, m):
        for i in range(n):
            weights[i] += design[a, i] ** 2
    for i in range(n):
        weights[i] = min(1.0, 2 * m / weights[i]) ** 2 / n
    factorise(regression)
    whiten_block(regression, plain_int(0), whitened, regression.scratch)
    for a in range(m):
        for i in range(n):
            subsets.design[a, i] = min(max(whitened[a, i], -_LARGEST), _LARGEST)
    tabulate_products(subsets)


@summing_kernel
def start_robustly(regression: Regression, subsets: Subsets, h: int) -> None:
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
    trim(subsets, h, len(plain) // 50)


@kernel
def draw_starts(best: Floats, subsets: Subsets, h: int, noise: Singles, effort: Effort, draw: int) -> None:
    """Start each lane from a few random rows, of all or of the best. Round 0 keeps the robust starts."""
    weights, k, n = subsets.weights, len(subsets.design) - 1, len(best)
    fresh, rows = draw < effort.fresh, 0.0
    for i in range(n):
        rows += 1.0 if fresh else best[i]
    for lane in range(LANES):
        subsets.objective[0, lane] = lane
    lane_number, lanes_kept = load(subsets.objective, 0), splat(ROBUST_STARTS if draw == 0 else 0)
    chance = splat((k + (2.0 if fresh else effort.restart * (h - k))) / rows)
    for i in range(n):
        uniform = load(noise, (i * (2 * draw + 1) + 997 * draw) % NOISE_ROWS)
        drawn = if_below(uniform, chance, splat(1.0 if fresh else best[i]), splat(0.0))
        store(weights, i, if_below(lane_number, lanes_kept, load(weights, i), drawn))


@kernel
def keep_best(best: Floats, subsets: Subsets, lowest: float) -> float:
    """Copy the weights of a lane whose objective beats `lowest`, and return the new record."""
    winner = -1
    for lane in range(LANES):
        if subsets.objective[0, lane] < lowest:
            winner, lowest = lane, subsets.objective[0, lane]
    if winner >= 0:
        for i in range(len(best)):
            best[i] = subsets.weights[i, winner]
    return lowest


@kernel
def lts_rounds(
    best: Floats, subsets: Subsets, h: int, noise: Singles, effort: Effort, first: int, lowest: float
) -> float:
    """Run the rounds from `first` on, leaving in `best` any subset whose objective beats `lowest`."""
    slack = int(effort.slack * len(best))
    for draw in range(first, effort.rounds):
        draw_starts(best, subsets, h, noise, effort, draw)
        for step in range(_STEPS):
            refit(subsets, _OVERSHOOT if 0 < step < _STEPS - 1 else 0.0)
            trim(subsets, h, slack)
        lowest = keep_best(best, subsets, lowest)
    return lowest


@kernel
def keep_nearest(regression: Regression, h: int) -> float:
    """Give weight 1 to the h smallest residuals, ties going to earlier rows, and sum their squares."""
    residuals, weights, sizes = regression.residuals, regression.weights, regression.scratch
    # Selection takes quadratic time on the V shape that a sorted table gives, so the sizes are scattered.
    at, stride = 0, _LARGE_PRIME % len(sizes)
    for i in range(len(sizes)):
        sizes[i] = abs(residuals[at])
        at += stride if at + stride < len(sizes) else stride - len(sizes)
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
def lts_descent(regression: Regression, h: int, tolerance: float, steps: int) -> float:
    """Concentrate the weights until a step gains less than the share `tolerance`, or the steps run out."""
    objective = np.inf
    for _ in range(steps):
        solve(regression)
        before, objective = objective, keep_nearest(regression, h)
        if not objective < before * (1 - tolerance):
            break
    return objective


@kernel
def lts_reweight(regression: Regression, reach: float, mean_square: float) -> None:
    """Fit the rows within `reach` times the root of `mean_square` of the current fit."""
    limit = max(reach * np.sqrt(mean_square), EXACT_FIT)
    for i in range(len(regression.weights)):
        regression.weights[i] = abs(regression.residuals[i]) <= limit
    solve(regression)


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
        whiten(regression, subsets, whitened)
        start_robustly(regression, subsets, h)
        lts_rounds(regression.weights, subsets, h, noise, effort, plain_int(0), np.inf)
        objectives[problem] = lts_descent(regression, h, 1e-10, plain_int(MOST_STEPS))
        copy_into(raw[problem], regression.coefficients)
        lts_reweight(regression, reach, objectives[problem] / h)
        copy_into(reweighted[problem], regression.coefficients)
    return regression.weights
