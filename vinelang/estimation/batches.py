"""Many regressions of one size among the variables of one table, as a tree of a vine needs them.

Variables are standardised, shape (p, n). A row of `problems` lists predictors, then a response.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from vinelang.estimation import lts_factors
from vinelang.estimation.arrays import Floats, Integers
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


@lru_cache(maxsize=16)
def spread_rows(n: int, size: int, seed: int) -> Integers:
    """A row from each of `size` stretches, so that a spell of outliers gets just its share. All, if n is not larger."""
    if n <= size:
        return np.arange(n)
    edges = np.arange(size + 1) * n // size
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def _batch(variables: Floats, problems: Integers, breakdown: float, seed: int) -> Batch:
    n, k = variables.shape[1], problems.shape[1]
    size = max(min(int(_SEARCHED_SHARE * n), _MOST_SEARCHED), _FEWEST_SEARCHED, _SEARCHED_PER_VARIABLE * k)
    rows = spread_rows(n, size if 2 * n > 3 * size else n, seed)
    sampled = variables if len(rows) == n else variables.take(rows, axis=1)
    workspace = new_regression(k + 1, n), new_regression(k + 1, len(rows)), new_subsets(k + 1, len(rows))
    return Batch(variables, problems, lts_factors.subset_size(n, k, breakdown), rows, sampled, noise(seed), *workspace)


def robust_regressions(variables: Floats, problems: Integers, estimator: LTS | MM, seed: int) -> Fits:
    objectives, coefficients = np.empty(len(problems)), np.empty(problems.shape)
    if isinstance(estimator, LTS):
        batch = _batch(variables, problems, estimator.breakdown, seed)
        factor = lts_factors.raw_factor(variables.shape[1], problems.shape[1], estimator.breakdown)
        steps = _GLIDE_STEPS if len(batch.rows) < variables.shape[1] else None
        lts_batch(batch, _LTS_EFFORT, steps, lts_factors.OUTLIER_CUTOFF * factor, objectives, coefficients)
    else:
        batch = _batch(variables, problems, 0.5, seed)
        mm_batch(batch, _MM_EFFORT, bisquare_reach(estimator.efficiency), objectives, coefficients)
    return Fits(objectives, coefficients, batch.regression.weights)


def _ols_regressions(variables: Floats, problems: Integers) -> Floats:
    (p, n), (count, k) = variables.shape, problems.shape
    products, coefficients = np.full((p + 1, p + 1), float(n)), np.empty((count, k))
    products[:p, :p] = variables @ variables.T
    products[p, :p] = products[:p, p] = variables.sum(axis=1)
    ols_batch(products, np.insert(problems, 0, p, axis=1), np.empty((k + 1, k + 1)), coefficients)
    return coefficients


@dataclass(frozen=True)
class Regressor:
    """Each result depends on its own variables and the seed alone."""

    estimator: Estimator
    seed: int = 0
    jobs: int = 1

    def coefficients(self, variables: Floats, problems: Integers) -> Floats:
        """A row for each problem, intercept first."""
        estimator, (count, k) = self.estimator, problems.shape
        if isinstance(estimator, OLS):
            return _ols_regressions(variables, problems)
        size = max(1, min(4 * WORK_PER_CALL // work(variables.shape[1], k), -(-count // self.jobs)))
        batches = [problems[start : start + size] for start in range(0, count, size)]
        fit = partial(robust_regressions, variables, estimator=estimator, seed=self.seed)
        return np.concatenate([each.coefficients for each in parallel_map(fit, batches, self.jobs)])
