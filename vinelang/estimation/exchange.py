"""Exchanges of one row of a subset for one outside it, as in Hawkins's feasible solution algorithms.

A row in the subset pulls the fit towards itself, so concentration steps stop at subsets that an exchange
still improves. The regression must hold the fit to its own weights.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import kernel
from vinelang.estimation.least_squares import Regression
from vinelang.estimation.lts_search import whiten_block

# Rows tried on each side: those that alone gain most by leaving, or cost least by joining.
_CANDIDATES = 16
_LEAST_GAIN = 1e-9
# A row with more leverage joins a regression cheaply only because the fit would bend to it.
_MOST_LEVERAGE = 1.0


def lts_exchange(regression: Regression) -> bool:
    """Make the exchange that most lowers the sum of squares. False if there is none."""
    return _exchange(regression, False)


def mcd_exchange(regression: Regression) -> bool:
    """Make the exchange that most lowers the determinant. False if there is none."""
    return _exchange(regression, True)


@kernel
def _exchange(regression: Regression, determinant: bool) -> bool:
    weights, residuals, changes = regression.weights, regression.residuals, regression.scratch
    m, n = regression.design.shape
    whitened, leverages = np.empty((m if determinant else m - 1, n)), np.empty(n)
    whiten_block(regression, 0, whitened, leverages)
    total = 0.0
    for i in range(n):
        sign = 1 - 2 * weights[i]
        changes[i] = sign * (leverages[i] if determinant else residuals[i] ** 2 / (1 + sign * leverages[i]))
        if sign > 0 and leverages[i] > _MOST_LEVERAGE and not determinant:
            changes[i] = np.inf
        total += weights[i] * residuals[i] ** 2
    leavers, joiners = _least(changes, weights, 1.0), _least(changes, weights, 0.0)
    best, leaver, joiner = 1 - _LEAST_GAIN, -1, -1
    for i in leavers:
        for j in joiners:
            cross = 0.0
            for a in range(len(whitened)):
                cross += whitened[a, i] * whitened[a, j]
            # The new determinant of the Gram matrix over the old, and the same for the sum of squares.
            ratio = (1 - leverages[i]) * (1 + leverages[j]) + cross**2
            if not determinant:
                old, new = residuals[i], residuals[j]
                change = new**2 * (1 - leverages[i]) - old**2 * (1 + leverages[j]) + 2 * old * new * cross
                ratio = 1 + change / (ratio * total) if ratio > _LEAST_GAIN else 1.0
            if ratio < best and changes[j] < np.inf:
                best, leaver, joiner = ratio, i, j
    if leaver >= 0:
        weights[leaver], weights[joiner] = 0.0, 1.0
    return leaver >= 0


@kernel
def _least(changes: Floats, weights: Floats, side: float) -> Integers:
    """The rows of weight `side` with the least changes."""
    rows, count = np.empty(_CANDIDATES + 1, np.int64), 0
    for i in range(len(changes)):
        if weights[i] == side:
            at = count
            while at > 0 and changes[i] < changes[rows[at - 1]]:
                rows[at] = rows[at - 1]
                at -= 1
            rows[at] = i
            count = min(count + 1, _CANDIDATES)
    return rows[:count]
