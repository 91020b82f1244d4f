"""The search behind a lone LTS, MM or MCD fit, driven from Python so that Ctrl-C is heard.

Rounds of 16 starts run on all rows, or on a few subsamples of a long table. The best then descends
on all rows in double precision.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Singles
from vinelang.estimation.concentration import MOST_STEPS
from vinelang.estimation.lanes import LANES
from vinelang.estimation.least_squares import Regression, new_regression, pose
from vinelang.estimation.lts_search import NOISE_ROWS, Effort, whiten
from vinelang.estimation.lts_steps import Subsets, new_subsets

# The work that takes a kernel some hundredths of a second, after which Ctrl-C gets a chance.
WORK_PER_CALL = 10_000_000
_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 512
# One subsample may hold more than its share of outliers, but hardly all of them.
_SUBSAMPLES = 3
_SUBSAMPLE_ROWS, _SUBSAMPLE_ROWS_PER_VARIABLE = 1000, 25
# On a long table, smaller gains in the objective are far below its sampling error.
_LONG_TOLERANCE = 1e-6
_MOST_EXCHANGES = 50

# Takes a regression, its subset size or reach, a tolerance and a count of steps. Returns the objective.
Descent = Callable[[Regression, Any, float, int], float]


class Method(NamedTuple):
    """An estimator's part in the search. The kernels take the arguments of their LTS counterparts."""

    start: Callable[[Regression, Subsets, int], None]
    rounds: Callable[[Floats, Subsets, int, Singles, Effort, int, float], float]
    descent: Descent
    exchange: Callable[[Regression], bool] | None
    work: int  # what the rounds may cost, so that small samples, with the most local minima, get the most
    restart: float
    tolerance: float


def work(n: int, k: int) -> int:
    """What one round on n rows of k variables costs."""
    return n * (k + 8) ** 2


@lru_cache(maxsize=4)
def noise(seed: int) -> Singles:
    """Starts are read from this table by row position, so every regression gets the same ones."""
    return np.random.default_rng(seed).random((NOISE_ROWS, LANES), dtype=np.float32)


def search(variables: Floats, method: Method, h: int, seed: int) -> tuple[Regression, float]:
    """The best fit found to standardised `variables`, shape (k, n), on `h` rows, and its objective."""
    k, n = variables.shape
    size = max(_SUBSAMPLE_ROWS, _SUBSAMPLE_ROWS_PER_VARIABLE * k)
    if n <= _SUBSAMPLES * size:
        regression = _explore(variables, method, h, seed)
        return regression, _converge(regression, method, h)
    regression, candidates = _posed(variables), []
    for rows in np.random.default_rng(seed).choice(n, (_SUBSAMPLES, size), replace=False):
        regression.weights[:] = 0
        regression.weights[rows] = _explore(variables.take(rows, axis=1), method, h * size // n, seed).weights
        candidates.append((method.descent(regression, h, 0.0, 1), regression.weights.copy()))
    regression.weights[:] = min(candidates, key=lambda candidate: candidate[0])[1]
    return regression, descend(regression, method.descent, h, _LONG_TOLERANCE)


def _converge(regression: Regression, method: Method, h: int) -> float:
    """Descend, and go on from any exchange of two rows that gains. Return the objective."""
    objective = descend(regression, method.descent, h, method.tolerance)
    for _ in range(_MOST_EXCHANGES):
        before, weights = objective, regression.weights.copy()
        if method.exchange is None or objective == 0 or not method.exchange(regression):
            break
        objective = descend(regression, method.descent, h, method.tolerance)
        if objective >= before:  # Ties or rounding misled the exchange.
            regression.weights[:] = weights
            return descend(regression, method.descent, h, method.tolerance)
    return objective


def descend(regression: Regression, descent: Descent, bound: float, tolerance: float) -> float:
    """Take steps, a bounded number in each call, until they gain less than the share `tolerance`."""
    m, n = regression.design.shape
    steps, objective = min(max(4 * WORK_PER_CALL // work(n, m), 1), MOST_STEPS), np.inf
    for _ in range(1 + MOST_STEPS // steps):
        before, objective = objective, descent(regression, bound, tolerance, steps)
        if not objective < before * (1 - tolerance):
            break
    return objective


def _posed(variables: Floats) -> Regression:
    k, n = variables.shape
    regression = new_regression(k + 1, n)
    pose(regression, variables, np.arange(k))
    return regression


def _explore(variables: Floats, method: Method, h: int, seed: int) -> Regression:
    """A regression whose weights are the best that the rounds found."""
    k, n = variables.shape
    regression, subsets = _posed(variables), new_subsets(k + 1, n)
    whiten(regression, subsets)
    method.start(regression, subsets, h)
    rounds = min(max(method.work // work(n, k), _FEWEST_ROUNDS), _MOST_ROUNDS)
    per_call, lowest = max(WORK_PER_CALL // work(n, k), 1), np.inf
    for first in range(0, rounds, per_call):
        effort = Effort(min(first + per_call, rounds), rounds // 2, 0.0, method.restart)
        lowest = method.rounds(regression.weights, subsets, h, noise(seed), effort, first, lowest)
    return regression
