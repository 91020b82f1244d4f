"""A location with a covariance, the classical estimate of both, and the refusals of a degenerate one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.errors import InputError, counted, dropping, listing
from vinelang.estimation import checks
from vinelang.estimation.arrays import Flags, Floats

# A correlation matrix with a smaller eigenvalue is singular as far as a solver can tell.
SMALLEST_EIGENVALUE = 1e-11
# Below this, as on a fitted yield curve, the thinnest direction holds little but the data's rounding.
NEARLY_SINGULAR = 1e-6
USE_VINE = "or use `vine` or `covariance ledoit_wolf`, which are always positive definite"
# Fewer equal values in a column are chance.
FEWEST_TIES = 5


@dataclass(frozen=True, eq=False)
class Scatter:
    """`location` has shape (p,). `covariance` has shape (p, p) and is positive definite."""

    location: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class ReweightedScatter(Scatter):
    """`row_weights` has shape (n,): 1 for a row that the estimate uses, and 0 for one set aside."""

    row_weights: Floats


def correlation_of(covariance: Floats) -> Floats:
    deviations = np.sqrt(covariance.diagonal())
    return covariance / (deviations[:, None] * deviations)


def precision_of(covariance: Floats) -> Floats:
    """The inverse, through the correlation matrix, so that columns in very different units cost no accuracy."""
    deviations = np.sqrt(np.diag(covariance))
    inverse = np.linalg.inv(correlation_of(covariance))
    return (inverse + inverse.T) / 2 / np.outer(deviations, deviations)


def is_definite(correlation: Floats, floor: float = SMALLEST_EIGENVALUE) -> bool:
    try:
        np.linalg.cholesky(correlation - floor * np.eye(len(correlation)))
    except np.linalg.LinAlgError:
        return False
    return True


def sample_covariance(x: Floats, names: Sequence[str] | None = None) -> Scatter:
    """The mean and the unbiased covariance of the rows of `x`, shape (n, p)."""
    x, names = checked_table(x, names, x.shape[1] + 1, "the sample covariance")
    scatter = weighted_scatter(x.T)
    refuse_singular(scatter.covariance, names, "the sample covariance is singular")
    return scatter


def checked_table(x: Floats, names: Sequence[str] | None, rows: int, method: str) -> tuple[Floats, Sequence[str]]:
    """`x` in double precision and its names, for a method that needs `rows` rows and moving columns."""
    x, p = np.asarray(x, dtype=np.float64), x.shape[1]
    names = checks.column_names(x, names)
    hints = ["or use `vine`, which takes more columns than rows"] if rows > p else []
    checks.require_rows(x, rows, f"{method} of {counted(p, 'column')}", *hints)
    refuse_gaps(x, names)
    checks.refuse_flat_columns(x, names)
    return x, names


def weighted_scatter(variables: Floats, weights: Floats | None = None) -> Scatter:
    """The mean and unbiased covariance of `variables`, shape (p, n). By default the rows weigh the same."""
    n = variables.shape[1]
    shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    mean = variables @ shares
    rooted = variables - mean[:, None]
    if weights is None:
        return Scatter(mean, rooted @ rooted.T / (n - 1))
    rooted *= np.sqrt(shares)
    return Scatter(mean, rooted @ rooted.T / (1 - shares @ shares))


def refuse_gaps(x: Floats, names: Sequence[str]) -> None:
    if not np.isfinite(x).all():
        gapped = checks.named(names, np.count_nonzero(~np.isfinite(x), axis=0) > 0)
        raise InputError(f"values are missing or infinite in {listing(gapped)}", "leave out those rows")


def refuse_singular(
    covariance: Floats, names: Sequence[str], cause: str, hint: str = USE_VINE, floor: float = NEARLY_SINGULAR
) -> None:
    """Name the columns that make the correlation matrix's smallest eigenvalue fall below `floor`."""
    if constant := checks.named(names, np.diag(covariance) <= 0):
        raise InputError(f"{cause}: there is no variation in {listing(constant)}", dropping(constant))
    correlation = correlation_of(covariance)
    if is_definite(correlation, floor):
        return
    checks.refuse_duplicates(correlation, names)
    loadings = np.abs(np.linalg.eigh(correlation).eigenvectors[:, 0])
    *others, last = checks.named(names, loadings > 1e-2 * loadings.max())
    nearly = "all but " if is_definite(correlation) else ""
    raise InputError(f"{cause}: {last} is {nearly}a combination of {listing(others)}", dropping([last]), hint)


def heaped(variables: Floats, ties: int) -> Flags:
    """Which of `variables`, shape (p, n), hold one value on at least `ties` rows."""
    ordered = np.sort(variables)
    return np.any(ordered[:, ties - 1 :] == ordered[:, : 1 - ties], axis=1)


def refuse_heaps(names: Sequence[str], method: str) -> None:
    """Refuse the named columns, whose tied rows have drawn their variances towards 0."""
    if names:
        raise InputError(
            f"{method} leans on the rows where {listing(names)} stood still, as with a peg or a stale price, "
            "so the risk would be understated",
            dropping(names),
            "or use `vine`, which allows for ties",
        )
