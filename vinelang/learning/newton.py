"""Newton's method for logistic and Poisson regression. A likelihood that has no maximum gets a weak prior."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats
from vinelang.learning.linear_algebra import Matrix, independent_columns, solved

# The prior's standard deviation, in log odds for a level or for two standard deviations of a number.
PRIOR_SPREAD = 2.5

_INTERCEPT_SPREAD = 10.0
_MOST_STEPS = 2_000
_MOST_IDLE_STEPS, _IDLE_GAIN = 50, 1e-3  # a likelihood without a maximum soon hardly rises
_SETTLED = 1e-6  # the largest move of a score
_FAR = 30  # a score, or a move of one
_FARTHEST_RETRY = 1e6  # where a mean is near 0, Newton's step has no bound
_ROUNDING = 1e-11


class Likelihood(Protocol):
    """Scores are (m, n): logistic regression has a row for each class but the first."""

    weights: Floats
    offset: Floats

    def guess(self) -> tuple[Floats, Floats]:
        """Rough scores, and the loss's second derivatives (m, m) on a typical row."""

    def evaluated(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its derivative by each score, and the means that the scores give."""

    def hessian(self, matrix: Matrix, scores: Floats, means: Floats) -> Floats: ...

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
    solution, hessian, converged = _descend(*problem, np.zeros(estimable.sum()), _MOST_IDLE_STEPS)
    if not converged:
        solution, hessian, settled = _descend(*problem, _weak_prior(*problem), 4 * _MOST_IDLE_STEPS)
        if not settled:
            raise InputError("the fit does not converge", "look for extreme values, and correct them")
    count, width = solution.shape
    coefficients, covariances = np.zeros((len(estimable), count)), np.zeros((count, *products.shape))
    coefficients[estimable] = solution.T
    inverse = solved(hessian, np.eye(len(hessian))).reshape(count, width, count, width)
    for each in range(count):
        covariances[each][kept] = inverse[each, :, each]
    return Maximum(coefficients, covariances, estimable, not converged)


@np.errstate(divide="ignore", invalid="ignore")  # a singular Hessian shows in the step
def _descend(
    likelihood: Likelihood, matrix: Matrix, products: Floats, prior: Floats, idle_steps: int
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

    def is_settled(moves: Floats) -> bool:
        """A far row has a huge score, which rounding alone keeps moving."""
        return bool((np.abs(moves) < _SETTLED * np.maximum(np.abs(scores) / _FAR, 1)).all())

    for _ in range(_MOST_STEPS):
        step, moves, reach = proposal()
        if not _SETTLED < reach < last_reach / 2:
            hessian = likelihood.hessian(matrix, scores, means) + ridge
            step, moves, reach = proposal()
            if reach < _SETTLED or is_settled(moves):
                return point + step, hessian, True
            if not np.isfinite(reach):
                break
            if not prior.any() and likelihood.worst_move(moves) < _ROUNDING * reach:
                break  # the likelihood rises without end
        for tries in range(30):
            # Adding up long moves would lose digits.
            moved = scores + moves if reach < _FAR else (point + step) @ matrix.T + likelihood.offset
            trial, slopes, means = likelihood.evaluated(moved)
            trial += np.sum((point + step) ** 2 @ prior) / 2
            if trial <= loss + 1e-12 * (abs(loss) + 1):
                break
            shrink = max(2, np.abs(moves).max() / _FARTHEST_RETRY) if tries else 2
            step, moves = step / shrink, moves / shrink
        else:
            break
        if (idle_steps := idle_steps - bool(loss - trial < _IDLE_GAIN)) < 0:
            break
        point, scores, loss, last_reach, before = point + step, moved, trial, reach, gradient
        gradient = slopes @ matrix + prior * point
        hessian = _updated(hessian, step.ravel(), (gradient - before).ravel())
    return point, likelihood.hessian(matrix, scores, means) + ridge, False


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
