"""The reweighted orthogonalised Gnanadesikan-Kettenring covariance (Maronna and Zamar 2002)."""

from collections.abc import Sequence

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation import marginals
from vinelang.estimation.arrays import Floats
from vinelang.estimation.distances import consistency, cutoff
from vinelang.estimation.ogk_scales import locate_each, pair_scales
from vinelang.estimation.scatter import USE_VINE, ReweightedScatter, checked_table, refuse_singular
from vinelang.estimation.settings import require_choice
from vinelang.estimation.standardised import Standardised

SCALES = ("tau", "mad", "qn")

_METHOD = "the OGK covariance"
_ROTATIONS = 2
_LEVEL = 0.9
_FEWEST_ROWS = 5


def ogk(x: Floats, scale: str = "tau", *, names: Sequence[str] | None = None) -> ReweightedScatter:
    """The covariance of the rows of `x`, shape (n, p), that are central along robust principal axes."""
    require_choice("scale", scale, SCALES)
    p = x.shape[1]
    table = Standardised.of(*checked_table(x, names, max(2 * p + 1, _FEWEST_ROWS), _METHOD))
    refuse_singular(table.bounded_covariance(), table.names, f"{_METHOD} is singular")
    scores = table.variables
    for _ in range(_ROTATIONS):
        scores = _standardise(scores, scale)
        scores = np.linalg.eigh(_pairwise_correlation(scores, scale)).eigenvectors.T @ scores
    scores = _standardise(scores, scale)
    squares = np.einsum("ij,ij->j", scores, scores)
    reach = np.median(squares) * (cutoff(_LEVEL, p) / cutoff(0.5, p)) ** 2
    weights = (squares <= reach).astype(np.float64)
    return ReweightedScatter(*table.reweighted(weights, consistency(_LEVEL, p), _METHOD), weights)


def _standardise(variables: Floats, scale: str) -> Floats:
    if scale == "qn":
        centre, spread = marginals.locations(variables, "median"), marginals.scales(variables, "qn")
    else:
        centre, spread = locate_each(variables, scale == "tau")
    if not (spread > 0).all():
        raise InputError(
            f"{_METHOD} is singular: most rows are alike, or obey one exact relation",
            "leave out the repeated rows",
            USE_VINE,
        )
    return (variables - centre[:, None]) / spread[:, None]


def _pairwise_correlation(variables: Floats, scale: str) -> Floats:
    """The lower triangle, from var(a + b) - var(a - b) = 4 cov(a, b). It need not be positive definite."""
    correlation = np.eye(len(variables))
    for a, first in enumerate(variables[1:], 1):
        others = variables[:a]
        if scale == "qn":
            sums, differences = marginals.scales(first + others, "qn"), marginals.scales(first - others, "qn")
        else:
            sums, differences = pair_scales(first, others, scale == "tau")
        correlation[a, :a] = (sums**2 - differences**2) / 4
    return correlation
