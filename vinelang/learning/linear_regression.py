"""Linear regression by least squares, LTS or MM, with standard errors and flagged rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.settings import LTS, OLS, Estimator

# Least squares flags the residuals beyond this many scales.
CUTOFF = 2.5
# Below this ratio of its eigenvalues, a Gram matrix has lost too many digits to be inverted as it is.
_WELL_CONDITIONED = 1e-6


@dataclass(frozen=True, eq=False)
class RegressionFit:
    """`freedom` is that of the t tests. `objective` is what the estimator minimised."""

    coefficients: Floats
    covariance: Floats
    freedom: int
    scale: float
    residuals: Floats
    flagged: Flags
    objective: float


def fit_regression(x: Floats, y: Floats, estimator: Estimator, names: Sequence[str], seed: int) -> RegressionFit:
    """`x` has independent columns. For LTS and MM, the first is the intercept's."""
    n, k = x.shape
    if n <= k:
        raise InputError(f"{counted(n, 'row')} cannot fit {counted(k, 'coefficient')}", "use fewer terms or more rows")
    if isinstance(estimator, OLS):
        return _least_squares(x, y)
    from vinelang.estimation.regression import fit_lts, fit_mm

    if isinstance(estimator, LTS):
        # As least squares on the rows kept, but with the scale that allows for the trimming.
        lts = fit_lts(x[:, 1:], y, estimator, seed=seed, names=names[1:])
        kept = x[~lts.flagged]
        covariance = lts.scale**2 * _inverse_gram(kept)
        freedom = max(len(kept) - k, 1)
        return RegressionFit(
            lts.coefficients, covariance, freedom, lts.scale, lts.residuals, lts.flagged, lts.objective
        )
    # The asymptotic covariance of an M-estimate, with the rows weighted so that bad leverage points do not shrink it.
    mm = fit_mm(x[:, 1:], y, estimator, seed=seed, names=names[1:])
    roots = np.sqrt(mm.weights)
    influence, slope = mm.residuals * mm.weights, roots * (5 * roots - 4)
    variance = influence @ influence / (n - k) / slope.mean() ** 2
    covariance = variance * mm.weights.mean() * _inverse_gram(x * roots[:, None])
    return RegressionFit(mm.coefficients, covariance, n - k, mm.scale, mm.residuals, mm.flagged, mm.scale)


def _least_squares(x: Floats, y: Floats) -> RegressionFit:
    root = _inverse_root(x)
    coefficients, residuals = np.zeros(x.shape[1]), y
    for _ in range(3):  # solving again for the residuals wins back the digits that the normal equations lose
        coefficients += root @ (residuals @ x @ root)
        residuals = y - x @ coefficients
    freedom, objective = len(y) - x.shape[1], float(residuals @ residuals)
    scale = (objective / freedom) ** 0.5
    flagged = np.abs(residuals) > max(CUTOFF * scale, 1e-12 * np.abs(y).max())
    return RegressionFit(coefficients, scale**2 * root @ root.T, freedom, scale, residuals, flagged, objective)


def _inverse_gram(x: Floats) -> Floats:
    root = _inverse_root(x)
    return root @ root.T


def _inverse_root(x: Floats) -> Floats:
    products = x.T @ x
    sizes = np.sqrt(np.diag(products))
    sizes[sizes == 0] = 1
    spreads, axes = np.linalg.eigh(products / np.outer(sizes, sizes))
    if spreads[0] > _WELL_CONDITIONED * spreads[-1]:
        root = axes / np.sqrt(spreads)
    else:
        root = np.linalg.pinv(np.linalg.qr(x / sizes, mode="r"))
    return root / sizes[:, None]
