"""The search for the least trimmed squares fit.

Rounds of 16 starts run in single precision. The first rounds start afresh, and the later ones from
random parts of the best subset so far. That subset is then concentrated in double precision.
The searches for an S-estimate and for the MCD draw their starts and keep their best in the same way.
"""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.estimation.compiled import bare_kernel, bare_summing_kernel
from vinelang.estimation.concentration import LARGEST_SINGLE, MOST_STEPS, Glider, glide, lts_descent, lts_reweight
from vinelang.estimation.lanes import LANES, if_below, load, splat, store
from vinelang.estimation.least_squares import Regression, copy_into, factorise, pose
from vinelang.estimation.lts_steps import Subsets, refit, tabulate_products, trim

NOISE_ROWS = 4096
ROBUST_STARTS = 4
_STEPS = 5
_OVERSHOOT = 1.2
# Smaller gains in the objective are far below its sampling error.
_EDGE_TOLERANCE = 1e-4


class Effort(NamedTuple):
    rounds: int
    fresh: int  # how many of the rounds start afresh
    slack: float  # the share of the rows by which a subset may be too large, which speeds up trimming
    restart: float  # the share of the best subset that a later round starts from


class Batch(NamedTuple):
    """Regressions of one size among standardised variables. The rounds see only the `rows` of the table."""

    variables: Floats  # (p, n)
    problems: Integers  # a row lists predictors, then a response
    h: int
    rows: Integers
    sampled: Floats  # the variables on those rows
    noise: Singles
    regression: Regression
    sample: Regression  # on those rows
    subsets: Subsets


@bare_summing_kernel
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


@bare_summing_kernel
def whiten(regression: Regression, subsets: Subsets) -> None:
    """Give the search an equivalent problem that is conditioned well enough for single precision."""
    design, weights, whitened = regression.design, regression.weights, subsets.whitened
    m, n = design.shape
    for a in range(1, m):
        for i in range(n):
            weights[i] += design[a, i] ** 2
    for i in range(n):
        weights[i] = min(1.0, 2 * m / weights[i]) ** 2 / n
    factorise(regression)
    whiten_block(regression, 0, whitened, regression.scratch)
    for a in range(m):
        for i in range(n):
            subsets.design[a, i] = min(max(whitened[a, i], -LARGEST_SINGLE), LARGEST_SINGLE)
    tabulate_products(subsets)


@bare_summing_kernel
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


@bare_kernel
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


@bare_kernel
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


@bare_kernel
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


@bare_kernel
def begin_search(batch: Batch, problem: int) -> int:
    """Make the batch's sample ready for its rounds, and return the size of their subsets."""
    h = batch.h * len(batch.rows) // batch.variables.shape[1]
    pose(batch.sample, batch.sampled, batch.problems[problem])
    whiten(batch.sample, batch.subsets)
    start_robustly(batch.sample, batch.subsets, h)
    return h


@bare_kernel
def end_search(batch: Batch, problem: int) -> None:
    """Pose the problem on all rows, with the weights that the rounds found."""
    weights = batch.regression.weights
    pose(batch.regression, batch.variables, batch.problems[problem])
    for i in range(len(weights)):
        weights[i] = 0.0
    for i in range(len(batch.rows)):
        weights[batch.rows[i]] = batch.sample.weights[i]


@bare_kernel
def lts_batch(
    batch: Batch, effort: Effort, glider: Glider | None, reach: float, objectives: Floats, fits: Floats
) -> None:
    """Fit each problem, filling a row of the last two arrays with the raw objective and the reweighted fit.

    Reweighting keeps the rows within `reach` times the root mean square of the h smallest residuals.
    """
    regression = batch.regression
    for problem in range(len(fits)):
        h = begin_search(batch, problem)
        lts_rounds(batch.sample.weights, batch.subsets, h, batch.noise, effort, 0, np.inf)
        end_search(batch, problem)
        if glider is not None:  # with None, Numba leaves it uncompiled
            glide(regression, batch.h, glider)
        objectives[problem] = lts_descent(regression, batch.h, _EDGE_TOLERANCE, MOST_STEPS)
        lts_reweight(regression, reach, objectives[problem] / batch.h)
        copy_into(fits[problem], regression.coefficients)
