"""Many regressions of one size among the variables of one table, as a tree of a vine needs them.

Variables are standardised, shape (p, n). A row of `problems` lists predictors, then a response.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vinelang.estimation import lts_factors
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.concentration import new_glider
from vinelang.estimation.efficiency import bisquare_reach
from vinelang.estimation.least_squares import new_regression, ols_batch
from vinelang.estimation.long_search import WORK_PER_CALL, noise, work
from vinelang.estimation.lts_search import Batch, Effort, lts_batch
from vinelang.estimation.lts_steps import new_subsets
from vinelang.estimation.mm_search import mm_batch
from vinelang.estimation.settings import LTS, MM, OLS, Estimator
from vinelang.parallel import parallel_map

_LTS_EFFORT = Effort(rounds=2, fresh=1, slack=0.02, restart=0.15)
_MM_EFFORT = Effort(rounds=3, fresh=2, slack=0.02, restart=0.15)
# The rounds see a share of a long table's rows, within these bounds.
_SEARCHED_SHARE, _FEWEST_SEARCHED, _MOST_SEARCHED, _SEARCHED_PER_VARIABLE = 0.2, 400, 2000, 20
_GLIDE_STEPS = 20


class Fits(NamedTuple):
    """A row for each problem. Coefficients start with the intercept."""

    objectives: Floats  # the raw trimmed sum of squares, or the S-scale
    coefficients: Floats
    last_weights: Floats


def spread_rows(variables: Floats, size: int, seed: int) -> Integers:
    """A row from each of `size` bands of distance from the medians, so that far rows get just their share.

    All the rows, if there are no more than that.
    """
    n = variables.shape[1]
    if n <= size:
        return np.arange(n)
    # Single precision hides the rounding errors that a change of units brings.
    sizes = np.einsum("ij,ij->j", variables, variables).clip(max=1e38).astype(np.float32)
    ranked = np.argsort(sizes.view(np.int32).astype(np.int64) * n + np.arange(n))
    edges = np.arange(size + 1) * n // size
    return np.sort(ranked[np.random.default_rng(seed).integers(edges[:-1], edges[1:])])


def _searched_rows(variables: Floats, k: int, seed: int) -> Integers:
    n = variables.shape[1]
    size = max(min(int(_SEARCHED_SHARE * n), _MOST_SEARCHED), _FEWEST_SEARCHED, _SEARCHED_PER_VARIABLE * k)
    return spread_rows(variables, size if 2 * n > 3 * size else n, seed)


def robust_regressions(variables: Floats, problems: Integers, estimator: LTS | MM, seed: int, jobs: int = 1) -> Fits:
    n, (count, k) = variables.shape[1], problems.shape
    rows, breakdown = _searched_rows(variables, k, seed), estimator.breakdown if isinstance(estimator, LTS) else 0.5
    sampled = variables.take(rows, axis=1) if len(rows) < n else variables
    h, objectives, coefficients = lts_factors.subset_size(n, k, breakdown), np.empty(count), np.empty((count, k))
    size = max(1, min(4 * WORK_PER_CALL // work(n, k), -(-count // jobs)))

    def fit(start: int) -> Floats:
        part = slice(start, start + size)
        room = new_regression(k + 1, n), new_regression(k + 1, len(rows)), new_subsets(k + 1, len(rows))
        batch = Batch(variables, problems[part], h, rows, sampled, noise(seed), *room)
        if isinstance(estimator, LTS):
            reach = lts_factors.OUTLIER_CUTOFF * lts_factors.raw_factor(n, k, breakdown)
            glider = new_glider(k + 1, n, _GLIDE_STEPS) if len(rows) < n else None
            lts_batch(batch, _LTS_EFFORT, glider, reach, objectives[part], coefficients[part])
        else:
            mm_batch(batch, _MM_EFFORT, bisquare_reach(estimator.efficiency), objectives[part], coefficients[part])
        return batch.regression.weights

    (last_weights,) = deque(parallel_map(fit, range(0, count, size), jobs), maxlen=1)
    return Fits(objectives, coefficients, last_weights)


def _ols_regressions(variables: Floats, problems: Integers) -> Floats:
    (p, n), (count, k) = variables.shape, problems.shape
    products, coefficients = np.full((p + 1, p + 1), float(n)), np.empty((count, k))
    products[:p, :p] = variables @ variables.T
    products[p, :p] = products[:p, p] = variables.sum(axis=1)
    ols_batch(products, np.insert(problems, 0, p, axis=1), np.empty((k + 1, k + 1)), coefficients)
    return coefficients


@dataclass(frozen=True)
class Regressor:
    """A result depends on the table and the seed, but not on the other problems or on `jobs`."""

    estimator: Estimator
    seed: int = 0
    jobs: int = 1

    def coefficients(self, variables: Floats, problems: Integers) -> Floats:
        """A row for each problem, intercept first."""
        if isinstance(self.estimator, OLS):
            return _ols_regressions(variables, problems)
        return robust_regressions(variables, problems, self.estimator, self.seed, self.jobs).coefficients
