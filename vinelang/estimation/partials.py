"""Partial correlations on edges, each from two regressions (Zhu 2014, Theorem 2.4.3)."""

from __future__ import annotations

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import kernel
from vinelang.estimation.regression import Regressor

LARGEST_PARTIAL = 1 - 1e-13


def edge_partials(variables: Floats, edges: Integers, regressor: Regressor) -> Floats:
    """A row of `edges` lists the conditioned pair, then the variables that it is given."""
    return _combine_slopes(regressor.coefficients(variables, edge_problems(edges)))


@kernel
def edge_problems(edges: Integers) -> Integers:
    """Two regressions for each edge. The given variables are sorted, so any vine fits an edge alike."""
    count, size = edges.shape
    problems = np.empty((2 * count, size), np.int64)
    for row in range(2 * count):
        edge, side = edges[row // 2], row % 2
        for a in range(2, size):
            rank = 0
            for b in range(2, size):
                rank += edge[b] < edge[a]
            problems[row, rank] = edge[a]
        problems[row, size - 2], problems[row, size - 1] = edge[side], edge[1 - side]
    return problems


@kernel
def _combine_slopes(coefficients: Floats) -> Floats:
    partials = np.zeros(len(coefficients) // 2)
    for edge in range(len(partials)):
        forward, backward = coefficients[2 * edge, -1], coefficients[2 * edge + 1, -1]
        product = forward * backward
        if product > 0:
            # Robust slopes can multiply to more than 1. Clipping would then make the matrix all but
            # singular, so an excess counts as the same shortfall.
            size = min(np.sqrt(min(product, 1 / product)), LARGEST_PARTIAL)
            partials[edge] = size if forward > 0 else -size
    return partials
