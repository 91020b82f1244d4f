"""What the linear models do with a design matrix, be it dense or sparse."""

from itertools import pairwise
from typing import Any

import numpy as np

from vinelang.estimation.arrays import Flags, Floats, Integers

Matrix = Any  # an array, or SciPy's CSR array

_ALIASED = 1e-11
_ROWS_IN_CACHE = 4096


def gram(matrix: Matrix, weights: Floats) -> Floats:
    """X' diag(weights) X, for weights of 0 or more."""
    if not isinstance(matrix, np.ndarray):
        from vinelang.learning.linear_kernels import sparse_gram

        return sparse_gram(matrix, weights)
    if (weights == 1).all():
        return matrix.T @ matrix
    total, roots = np.zeros((matrix.shape[1],) * 2), np.sqrt(weights)
    for start in range(0, len(weights), _ROWS_IN_CACHE):
        block = matrix[start : start + _ROWS_IN_CACHE].T * roots[start : start + _ROWS_IN_CACHE]
        total += block @ block.T
    return total


def solved(hessian: Floats, sides: Floats) -> Floats:
    """Through a unit diagonal, so that the columns' units cost no accuracy."""
    scales = np.sqrt(hessian.diagonal())[:, None]
    unit = hessian / scales / scales.T
    unit.flat[:: len(unit) + 1] += 1e-14
    return np.linalg.solve(unit, sides / scales) / scales


def independent_columns(products: Floats) -> Flags:
    """From a Gram matrix, which columns add to the span of those before them."""
    factor = np.zeros_like(products)
    for column in range(len(products)):
        rest = products[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > _ALIASED * products[column, column]:
            factor[column:, column] = rest / np.sqrt(rest[0])
    return np.diag(factor) > 0


def term_spreads(starts: Integers, products: Floats, means: Floats, coefficients: Floats) -> Floats:
    """The standard deviation of each term's share of each column's scores, from the design's first two moments."""
    variances = np.empty((len(starts) - 1, coefficients.shape[1]))
    for term, (start, end) in enumerate(pairwise(starts)):
        own = coefficients[start:end]
        variances[term] = np.sum(own * (products[start:end, start:end] @ own), axis=0) - (means[start:end] @ own) ** 2
    return np.sqrt(np.maximum(variances, 0))
