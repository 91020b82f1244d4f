"""The penalised likelihood, its dual, and the gap between them.

    primal: minimise  -log det X + tr(S X) + sum(bounds * |X|)
    dual:   maximise  log det W + p   over   |W - S| <= bounds

S has a unit diagonal, and `bounds` a zero one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from vinelang.estimation.arrays import Floats

# Two correlations differ by less, so this bound never binds and holds its entry of X at zero.
UNBOUNDED = 2.0
# A partial correlation below this is the rounding error of a zero.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Solution:
    """`precision` is positive definite with exact zeros, `dual` is feasible, and `gap` lies between their values."""

    precision: Floats
    dual: Floats
    gap: float
    iterations: int


def log_determinant(matrix: Floats) -> float:
    """Minus infinity unless the symmetric matrix is positive definite."""
    root, failed = lapack.dpotrf(matrix.T, lower=True, clean=False)
    value = -np.inf if failed else 2 * float(np.log(root.diagonal()).sum())
    return value if np.isfinite(value) else -np.inf


def inverse(matrix: Floats) -> Floats:
    """Of a positive-definite matrix, and exactly symmetric."""
    lower = lapack.dpotri(lapack.dpotrf(matrix.T, lower=True)[0], lower=True)[0]
    whole = np.add(lower, lower.T, order="C")
    whole.flat[:: len(whole) + 1] /= 2
    return whole


def partial_correlations(precision: Floats) -> Floats:
    """With a zero diagonal."""
    scales = precision.diagonal() ** -0.5
    partials = precision * -np.outer(scales, scales)
    np.fill_diagonal(partials, 0)
    return partials


def without_noise(precision: Floats) -> Floats:
    kept = np.abs(partial_correlations(precision)) > NEGLIGIBLE
    np.fill_diagonal(kept, True)
    return np.where(kept, precision, 0.0)


@dataclass(frozen=True, eq=False)
class Problem:
    target: Floats
    bounds: Floats

    def feasible(self, dual: Floats) -> Floats:
        return self.target + np.minimum(np.maximum(dual - self.target, -self.bounds), self.bounds)

    def drawn_in(self, definite: Floats) -> Floats:
        """The feasible point nearest to `definite` on the line from the target, and so positive definite too."""
        offset = definite - self.target
        with np.errstate(divide="ignore", invalid="ignore"):
            share = np.fmin.reduce(self.bounds / np.abs(offset), axis=None, initial=1.0)
        return self.target + share * offset

    def objective(self, precision: Floats) -> float:
        linear = np.vdot(self.target, precision) + np.vdot(self.bounds, np.abs(precision))
        return float(linear - log_determinant(precision))

    def certified(self, precision: Floats, dual: Floats, iterations: int) -> Solution:
        """The gap is infinite if either matrix is not positive definite."""
        gap = self.objective(precision) - log_determinant(dual) - len(dual)
        return Solution(precision, dual, max(gap, 0.0) if np.isfinite(gap) else np.inf, iterations)

    def from_dual(self, dual: Floats, iterations: int) -> Solution:
        """The inverse of a positive-definite `dual`, with edges only where a bound is active."""
        dense = inverse(dual)
        active = np.abs(dual - self.target) >= self.bounds * (1 - 1e-9) - 1e-15
        precision = np.where(active, dense, 0.0)
        if log_determinant(precision) == -np.inf:
            # Far from the optimum, what was cut is paid for on the diagonal, which keeps the matrix definite.
            precision += np.diag(np.abs(dense - precision).sum(axis=1))
        return self.certified(precision, dual, iterations)
