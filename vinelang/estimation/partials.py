"""Partial correlations on edges, each from two regressions (Zhu 2014, Theorem 2.4.3)."""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.batches import Regressor

LARGEST_PARTIAL = 1 - 1e-13


def edge_partials(variables: Floats, edges: Integers, regressor: Regressor) -> Floats:
    """A row of `edges` lists the conditioned pair, then the variables that it is given."""
    return _combine_slopes(regressor.coefficients(variables, edge_problems(edges)))


def edge_problems(edges: Integers) -> Integers:
    """Two regressions for each edge. The given variables are sorted, so any vine fits an edge alike."""
    problems = np.empty((len(edges), 2, edges.shape[1]), np.int64)
    problems[:, :, :-2] = np.sort(edges[:, None, 2:])
    problems[:, 0, -2:], problems[:, 1, -2:] = edges[:, :2], edges[:, 1::-1]
    return problems.reshape(-1, edges.shape[1])


def _combine_slopes(coefficients: Floats) -> Floats:
    forward = coefficients[::2, -1]
    product = np.fmax(forward * coefficients[1::2, -1], 0)
    # Robust slopes can multiply to more than 1. Clipping would then make the matrix all but singular, so an
    # excess counts as the same shortfall.
    size = np.minimum(np.sqrt(np.minimum(product, 1 / np.maximum(product, 1))), LARGEST_PARTIAL)
    return np.where(forward > 0, size, 0 - size)
