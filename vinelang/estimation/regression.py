"""Regressions with an intercept: a lone LTS fit, and batches of fits among the variables of one table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vinelang.estimation import checks, lts_factors
from vinelang.estimation.arrays import Flags, Floats, Integers, Singles
from vinelang.estimation.lanes import LANES
from vinelang.estimation.least_squares import ols_batch
from vinelang.estimation.lts_search import NOISE_ROWS, Effort, lts_batch
from vinelang.estimation.marginals import standardise
from vinelang.estimation.settings import LTS, OLS, Estimator
from vinelang.parallel import parallel_map

# The work that takes a kernel some hundredths of a second, after which Ctrl-C gets a chance.
_WORK_PER_CALL = 10_000_000
_EDGE_EFFORT = Effort(rounds=2, fresh=1, slack=0.02)


class LtsBatch(NamedTuple):
    """A row for each problem. Coefficients start with the intercept."""

    raw: Floats
    objectives: Floats
    reweighted: Floats
    last_weights: Floats


@dataclass(frozen=True, eq=False)
class LtsFit:
    """Coefficients start with the intercept. `objective` sums the `h` smallest squared raw residuals.

    `flagged` marks the rows far from the raw fit; `coefficients` are least squares on the others.
    """

    coefficients: Floats
    scale: float
    residuals: Floats
    flagged: Flags
    raw_coefficients: Floats
    raw_scale: float
    objective: float
    h: int


def rows_needed(estimator: Estimator, predictors: int) -> int:
    k = predictors + 1
    return k + 1 if isinstance(estimator, OLS) else 2 * k + 1


def fit_lts(x: Floats, y: Floats, estimator: LTS = LTS(), *, seed: int = 0) -> LtsFit:  # noqa: B008
    """Least trimmed squares of `y`, shape (n,), on `x`, shape (n, k - 1), then reweighted."""
    n, k = len(x), x.shape[1] + 1
    checks.require_rows(x, rows_needed(estimator, k - 1), f"LTS on {k - 1} predictors")
    table = np.column_stack([x, y]).astype(np.float64)
    checks.refuse_constant_columns(table, [*checks.column_names(x, None), "the response"])
    variables, centre, spread = standardise(table.T)
    # A lone fit can afford a far longer search than an edge, and small samples have the most local minima.
    rounds = min(max(_WORK_PER_CALL // _work(n, k), 8), 512)
    batch = lts_regressions(variables, np.arange(k)[None], estimator, seed, Effort(rounds, rounds // 2, 0.0))

    def in_original_units(standardised: Floats) -> Floats:
        slopes = standardised[1:] * spread[-1] / spread[:-1]
        return np.concatenate([[centre[-1] + standardised[0] * spread[-1] - slopes @ centre[:-1]], slopes])

    coefficients = in_original_units(batch.reweighted[0])
    residuals = y - coefficients[0] - x @ coefficients[1:]
    kept = residuals[batch.last_weights > 0]
    h = lts_factors.subset_size(n, k, estimator.breakdown)
    objective = float(batch.objectives[0] * spread[-1] ** 2)
    factor = lts_factors.reweighted_factor(n, k, estimator.breakdown, len(kept))
    return LtsFit(
        coefficients=coefficients,
        scale=float(kept.std(ddof=1)) * factor,
        residuals=residuals,
        flagged=batch.last_weights == 0,
        raw_coefficients=in_original_units(batch.raw[0]),
        raw_scale=(objective / h) ** 0.5 * lts_factors.raw_factor(n, k, estimator.breakdown),
        objective=objective,
        h=h,
    )


def lts_regressions(
    variables: Floats, problems: Integers, estimator: LTS, seed: int, effort: Effort = _EDGE_EFFORT
) -> LtsBatch:
    """`variables` are standardised, shape (p, n). A row of `problems` lists predictors, then a response."""
    n, (count, k) = variables.shape[1], problems.shape
    h = lts_factors.subset_size(n, k, estimator.breakdown)
    reach = lts_factors.OUTLIER_CUTOFF * lts_factors.raw_factor(n, k, estimator.breakdown)
    outputs = np.empty((count, k)), np.empty(count), np.empty((count, k))
    return LtsBatch(*outputs, lts_batch(variables, problems, h, reach, _noise(seed), effort, *outputs))


def _work(n: int, k: int) -> int:
    return n * (k + 8) ** 2


@lru_cache(maxsize=4)
def _noise(seed: int) -> Singles:
    """Starts are read from this table by row position, so every regression gets the same ones."""
    return np.random.default_rng(seed).random((NOISE_ROWS, LANES), dtype=np.float32)


@dataclass(frozen=True)
class Regressor:
    """Fits many regressions of one size. Each result depends on its own variables and the seed alone."""

    estimator: Estimator
    seed: int = 0
    jobs: int = 1

    def coefficients(self, variables: Floats, problems: Integers) -> Floats:
        """A row for each problem, intercept first. The arguments are those of `lts_regressions`."""
        count, k = problems.shape
        size = max(1, min(_WORK_PER_CALL // _work(variables.shape[1], k), -(-count // self.jobs)))
        batches = [problems[start : start + size] for start in range(0, count, size)]
        return np.concatenate(
            list(parallel_map(lambda batch: self._fit(variables, batch), batches, self.jobs))
        )

    def _fit(self, variables: Floats, problems: Integers) -> Floats:
        if isinstance(self.estimator, LTS):
            return lts_regressions(variables, problems, self.estimator, self.seed).reweighted
        coefficients = np.empty(problems.shape)
        ols_batch(variables, problems, coefficients)
        return coefficients
