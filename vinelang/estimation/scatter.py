"""A location with a covariance, and the classical estimate of both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.errors import InputError, listing
from vinelang.estimation import checks
from vinelang.estimation.arrays import Floats

# A correlation matrix with a smaller eigenvalue is singular as far as a solver can tell.
SMALLEST_EIGENVALUE = 1e-11


@dataclass(frozen=True, eq=False)
class Scatter:
    """`location` has shape (p,). `covariance` has shape (p, p) and is positive definite."""

    location: Floats
    covariance: Floats


def correlation_of(covariance: Floats) -> Floats:
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)


def is_definite(correlation: Floats) -> bool:
    try:
        np.linalg.cholesky(correlation - SMALLEST_EIGENVALUE * np.eye(len(correlation)))
    except np.linalg.LinAlgError:
        return False
    return True


def sample_covariance(x: Floats, names: Sequence[str] | None = None) -> Scatter:
    """The mean and the unbiased covariance of the rows of `x`, shape (n, p)."""
    n, p = x.shape
    names = checks.column_names(x, names)
    checks.require_rows(
        x, p + 1, f"the sample covariance of {p} columns", "or use `vine`, which takes more columns than rows"
    )
    checks.refuse_flat_columns(x, names)
    mean = x.mean(axis=0)
    centred = x - mean
    covariance = centred.T @ centred / (n - 1)
    correlation = correlation_of(covariance)
    if not is_definite(correlation):
        checks.refuse_duplicates(correlation, names)
        raise _dependent_columns(correlation, names)
    return Scatter(mean, covariance)


def _dependent_columns(correlation: Floats, names: Sequence[str]) -> InputError:
    loadings = np.abs(np.linalg.eigh(correlation).eigenvectors[:, 0])
    *others, last = checks.named(names, loadings > 1e-3 * loadings.max())
    return InputError(
        f"the sample covariance is singular: {last} is a combination of {listing(others)}",
        checks.dropping([last]),
        "or use `vine`, which is always positive definite",
    )
