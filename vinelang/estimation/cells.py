"""Single bad cells in otherwise sound rows. Variables are rows here, and standardised: shape (p, n).

With many variables most rows hold a bad cell, so setting aside whole rows would leave too few.
"""

from __future__ import annotations

import numpy as np

from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.compiled import kernel, summing_kernel
from vinelang.estimation.least_squares import new_regression, solve
from vinelang.estimation.marginals import MAD_FACTOR
from vinelang.estimation.order_statistics import kth_smallest

_CUTOFF = 5.0  # in its variable's MADs
_ROW_CUTOFF = 3.5  # in its row's MADs
# More bad cells than this share of a variable are a group of rows apart, not accidents.
_LARGEST_SHARE = 0.25


@kernel
def bad_cells(variables: Floats) -> Flags:
    """The cells that are far out both for their variable and for their row, which a crash is not."""
    p, n = variables.shape
    limits, sizes = np.empty(n), np.empty(p)
    for i in range(n):
        limits[i], largest = _CUTOFF, 0.0
        for j in range(p):
            sizes[j] = abs(variables[j, i])
            largest = max(largest, sizes[j])
        if largest > _CUTOFF:
            limits[i] = max(_CUTOFF, _ROW_CUTOFF * MAD_FACTOR * kth_smallest(sizes, p // 2))
    bad = np.empty((p, n), np.bool_)
    for j in range(p):
        count = 0
        for i in range(n):
            count += abs(variables[j, i]) > limits[i]
        for i in range(n):
            bad[j, i] = count < _LARGEST_SHARE * n and abs(variables[j, i]) > limits[i]
    return bad


@summing_kernel
def fill_cells(filled: Floats, variables: Floats, bad: Flags, centre: Floats, whitener: Floats) -> None:
    """Put each bad cell one standard error from what the rest of its row predicts.

    The prediction alone would understate the variance. Sides alternate, so that the centre stays.
    """
    p, n = variables.shape
    missing = np.empty(p, np.int64)
    for i in range(n):
        count = 0
        for j in range(p):
            missing[count] = j
            count += bad[j, i]
        if count == 0:
            continue
        # The prediction makes the whitened row as short as it can be, which is a regression.
        regression = new_regression(count + 1, p)
        for a in range(p):
            known = 0.0
            for j in range(a + 1):
                known += 0.0 if bad[j, i] else whitener[a, j] * (variables[j, i] - centre[j])
            regression.design[count, a], regression.weights[a] = -known, 1.0
            for b in range(count):
                regression.design[b, a] = whitener[a, missing[b]]
        solve(regression)
        for b in range(count):
            j, precision = missing[b], 0.0
            for a in range(p):
                precision += whitener[a, j] ** 2
            side = 1.0 if (variables[j, i] > 0) == (i % 2 == 0) else -1.0
            filled[j, i] = centre[j] + regression.coefficients[b] + side / np.sqrt(precision)
