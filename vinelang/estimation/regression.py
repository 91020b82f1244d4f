"""Regressions with an intercept: lone LTS and MM fits, and batches among the variables of one table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation import checks, lts_factors
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.exchange import lts_exchange
from vinelang.estimation.least_squares import Regression, ols_batch
from vinelang.estimation.long_search import WORK_PER_CALL, Method, descend, noise, search, work
from vinelang.estimation.lts_search import (
    Effort,
    lts_batch,
    lts_descent,
    lts_reweight,
    lts_rounds,
    start_robustly,
)
from vinelang.estimation.mm_search import S_REACH, m_descent, mm_batch, s_descent, s_rounds
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE, refuse_gaps, refuse_singular
from vinelang.estimation.settings import LTS, MM, OLS, Estimator
from vinelang.estimation.standardised import Standardised, by_medians
from vinelang.parallel import parallel_map

_LTS_EDGE = Effort(rounds=2, fresh=1, slack=0.02, restart=0.15)
_MM_EDGE = Effort(rounds=3, fresh=2, slack=0.02, restart=0.15)
_LTS_ALONE = Method(
    start_robustly, lts_rounds, lts_descent, lts_exchange, work=10_000_000, restart=0.15, tolerance=1e-10
)
_S_ALONE = Method(start_robustly, s_rounds, s_descent, None, work=5_000_000, restart=0.15, tolerance=1e-13)
# An MM fit flags the rows with a smaller weight.
_NEGLIGIBLE_WEIGHT = 0.01


class LtsBatch(NamedTuple):
    """A row for each problem. Coefficients start with the intercept."""

    raw: Floats
    objectives: Floats
    reweighted: Floats
    last_weights: Floats


class MmBatch(NamedTuple):
    """A row for each problem. Coefficients start with the intercept."""

    scales: Floats
    coefficients: Floats


@dataclass(frozen=True, eq=False)
class RobustFit:
    """Coefficients start with the intercept. `flagged` marks the outlying rows."""

    coefficients: Floats
    scale: float
    residuals: Floats
    flagged: Flags
    raw_coefficients: Floats


@dataclass(frozen=True, eq=False)
class LtsFit(RobustFit):
    """`objective` sums the `h` smallest squared raw residuals.

    The flagged rows are far from the raw fit; `coefficients` are least squares on the others.
    """

    raw_scale: float
    objective: float
    h: int


@dataclass(frozen=True, eq=False)
class MmFit(RobustFit):
    """`raw_coefficients` and `scale` are the S-estimate. `weights` run from 1 to 0, flagged below 0.01."""

    weights: Floats


def rows_needed(estimator: Estimator, predictors: int) -> int:
    k = predictors + 1
    return k + 1 if isinstance(estimator, OLS) else 2 * k + 1


def fit_lts(
    x: Floats,
    y: Floats,
    estimator: LTS = LTS(),  # noqa: B008
    *,
    seed: int = 0,
    names: Sequence[str] | None = None,
) -> LtsFit:
    """Least trimmed squares of `y`, shape (n,), on `x`, shape (n, k - 1), then reweighted."""
    problem = _Problem(x, y, estimator, names)
    (k, n), breakdown = problem.variables.shape, estimator.breakdown
    h, raw_factor = lts_factors.subset_size(n, k, breakdown), lts_factors.raw_factor(n, k, breakdown)
    regression, objective = problem.search(_LTS_ALONE, h, seed)
    raw_coefficients = problem.coefficients(regression)
    lts_reweight(regression, lts_factors.OUTLIER_CUTOFF * raw_factor, objective / h)
    residuals, flagged = regression.residuals * problem.unit, regression.weights == 0
    kept = residuals[~flagged]
    return LtsFit(
        coefficients=problem.coefficients(regression),
        scale=float(kept.std(ddof=1)) * lts_factors.reweighted_factor(n, k, breakdown, len(kept)),
        residuals=residuals,
        flagged=flagged,
        raw_coefficients=raw_coefficients,
        raw_scale=(objective / h) ** 0.5 * problem.unit * raw_factor,
        objective=objective * problem.unit**2,
        h=h,
    )


def fit_mm(
    x: Floats,
    y: Floats,
    estimator: MM = MM(),  # noqa: B008
    *,
    seed: int = 0,
    names: Sequence[str] | None = None,
) -> MmFit:
    """The MM regression (Yohai 1987) of `y`, shape (n,), on `x`, shape (n, k - 1)."""
    problem = _Problem(x, y, estimator, names)
    k, n = problem.variables.shape
    regression, reach = problem.search(_S_ALONE, lts_factors.subset_size(n, k, 0.5), seed)
    raw_coefficients, scale = problem.coefficients(regression), reach / S_REACH
    descend(regression, m_descent, _tuning(estimator.efficiency) * scale, 1e-14)
    return MmFit(
        coefficients=problem.coefficients(regression),
        scale=scale * problem.unit,
        residuals=regression.residuals * problem.unit,
        flagged=regression.weights < _NEGLIGIBLE_WEIGHT,
        raw_coefficients=raw_coefficients,
        weights=regression.weights,
    )


class _Problem:
    """A lone regression, checked and standardised. `unit` is the response's spread."""

    def __init__(self, x: Floats, y: Floats, estimator: LTS | MM, names: Sequence[str] | None) -> None:
        x, y = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
        names, predictors = checks.column_names(x, names), x.shape[1]
        purpose = f"{type(estimator).__name__} on {counted(predictors, 'predictor')}"
        checks.require_rows(x, rows_needed(estimator, predictors), purpose)
        refuse_gaps(x, names)
        refuse_gaps(y[:, None], ["the response"])
        checks.refuse_constant_columns(x, names)
        if (y == y[0]).all():
            raise InputError("the same value is on every row of the response", "choose a response that varies")
        self._predictors = Standardised.of(x, names)
        covariance, hint = self._predictors.bounded_covariance(), "or drop one of the others"
        refuse_singular(covariance, names, "the predictors are collinear", hint, SMALLEST_EIGENVALUE)
        response, centre, spread = by_medians(y[None])
        self.variables = np.vstack([self._predictors.variables, response])
        self._centre, self.unit = float(centre[0]), float(spread[0])

    def search(self, method: Method, h: int, seed: int) -> tuple[Regression, float]:
        regression, objective = search(self.variables, method, h, seed)
        for _ in range(len(self.variables)):
            if not _recall_a_row(regression):
                break
            objective = descend(regression, method.descent, h, method.tolerance)
        return regression, objective

    def coefficients(self, regression: Regression) -> Floats:
        """In the order and the units of the data."""
        predictors = self._predictors
        slopes = regression.coefficients[1:][predictors.position] * self.unit / predictors.spread
        intercept = self._centre + regression.coefficients[0] * self.unit - slopes @ predictors.centre
        return np.concatenate([[intercept], slopes])


