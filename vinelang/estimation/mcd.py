"""The reweighted minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.distances import consistency, cutoff, distances
from vinelang.estimation.exchange import mcd_exchange
from vinelang.estimation.least_squares import Regression
from vinelang.estimation.long_search import Method, descend, search
from vinelang.estimation.lts_factors import mcd_factors, subset_size
from vinelang.estimation.lts_search import ROBUST_STARTS
from vinelang.estimation.lts_steps import Subsets, trim
from vinelang.estimation.mcd_search import mcd_descent, mcd_rounds
from vinelang.estimation.scatter import ReweightedScatter, checked_table, is_definite, refuse_singular, weighted_scatter
from vinelang.estimation.settings import require_breakdown
from vinelang.estimation.standardised import Standardised, by_medians

_METHOD = "the MCD"
_LEVEL = 0.975
_FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class McdFit(ReweightedScatter):
    """`raw_logdet` is the log determinant of the unbiased covariance of the `h` rows of the raw fit."""

    raw_logdet: float
    h: int


def mcd(x: Floats, breakdown: float = 0.5, *, seed: int = 0, names: Sequence[str] | None = None) -> McdFit:
    """The covariance of the rows of `x`, shape (n, p), that lie near the h rows of least determinant."""
    require_breakdown(breakdown)
    n, p = x.shape
    table = Standardised.of(*checked_table(x, names, max(2 * p + 1, _FEWEST_ROWS), _METHOD))
    refuse_singular(table.bounded_covariance(), table.names, f"{_METHOD} is singular")
    h, (raw_factor, factor) = subset_size(n, p, breakdown), mcd_factors(n, p, breakdown)
    reach = cutoff(_LEVEL, p) * (consistency(h / n, p) * raw_factor) ** 0.5
    raw = table.scatter(_best_subset(table.variables, h, reach, seed), _METHOD)
    weights = (distances(table.variables.T, raw) <= reach).astype(np.float64)
    location, covariance = table.reweighted(weights, consistency(_LEVEL, p) * factor, _METHOD)
    raw_logdet = np.linalg.slogdet(raw.covariance).logabsdet + 2 * np.log(table.spread).sum()
    return McdFit(location, covariance, weights, float(raw_logdet), h)


def _best_subset(variables: Floats, h: int, reach: float, seed: int) -> Floats:
    """Weights of 1 on the h rows of least determinant, unless a tight cluster of far outliers is among them.

    Such a cluster makes the determinant small until it is absurdly far. It shows by dragging the subset's
    mean further from the medians than half of the rows are. If that mean is also an outlier to the subset
    that grows from the most central rows, the search is repeated without the rows beyond it.
    """
    regression = search(variables, _SEARCH, h, seed)[0]
    subset = regression.weights.copy()
    mean, sizes = variables @ subset / h, np.einsum("ij,ij->j", variables, variables)
    if 2 * np.count_nonzero(sizes < mean @ mean) <= len(sizes):
        return subset
    regression.weights[:] = sizes <= np.partition(sizes, h - 1)[h - 1]
    descend(regression, mcd_descent, h, _SEARCH.tolerance)
    central = weighted_scatter(variables, regression.weights)
    if not is_definite(central.covariance) or (limit := distances(mean[None], central)[0]) <= reach:
        return subset
    near = (distances(variables.T, central) < limit) | (regression.weights > 0)
    subset[~near] = 0
    subset[near] = search(variables.compress(near, axis=1), _SEARCH, h, seed)[0].weights
    return subset


def _start_robustly(regression: Regression, subsets: Subsets, h: int) -> None:
    """Fill the first lanes with central rows, much as DetMCD does (Hubert, Rousseeuw and Verdonck 2012).

    Each start measures the rows along some axes, in MADs. The axes are the variables themselves, and
    the eigenvectors of three bounded versions of the data.
    """
    variables = regression.design[1:]
    p, n = variables.shape
    sizes = (variables**2).sum(axis=0)
    central = sizes <= np.partition(sizes, n // 2)[n // 2]
    bounded = np.stack([np.tanh(variables), variables / np.sqrt(sizes + 1e-300), variables * central])
    axes = np.linalg.eigh(bounded @ bounded.mT).eigenvectors.mT
    scores = by_medians(axes.reshape(-1, p) @ variables)[0].reshape(-1, p, n)
    subsets.squares[:] = sizes[:, None].clip(max=1e20) / p
    subsets.squares[:, 1:ROBUST_STARTS] = (scores**2).mean(axis=1).T.clip(max=1e20)
    subsets.cutoff[:] = 1
    trim(subsets, h, 0)


_SEARCH = Method(_start_robustly, mcd_rounds, mcd_descent, mcd_exchange, work=2_500_000, restart=0.15, tolerance=1e-10)
