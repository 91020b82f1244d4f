"""Kernels for weighted least squares in double precision.

A design has shape (m, n): a row of ones, the predictors, and last the response.
"""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import kernel, summing_kernel

# A predictor with less than this share of its sum of squares unexplained by earlier ones is left out.
_COLLINEAR = 1e-13


class Regression(NamedTuple):
    """One regression's data and latest fit. A batch reuses it, so that its loop allocates nothing."""

    design: Floats
    weights: Floats
    factor: Floats
    coefficients: Floats
    residuals: Floats
    scratch: Floats


@kernel
def new_regression(m: int, n: int) -> Regression:
    return Regression(np.empty((m, n)), np.empty(n), np.empty((m, m)), np.empty(m - 1), np.empty(n), np.empty(n))


@kernel
def pose(regression: Regression, variables: Floats, chosen: Integers) -> None:
    """Set up the regression of the last chosen variable on the others, with all weights 1."""
    design = regression.design
    for i in range(design.shape[1]):
        design[0, i] = regression.weights[i] = 1.0
    for a in range(len(chosen)):
        source = variables[chosen[a]]
        for i in range(len(source)):
            design[a + 1, i] = source[i]


@summing_kernel
def factorise(regression: Regression) -> None:
    """Put L of the weighted Gram matrix L L' in `factor`, with a zero column for a collinear row."""
    design, weights, factor, _, _, weighted = regression
    m, n = design.shape
    for a in range(m):
        for i in range(n):
            weighted[i] = weights[i] * design[a, i]
        for b in range(a + 1):
            product = 0.0
            for i in range(n):
                product += weighted[i] * design[b, i]
            rest = product
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = rest / factor[b, b] if factor[b, b] > 0 else 0.0
            else:
                factor[a, a] = np.sqrt(rest) if rest > _COLLINEAR * product else 0.0


@summing_kernel
def solve(regression: Regression) -> None:
    """Set the coefficients and all rows' residuals for the current weights."""
    factorise(regression)
    design, _, factor, coefficients, residuals, _ = regression
    k, n = len(coefficients), len(residuals)
    for i in range(n):
        residuals[i] = design[k, i]
    for back in range(k):
        a = k - 1 - back
        rest = factor[k, a]
        for b in range(a + 1, k):
            rest -= factor[b, a] * coefficients[b]
        coefficient = coefficients[a] = rest / factor[a, a] if factor[a, a] > 0 else 0.0
        for i in range(n):
            residuals[i] -= coefficient * design[a, i]


@kernel
def copy_into(target: Floats, source: Floats) -> None:
    """Slice assignment, without the seconds that Numba takes to compile its broadcasting."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def ols_batch(variables: Floats, problems: Integers, coefficients: Floats) -> None:
    regression = new_regression(problems.shape[1] + 1, variables.shape[1])
    for problem in range(len(problems)):
        pose(regression, variables, problems[problem])
        solve(regression)
        copy_into(coefficients[problem], regression.coefficients)
