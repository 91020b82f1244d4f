"""How well a fit tells the edges of a true graph from the other pairs."""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.scatter import Scatter, correlation_of
from vinelang.estimation.sparse.network import NetworkFit
from vinelang.estimation.sparse.path import pairs_of
from vinelang.estimation.sparse.problem import NEGLIGIBLE
from vinelang.estimation.sparse.settings import Threshold
from vinelang.estimation.sparse.thresholding import strengths

# The false positive rates at which a ROC curve is read.
FALSE_RATES = np.linspace(0, 1, 101)


class Roc(NamedTuple):
    area: float
    true_rates: Floats


def true_edges(covariance: Floats) -> Flags:
    """By pair."""
    return np.abs(pairs_of(strengths(correlation_of(covariance), "precision"))) > NEGLIGIBLE


def edge_ranking(fit: Scatter) -> Floats:
    """By pair, a score that is higher the sooner it becomes an edge as rho, or the threshold, falls.

    A risk model that is no network is ranked by its partial correlations.
    """
    if not isinstance(fit, NetworkFit):
        return np.abs(pairs_of(strengths(correlation_of(fit.covariance), "precision")))
    if isinstance(rule := fit.settings.rho, Threshold):
        return np.abs(pairs_of(strengths(fit.reduction.correlation, rule.of)))
    partials = fit.path.partials.tocoo()
    scores = np.zeros(partials.shape[1])
    # Among the pairs that enter at one point of the grid, the stronger entered first.
    np.maximum.at(scores, partials.col, partials.shape[0] - partials.row + np.abs(partials.data))
    return scores


def roc(scores: Floats, is_edge: Flags) -> Roc:
    """There must be both edges and other pairs. Ties count half."""
    _, level = np.unique(-scores, return_inverse=True)
    true, false = (np.r_[0, np.bincount(level, each).cumsum()] / each.sum() for each in (is_edge, ~is_edge))
    return Roc(float(np.trapezoid(true, false)), np.interp(FALSE_RATES, false, true))


def edge_counts(fit: Scatter, is_edge: Flags) -> dict[str, float]:
    """How the graph that a network chose compares with the true one. Other risk models choose none."""
    if not isinstance(fit, NetworkFit):
        return {}
    found = pairs_of(fit.choice.links) != 0
    edges, true = int(found.sum()), int((found & is_edge).sum())
    return {"edges": edges, "recall": true / int(is_edge.sum()), "false_share": (edges - true) / max(1, edges)}
