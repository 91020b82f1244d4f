"""The reweighted minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.distances import consistency, cutoff, distances
from vinelang.estimation.least_squares import Regression
from vinelang.estimation.long_search import Method, search
from vinelang.estimation.lts_factors import mcd_factors, subset_size
from vinelang.estimation.lts_search import ROBUST_STARTS
from vinelang.estimation.lts_steps import Subsets, trim
from vinelang.estimation.mcd_search import mcd_descent, mcd_rounds
from vinelang.estimation.scatter import ReweightedScatter, checked_table, refuse_singular
from vinelang.estimation.settings import require_breakdown
from vinelang.estimation.standardised import Standardised, by_medians

_METHOD = "the MCD"
_LEVEL = 0.975
_FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class McdFit(ReweightedScatter):
    """`raw_logdet` is the log determinant of the unbiased covariance of the best `h` rows."""

    raw_logdet: float
    h: int


def mcd(x: Floats, breakdown: float = 0.5, *, seed: int = 0, names: Sequence[str] | None = None) -> McdFit:
    """The covariance of the rows of `x`, shape (n, p), that lie near the h rows of least determinant."""
    require_breakdown(breakdown)
    n, p = x.shape
    table = Standardised.of(*checked_table(x, names, max(2 * p + 1, _FEWEST_ROWS), _METHOD))
    refuse_singular(table.bounded_covariance(), table.names, f"{_METHOD} is singular")
    subset = search(table.variables, _SEARCH, breakdown, seed)[0].weights
    raw, h = table.scatter(subset, _METHOD), subset_size(n, p, breakdown)
    raw_factor, factor = mcd_factors(n, p, breakdown)
    reach = cutoff(_LEVEL, p) * (consistency(h / n, p) * raw_factor) ** 0.5
    weights = (distances(table.variables.T, raw) <= reach).astype(np.float64)
    location, covariance = table.reweighted(weights, consistency(_LEVEL, p) * factor, _METHOD)
    raw_logdet = np.linalg.slogdet(raw.covariance).logabsdet + 2 * np.log(table.spread).sum()
    return McdFit(location, covariance, weights, float(raw_logdet), h)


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


_SEARCH = Method(_start_robustly, mcd_rounds, mcd_descent, work=2_500_000, restart=0.15, tolerance=1e-10)
