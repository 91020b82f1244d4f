"""Newton's method for logistic and Poisson regression. A likelihood that has no maximum gets a weak prior."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vinelang.estimation.arrays import Flags, Floats
from vinelang.learning.linear_algebra import Matrix, independent_columns, solved

# The prior's standard deviation, in log odds for a level or for two standard deviations of a number.
PRIOR_SPREAD = 2.5

_INTERCEPT_SPREAD = 10.0
_MOST_STEPS = 50
_SETTLED = 1e-6  # the largest move of a score
_ROUNDING = 1e-9


class Likelihood(Protocol):
    """Scores are (m, n): logistic regression has a row for each class but the first."""

    weights: Floats
    offset: Floats

    def guess(self) -> tuple[Floats, Floats]:
        """Rough scores, and the loss's second derivatives (m, m) on a typical row."""

    def evaluated(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its derivative by each score, and the means that the scores give."""

    def hessian(self, matrix: Matrix, means: Floats) -> Floats: ...

    def worst_move(self, moves: Floats) -> float:
        """The largest of these moves of the scores that would raise a row's loss if it went on for ever."""


@dataclass(frozen=True, eq=False)
class Maximum:
    """`coefficients` are (columns, m), and 0 where a column is not `estimable`. `covariances` has m matrices.

    A `separated` likelihood had no maximum.
    """

    coefficients: Floats
    covariances: Floats
    estimable: Flags
    separated: bool


def maximise(likelihood: Likelihood, matrix: Matrix, products: Floats) -> Maximum:
    """`products` is the Gram matrix under the likelihood's weights."""
    estimable = independent_columns(products)
    kept = np.ix_(estimable, estimable)
    problem = likelihood, matrix if estimable.all() else matrix[:, estimable], products[kept]
    solution, hessian, converged = _descend(*problem, np.zeros(estimable.sum()), _MOST_STEPS)
    if not converged:
        solution, hessian, _ = _descend(*problem, _weak_prior(*problem), 4 * _MOST_STEPS)
    count, width = solution.shape
    coefficients, covariances = np.zeros((len(estimable), count)), np.zeros((count, *products.shape))
    coefficients[estimable] = solution.T
    inverse = solved(hessian, np.eye(len(hessian))).reshape(count, width, count, width)
    for each in range(count):
        covariances[each][kept] = inverse[each, :, each]
    return Maximum(coefficients, covariances, estimable, not converged)


def _descend(
    likelihood: Likelihood, matrix: Matrix, products: Floats, prior: Floats, most_steps: int
) -> tuple[Floats, Floats, bool]:
    """The coefficients (m, columns), the Hessian there, and whether the scores stopped moving.

    A Hessian costs several gradients, so BFGS updates stand in for it as long as each halves the step.
    """
    guess, curvature = likelihood.guess()
    point = solved(products, (((guess - likelihood.offset) * likelihood.weights) @ matrix).T).T
    scores, ridge = point @ matrix.T + likelihood.offset, np.diag(np.tile(prior, len(point)))
    loss, slopes, means = likelihood.evaluated(scores)
    loss, gradient = loss + np.sum(point**2 @ prior) / 2, slopes @ matrix + prior * point
    hessian, last_reach = np.kron(curvature, products) + ridge, np.inf

    def proposal() -> tuple[Floats, Floats, float]:
        step = -solved(hessian, gradient.reshape(-1, 1)).reshape(point.shape)
        moves = step @ matrix.T
        return step, moves, max(moves.max(), -moves.min())

    for _ in range(most_steps):
        step, moves, reach = proposal()
        if not _SETTLED < reach < last_reach / 2:
            hessian = likelihood.hessian(matrix, means) + ridge
            step, moves, reach = proposal()
            if reach < _SETTLED:
                return point + step, hessian, True
            if not prior.any() and likelihood.worst_move(moves) < _ROUNDING * reach:
                break  # the likelihood rises without end
        for _ in range(30):
            trial, slopes, means = likelihood.evaluated(moved := scores + moves)
            trial += np.sum((point + step) ** 2 @ prior) / 2
            if trial <= loss + 1e-12 * (abs(loss) + 1):
                break
            step, moves = step / 2, moves / 2
        point, scores, loss, last_reach, before = point + step, moved, trial, reach, gradient
        gradient = slopes @ matrix + prior * point
        hessian = _updated(hessian, step.ravel(), (gradient - before).ravel())
    return point, likelihood.hessian(matrix, means) + ridge, False


def _updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    expected = hessian @ step
    if not change @ step > 1e-3 * (expected @ step) > 0:
        return hessian
    return hessian + np.outer(change, change / (change @ step)) - np.outer(expected, expected / (expected @ step))


def _weak_prior(likelihood: Likelihood, matrix: Matrix, products: Floats) -> Floats:
    """The precision of each column's coefficients."""
    total = likelihood.weights.sum()
    squares = np.diag(products) / total
    variances = squares - (likelihood.weights @ matrix / total) ** 2
    ends = matrix.min(axis=0), matrix.max(axis=0)
    lows, highs = ends if isinstance(matrix, np.ndarray) else (each.toarray().ravel() for each in ends)
    precisions = np.where((lows == 0) & (highs == 1), 1, 4 * variances) / PRIOR_SPREAD**2
    return np.where(variances < 1e-9 * squares, squares / _INTERCEPT_SPREAD**2, precisions)