def _recall_a_row(regression: Regression) -> bool:
    """If the weighted rows leave a coefficient free, as by missing a rare level, add a row to settle it."""
    design, factor = regression.design, regression.factor
    free = np.flatnonzero(np.diag(factor)[:-1] == 0)
    if len(free) == 0 or (a := free[0]) == 0:
        return False
    unexplained = design[a] - np.linalg.solve(np.tril(factor[:a, :a]).T, factor[a, :a]) @ design[:a]
    rows = np.flatnonzero(np.abs(unexplained) > 1e-6)
    if len(rows):
        implied = regression.residuals[rows] / unexplained[rows]
        regression.weights[rows[np.argsort(implied)[len(rows) // 2]]] = 1
    return len(rows) > 0


@lru_cache(maxsize=16)
def _tuning(efficiency: float) -> float:
    """The reach of the bisquare, in standard deviations, that has this efficiency at normal errors."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    low, high = 1.0, 30.0
    for _ in range(40):
        reach = (low + high) / 2
        errors = reach * nodes
        density = reach * weights * np.exp(-(errors**2) / 2) / np.sqrt(2 * np.pi)
        influence = errors * (1 - nodes**2) ** 2
        reached = (density @ (errors * influence)) ** 2 / (density @ influence**2)
        low, high = (reach, high) if reached < efficiency else (low, reach)
    return high


def lts_regressions(variables: Floats, problems: Integers, estimator: LTS, seed: int) -> LtsBatch:
    """`variables` are standardised, shape (p, n). A row of `problems` lists predictors, then a response."""
    n, (count, k) = variables.shape[1], problems.shape
    h = lts_factors.subset_size(n, k, estimator.breakdown)
    reach = lts_factors.OUTLIER_CUTOFF * lts_factors.raw_factor(n, k, estimator.breakdown)
    outputs = np.empty((count, k)), np.empty(count), np.empty((count, k))
    return LtsBatch(*outputs, lts_batch(variables, problems, h, reach, noise(seed), _LTS_EDGE, *outputs))


def mm_regressions(variables: Floats, problems: Integers, estimator: MM, seed: int) -> MmBatch:
    """The arguments are those of `lts_regressions`."""
    h = lts_factors.subset_size(variables.shape[1], problems.shape[1], 0.5)
    batch = MmBatch(np.empty(len(problems)), np.empty(problems.shape))
    mm_batch(variables, problems, h, _tuning(estimator.efficiency), noise(seed), _MM_EDGE, *batch)
    return batch


@dataclass(frozen=True)
class Regressor:
    """Fits many regressions of one size. Each result depends on its own variables and the seed alone."""

    estimator: Estimator
    seed: int = 0
    jobs: int = 1

    def coefficients(self, variables: Floats, problems: Integers) -> Floats:
        """A row for each problem, intercept first. The arguments are those of `lts_regressions`."""
        count, k = problems.shape
        size = max(1, min(WORK_PER_CALL // work(variables.shape[1], k), -(-count // self.jobs)))
        batches = [problems[start : start + size] for start in range(0, count, size)]
        return np.concatenate(list(parallel_map(lambda batch: self._fit(variables, batch), batches, self.jobs)))

    def _fit(self, variables: Floats, problems: Integers) -> Floats:
        if isinstance(self.estimator, LTS):
            return lts_regressions(variables, problems, self.estimator, self.seed).reweighted
        if isinstance(self.estimator, MM):
            return mm_regressions(variables, problems, self.estimator, self.seed).coefficients
        coefficients = np.empty(problems.shape)
        ols_batch(variables, problems, coefficients)
        return coefficients
