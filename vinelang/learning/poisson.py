"""Poisson regression of rates, with a log link, by Newton's method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats
from vinelang.learning.linear_design import independent_columns
from vinelang.learning.linear_kernels import Rows
from vinelang.learning.logistic import solved, weak_prior

_MOST_STEPS = 25
_LARGEST_SCORE = 300


@dataclass(frozen=True, eq=False)
class PoissonFit:
    """`coefficients` are 0 where a column is not `estimable`. A `separated` likelihood had no maximum."""

    coefficients: Floats
    covariance: Floats
    estimable: Flags
    separated: bool
    means: Floats
    deviance: float


def rates_of(scores: Floats) -> Floats:
    return np.exp(np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE))


def fit_poisson(matrix: sparse.csr_array, counts: Floats, offset: Floats) -> PoissonFit:
    """`offset` holds the logarithm of the exposure."""
    if not counts.any():
        raise InputError("the rows to fit hold no event", "give it rows with events")
    estimable = independent_columns(Rows.of(matrix).gram(np.ones(len(counts))))
    kept = matrix if estimable.all() else matrix[:, estimable]
    solution, hessian, converged = _maximise(kept, counts, offset, np.zeros(kept.shape[1]), _MOST_STEPS)
    if not converged:
        solution, hessian, _ = _maximise(kept, counts, offset, weak_prior(kept, np.ones(len(counts))), 8 * _MOST_STEPS)
    coefficients, covariance = np.zeros(len(estimable)), np.zeros((len(estimable), len(estimable)))
    coefficients[estimable], covariance[np.ix_(estimable, estimable)] = solution, solved(hessian, np.eye(len(hessian)))
    means = rates_of(kept @ solution + offset)
    deviance = 2 * float(special.kl_div(counts, means).sum())
    return PoissonFit(coefficients, covariance, estimable, not converged, means, deviance)


def _maximise(
    matrix: sparse.csr_array, counts: Floats, offset: Floats, prior: Floats, most_steps: int
) -> tuple[Floats, Floats, bool]:
    """The coefficients, the Hessian there, and whether the scores stopped moving."""
    rows = Rows.of(matrix)

    def evaluated(point: Floats) -> tuple[float, Floats]:
        means = rates_of(matrix @ point + offset)
        return float(special.kl_div(counts, means).sum() + prior @ point**2 / 2), means

    # Start from least squares on the logarithms of the counts, drawn halfway to the overall rate.
    guess = (counts + rates_of(offset) * counts.sum() / rates_of(offset).sum()) / 2
    point = solved(rows.gram(guess), (matrix.T @ (guess * (np.log(guess) - offset)))[:, None])[:, 0]
    loss, means = evaluated(point)
    for _ in range(most_steps):
        hessian = rows.gram(means) + np.diag(prior)
        step = solved(hessian, (matrix.T @ (counts - means) - prior * point)[:, None])[:, 0]
        if np.abs(matrix @ step).max() < 1e-7:
            return point + step, hessian, True
        for _ in range(30):
            trial, means = evaluated(point + step)
            if trial <= loss * (1 + 1e-12) + 1e-12:
                break
            step /= 2
        point, loss = point + step, trial
    return point, hessian, False
