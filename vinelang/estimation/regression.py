"""Lone LTS and MM regressions, with an intercept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation import checks, lts_factors
from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.concentration import lts_descent, lts_reweight
from vinelang.estimation.efficiency import bisquare_reach
from vinelang.estimation.exchange import lts_exchange
from vinelang.estimation.least_squares import Regression
from vinelang.estimation.long_search import Method, descend, search
from vinelang.estimation.lts_search import lts_rounds, start_robustly
from vinelang.estimation.mm_search import S_REACH, m_descent, s_descent, s_rounds
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE, refuse_gaps, refuse_singular
from vinelang.estimation.settings import LTS, MM, rows_needed
from vinelang.estimation.standardised import Standardised, by_medians

_LTS_ALONE = Method(
    start_robustly, lts_rounds, lts_descent, lts_exchange, work=10_000_000, restart=0.15, tolerance=1e-10
)
_S_ALONE = Method(start_robustly, s_rounds, s_descent, None, work=5_000_000, restart=0.15, tolerance=1e-13)
# An MM fit flags the rows with a smaller weight.
_NEGLIGIBLE_WEIGHT = 0.01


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
    descend(regression, m_descent, bisquare_reach(estimator.efficiency) * scale, 1e-14)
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
