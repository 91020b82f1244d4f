"""Logistic regression for two or more classes, by Newton's method. The first class is the reference."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.linear_design import independent_columns
from vinelang.learning.linear_kernels import Rows

MAX_COEFFICIENTS = 4_000
# The prior's standard deviation, in log odds for a level or for two standard deviations of a number.
PRIOR_SPREAD = 2.5

_INTERCEPT_SPREAD = 10.0
_MOST_STEPS = 25


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """`coefficients` have a column for each class but the first, and are 0 where a column is not `estimable`.

    `covariances` has a matrix for each such class. A `separated` likelihood had no maximum, and got a weak prior.
    """

    coefficients: Floats
    covariances: Floats
    estimable: Flags
    separated: bool


def class_probabilities(scores: Floats) -> Floats:
    """From the log odds of each class but the first. None is ever exactly 0 or 1."""
    top = np.maximum(scores.max(axis=1, keepdims=True), 0)
    odds = np.exp(np.maximum(np.hstack([-top, scores - top]), -35))
    return odds / (odds @ np.ones(odds.shape[1]))[:, None]


def fit_logistic(
    matrix: sparse.csr_array, labels: Integers, classes: int, weights: Floats, offset: Floats
) -> LogisticFit:
    if (count := matrix.shape[1] * (classes - 1)) > MAX_COEFFICIENTS:
        message = f"this model has {count:,} coefficients, past the limit of {MAX_COEFFICIENTS:,}"
        raise InputError(message, "use fewer terms or classes, or a tree")
    estimable = independent_columns(Rows.of(matrix).gram(weights))
    kept = matrix if estimable.all() else matrix[:, estimable]
    likelihood = _Likelihood(kept, labels, classes, weights, offset)
    solution, hessian, converged = likelihood.maximise(np.zeros(estimable.sum()), _MOST_STEPS)
    if not converged:
        solution, hessian, _ = likelihood.maximise(weak_prior(kept, weights), 8 * _MOST_STEPS)
    width, others = solution.shape
    coefficients, covariances = np.zeros((len(estimable), others)), np.zeros((others, len(estimable), len(estimable)))
    coefficients[estimable] = solution
    inverse = solved(hessian, np.eye(len(hessian))).reshape(others, width, others, width)
    for other in range(others):
        covariances[other][np.ix_(estimable, estimable)] = inverse[other, :, other]
    return LogisticFit(coefficients, covariances, estimable, not converged)


def weak_prior(matrix: sparse.csr_array, weights: Floats) -> Floats:
    """The precision of each column's coefficients."""
    shares = weights / weights.sum()
    means, squares = shares @ matrix, np.diag(Rows.of(matrix).gram(shares))
    variances = squares - means**2
    is_level = (matrix.min(axis=0).toarray().ravel() == 0) & (matrix.max(axis=0).toarray().ravel() == 1)
    precisions = np.where(is_level, 1, 4 * variances) / PRIOR_SPREAD**2
    return np.where(variances < 1e-9 * squares, squares / _INTERCEPT_SPREAD**2, precisions)


class _Likelihood:
    def __init__(
        self, matrix: sparse.csr_array, labels: Integers, classes: int, weights: Floats, offset: Floats
    ) -> None:
        self._matrix, self._rows = matrix, Rows.of(matrix)
        self._labels, self._others, self._weights, self._offset = labels, classes - 1, weights, offset

    def maximise(self, prior: Floats, most_steps: int) -> tuple[Floats, Floats, bool]:
        """The coefficients, the Hessian there, and whether the scores stopped moving."""
        # Start with the offset cancelled as far as the columns can, so that no probability is extreme.
        sides = self._matrix.T @ (self._weights * self._offset)
        point = np.tile(-solved(self._rows.gram(self._weights), sides[:, None]), self._others)
        loss, probabilities = self._loss(point, prior)
        for _ in range(most_steps):
            residuals = probabilities[:, 1:] - (self._labels[:, None] == np.arange(1, self._others + 1))
            gradient = self._matrix.T @ (residuals * self._weights[:, None]) + prior[:, None] * point
            hessian = self._hessian(probabilities[:, 1:]) + np.diag(np.tile(prior, self._others))
            step = -solved(hessian, gradient.T.reshape(-1, 1)).reshape(self._others, -1).T
            if np.abs(self._matrix @ step).max() < 1e-6:
                return point + step, hessian, True
            for _ in range(30):
                trial, probabilities = self._loss(point + step, prior)
                if trial <= loss * (1 + 1e-12):
                    break
                step /= 2
            point, loss = point + step, trial
        return point, hessian, False

    def _loss(self, point: Floats, prior: Floats) -> tuple[float, Floats]:
        scores = self._matrix @ point + self._offset[:, None]
        probabilities = class_probabilities(scores)
        # From the largest probability, which is never clipped.
        own = np.where(self._labels > 0, scores[np.arange(len(scores)), self._labels - 1], 0)
        losses = np.maximum(scores.max(axis=1), 0) - own - np.log(probabilities.max(axis=1))
        return float(np.sum(prior @ point**2) / 2 + self._weights @ losses), probabilities

    def _hessian(self, probabilities: Floats) -> Floats:
        width = self._rows.width
        blocks = np.empty((self._others, width, self._others, width))
        for one, other in combinations_with_replacement(range(self._others), 2):
            slopes = self._weights * probabilities[:, one] * ((one == other) - probabilities[:, other])
            blocks[one, :, other] = blocks[other, :, one] = self._rows.gram(slopes)
        return blocks.reshape(self._others * width, -1)


def solved(hessian: Floats, sides: Floats) -> Floats:
    """Through a unit diagonal, so that the columns' units cost no accuracy."""
    scales = np.sqrt(np.diag(hessian))[:, None]
    return np.linalg.solve(hessian / scales / scales.T + 1e-14 * np.eye(len(hessian)), sides / scales) / scales
