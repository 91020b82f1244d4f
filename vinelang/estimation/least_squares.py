"""Kernels for weighted least squares in double precision.

A design has shape (m, n): a row of ones, the predictors, and last the response.
"""

from typing import Any, NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.estimation.compiled import bare_kernel, bare_summing_kernel

# A predictor with less than this share of its sum of squares unexplained by earlier ones is left out.
_COLLINEAR = 1e-13
# Once more than one row in so many has a new weight, summing afresh is quicker than updating.
_ROWS_PER_UPDATE = 5


class Regression(NamedTuple):
    """One regression's data and latest fit. A batch reuses it, so that its loop allocates nothing."""

    design: Floats
    weights: Floats
    factor: Floats
    coefficients: Floats
    residuals: Floats
    scratch: Floats
    gram: Floats  # the lower triangle, under the weights in `summed`
    summed: Floats
    changed: Floats  # room for the rows whose weights differ from those
    moves: Floats  # the coefficients' latest change


def new_regression(m: int, n: int) -> Regression:
    shapes: tuple[Any, ...] = (m, n), n, (m, m), m - 1, n, n, (m, m), n, (m, n // _ROWS_PER_UPDATE), m - 1
    return Regression(*map(np.zeros, shapes))


@bare_kernel
def pose(regression: Regression, variables: Floats, chosen: Integers) -> None:
    """Set up the regression of the last chosen variable on the others, with all weights 1."""
    design = regression.design
    for i in range(design.shape[1]):
        design[0, i] = regression.weights[i] = 1.0
        regression.summed[i] = np.nan
    for a in range(len(chosen)):
        source = variables[chosen[a]]
        for i in range(len(source)):
            design[a + 1, i] = source[i]


@bare_summing_kernel
def _add_products(gram: Floats, design: Floats, weights: Floats, rows: int, keep: bool) -> bool:
    """Sum the first `rows` rows, onto `gram` with `keep`. False if cancelling may have cost accuracy."""
    accurate = True
    for a in range(len(design)):
        before = gram[a, a]
        for block in range(a // 4 + 1):
            b = 4 * block
            c, d, e = min(b + 1, a), min(b + 2, a), min(b + 3, a)
            s0 = s1 = s2 = s3 = 0.0
            for i in range(rows):
                weighted = weights[i] * design[a, i]
                s0 += weighted * design[b, i]
                s1 += weighted * design[c, i]
                s2 += weighted * design[d, i]
                s3 += weighted * design[e, i]
            if keep:
                s0, s1, s2, s3 = s0 + gram[a, b], s1 + gram[a, c], s2 + gram[a, d], s3 + gram[a, e]
            gram[a, e], gram[a, d], gram[a, c], gram[a, b] = s3, s2, s1, s0
        accurate &= 2 * gram[a, a] >= before
    return accurate


@bare_summing_kernel
def factorise(regression: Regression) -> None:
    """Factor the weighted Gram matrix. A step of a descent changes few weights, so only those rows are summed."""
    design, weights, factor, _, _, changes, gram, summed, changed, _ = regression
    m, n = design.shape
    count = 0
    for i in range(n):
        count += weights[i] != summed[i]
    updating = count <= changed.shape[1]
    if updating:
        at = 0
        for i in range(n):
            if weights[i] != summed[i]:
                changes[at] = weights[i] - summed[i]
                for a in range(m):
                    changed[a, at] = design[a, i]
                at += 1
    if not (updating and _add_products(gram, changed, changes, count, True)):
        _add_products(gram, design, weights, n, False)
    copy_into(summed, weights)
    cholesky(gram, factor, m)


@bare_summing_kernel
def cholesky(gram: Floats, factor: Floats, m: int) -> None:
    """Put L of the first m rows of `gram` = L L' in `factor`, with a zero column for a collinear row."""
    for a in range(m):
        for b in range(a + 1):
            rest = gram[a, b]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = rest / factor[b, b] if factor[b, b] > 0 else 0.0
            else:
                factor[a, a] = np.sqrt(rest) if rest > _COLLINEAR * gram[a, a] else 0.0


@bare_summing_kernel
def substitute(factor: Floats, coefficients: Floats, k: int) -> None:
    """The coefficients of the factor's row k on the rows before it."""
    for back in range(k):
        a = k - 1 - back
        rest = factor[k, a]
        for b in range(a + 1, k):
            rest -= factor[b, a] * coefficients[b]
        coefficients[a] = rest / factor[a, a] if factor[a, a] > 0 else 0.0


@bare_kernel
def solve(regression: Regression) -> None:
    """Set the coefficients and all rows' residuals for the current weights."""
    factorise(regression)
    substitute(regression.factor, regression.coefficients, len(regression.coefficients))
    set_residuals(regression.design, regression.coefficients, regression.residuals)


@bare_summing_kernel
def set_residuals[Numbers: (Floats, Singles)](design: Numbers, coefficients: Numbers, residuals: Numbers) -> None:
    k, n = len(coefficients), len(residuals)
    intercept = coefficients[0]
    for i in range(n):
        residuals[i] = design[k, i] - intercept
    for block in range((k - 1) // 3):
        a = 3 * block + 1
        c0, c1, c2 = coefficients[a], coefficients[a + 1], coefficients[a + 2]
        for i in range(n):
            residuals[i] -= c0 * design[a, i] + c1 * design[a + 1, i] + c2 * design[a + 2, i]
    for back in range((k - 1) % 3):
        c0 = coefficients[k - 1 - back]
        for i in range(n):
            residuals[i] -= c0 * design[k - 1 - back, i]


@bare_kernel
def copy_into(target: Floats, source: Floats) -> None:
    """Slice assignment, without the seconds that Numba takes to compile its broadcasting."""
    for i in range(len(source)):
        target[i] = source[i]


@bare_kernel
def ols_batch(products: Floats, problems: Integers, gram: Floats, coefficients: Floats) -> None:
    """Fit each problem from the Gram matrix of a whole table. A problem lists the table's row of ones too."""
    m = problems.shape[1]
    for problem in range(len(problems)):
        for a in range(m):
            for b in range(a + 1):
                gram[a, b] = products[problems[problem, a], problems[problem, b]]
        cholesky(gram, gram, m)
        substitute(gram, coefficients[problem], m - 1)
