"""Kernels for the minimum covariance determinant (Rousseeuw and Van Driessen 1999).

The search is that of LTS, with distances for residuals. The design is a row of ones and then the
variables, so factoring its Gram matrix centres them too. The objective sums the h smallest squared
distances under a subset's covariance, scaled to determinant 1. Once the subset stays the same, that is
p (h - 1) times the p-th root of its determinant.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Singles
from vinelang.estimation.compiled import kernel
from vinelang.estimation.concentration import keep_nearest
from vinelang.estimation.lanes import LANES, load, splat, store
from vinelang.estimation.least_squares import Regression, factorise
from vinelang.estimation.lts_search import Effort, draw_starts, keep_best, whiten_block
from vinelang.estimation.lts_steps import Subsets, solve_lanes, sum_gram, trim

_STEPS = 5
# Rows whose whitened values fit in the first-level cache.
_BLOCK = 128


@kernel
def _square_distances(design: Singles, factor: Singles, squares: Singles, solved: Singles) -> None:
    """Forward substitution with each lane's L D L', for four rows at a time to share the loads."""
    m, n = design.shape
    for block in range((n + 3) // 4):
        i = min(4 * block, n - 4)
        d0 = d1 = d2 = d3 = splat(0.0)
        for a in range(1, m):
            row = a * (a + 1) // 2
            mean = load(factor, row)
            r0, r1 = splat(design[a, i]) - mean, splat(design[a, i + 1]) - mean
            r2, r3 = splat(design[a, i + 2]) - mean, splat(design[a, i + 3]) - mean
            for b in range(1, a):
                loading = load(factor, row + b)
                r0 -= loading * load(solved, 4 * b)
                r1 -= loading * load(solved, 4 * b + 1)
                r2 -= loading * load(solved, 4 * b + 2)
                r3 -= loading * load(solved, 4 * b + 3)
            for offset, rest in enumerate((r0, r1, r2, r3)):
                store(solved, 4 * a + offset, rest)
            unit = load(factor, row + a)
            d0, d1, d2, d3 = (
                d0 + unit * r0 * r0,
                d1 + unit * r1 * r1,
                d2 + unit * r2 * r2,
                d3 + unit * r3 * r3,
            )
        for offset, square in enumerate((d0, d1, d2, d3)):
            store(squares, i + offset, square)


@kernel
def _scale_objectives(subsets: Subsets) -> None:
    """Multiply by the p-th root of the determinant.

    A subset that looks singular gets infinity: in single precision, so does one that takes in far outliers.
    """
    p = len(subsets.design) - 1
    for lane in range(LANES):
        logarithm = 0.0
        for a in range(1, p + 1):
            logarithm -= np.log(subsets.gram[a * (a + 3) // 2, lane])
        subsets.objective[0, lane] *= np.exp(logarithm / p)


@kernel
def mcd_rounds(
    best: Floats, subsets: Subsets, h: int, noise: Singles, effort: Effort, first: int, lowest: float
) -> float:
    """As `lts_rounds`."""
    for draw in range(first, effort.rounds):
        draw_starts(best, subsets, h, noise, effort, draw)
        for step in range(_STEPS):
            sum_gram(subsets)
            solve_lanes(subsets.gram, subsets.coefficients)
            _square_distances(subsets.design, subsets.gram, subsets.squares, subsets.scratch)
            trim(subsets, h, 0 if step > _STEPS - 3 else len(best) // 50)
        _scale_objectives(subsets)
        lowest = keep_best(best, subsets, lowest)
    return lowest


@kernel
def _measure(regression: Regression, whitened: Floats) -> None:
    """Put each row's distance under the factored covariance in the residuals."""
    residuals, intercept = regression.residuals, 1 / regression.factor[0, 0] ** 2
    for start in range(0, len(residuals), _BLOCK):
        whiten_block(regression, start, whitened, residuals[start : start + _BLOCK])
    for i in range(len(residuals)):
        residuals[i] = np.sqrt(max(residuals[i] - intercept, 0.0))


@kernel
def mcd_descent(regression: Regression, h: int, tolerance: float, steps: int) -> float:
    """As `lts_descent`. It stops at a singular subset, with objective 0."""
    m = len(regression.design)
    objective, whitened = np.inf, np.empty((m, _BLOCK))
    for _ in range(steps):
        factorise(regression)
        logarithm = 0.0
        for a in range(1, m):
            logarithm += 2 * np.log(regression.factor[a, a])
        if logarithm == -np.inf:
            return 0.0
        _measure(regression, whitened)
        before, objective = objective, keep_nearest(regression, h) * np.exp(logarithm / (m - 1))
        if not objective < before * (1 - tolerance):
            break
    return objective
