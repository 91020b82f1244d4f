"""Logistic regression with the group lasso (Meier, van de Geer and Buehlmann 2008; Zhu 2014, section 4.4).

It minimises the mean log loss plus lambda * sum(sqrt(df) * |group's coefficients|), with each group centred and
orthonormalised. That happens to the coefficients and not to the rows, so a sparse design stays so. Each step reads the
rows once for a gradient, and solves a quadratic model whose Hessian is renewed only when it has aged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, lapack

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning import group_lasso_kernels as kernels
from vinelang.learning.likelihoods import TwoClasses, class_probabilities
from vinelang.learning.linear_algebra import Matrix, gram
from vinelang.learning.tuning import Rule, Split, Tuning, tune

PATH_POINTS = 50
PATH_TOLERANCE = 1e-4
FINAL_TOLERANCE = 1e-9

_SMALLEST_SHARE = 1e-3  # of the lambda that keeps no group
_FOLD_TOLERANCE = 1e-3  # which moves a held-out loss far less than its standard error
_MOST_STEPS = 100
_ROWS_AT_ONCE = 32_768  # so that the gradient finds them in the cache
_HESSIAN_REACH = 0.15  # how far the scores may move, in root mean square, before the Hessian is renewed


@dataclass(frozen=True, eq=False)
class Problem:
    """Column 0 of `matrix` is the intercept's; group g has the columns from `starts[g]` up to `starts[g + 1]`."""

    matrix: Matrix
    starts: Integers
    labels: Integers
    weights: Floats
    offset: Floats


class Solver:
    """Follows the solution from one lambda to the next. Its coordinates are the orthonormal ones."""

    def __init__(self, problem: Problem) -> None:
        weights = problem.weights / problem.weights.sum()
        self._blocks = [
            (problem.matrix[rows], TwoClasses(problem.labels[rows], weights[rows], problem.offset[rows]))
            for rows in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(weights), _ROWS_AT_ONCE))
        ]
        rate = weights @ problem.labels
        if not 1e-12 < rate < 1 - 1e-12:
            raise InputError("the rows to fit hold only one class", "give it rows of both classes")
        self._basis, sizes = _orthonormal_basis(gram(problem.matrix, weights), problem.starts)
        self._to_coordinates, sizes = sparse.csr_array(self._basis.T), sizes[sizes > 0]
        self._starts = np.cumsum([0, 1, *sizes])
        self._roots = np.sqrt([0, *sizes])
        self._point = np.zeros(self._starts[-1])
        self._point[0] = np.log(rate / (1 - rate)) - weights @ problem.offset
        self._evaluate(self._point)
        self._renew_hessian()
        self._descend(1e100, FINAL_TOLERANCE)
        self._evaluate(self._point)
        pulls = np.sqrt(np.add.reduceat(self._gradient**2, self._starts[:-1]))
        self.largest_lambda = max(float(np.max(pulls[1:] / self._roots[1:], initial=0)), 1e-12) * (1 + 1e-7)
        self._null = self._point

    def lambdas(self, points: int = PATH_POINTS) -> Floats:
        return self.largest_lambda * np.geomspace(1, _SMALLEST_SHARE, points)

    def path(self, lambdas: Sequence[float] | Floats, tolerance: float = PATH_TOLERANCE) -> Floats:
        """The coefficients of the problem's own columns, a row for each of the falling `lambdas`."""
        solved: list[tuple[float, Floats]] = []
        for level in lambdas:
            if level >= self.largest_lambda:
                self._point = self._null
            else:
                if len(solved) > 1:
                    self._point = _extrapolated(solved[-2], solved[-1], level)
                self._descend(level, tolerance)
            solved.append((min(level, self.largest_lambda), self._point))
        return np.array([point for _, point in solved]) @ self._basis.T

    def _evaluate(self, point: Floats) -> None:
        coefficients, gradient = self._basis @ point, np.zeros(len(self._basis))
        self._loss, self._misses = 0.0, []
        for matrix, likelihood in self._blocks:
            loss, (slopes,), (misses,) = likelihood.evaluated((matrix @ coefficients + likelihood.offset)[None])
            self._loss, gradient = self._loss + loss, gradient + slopes @ matrix
            self._misses.append(misses)
        self._point, self._evaluated_at, self._gradient = point, point, gradient @ self._basis

    def _renew_hessian(self) -> None:
        products = np.zeros((len(self._basis),) * 2)
        for (matrix, likelihood), misses in zip(self._blocks, self._misses, strict=True):
            products += gram(matrix, likelihood.weights * np.maximum(misses * (1 - misses), 1e-12))
        self._hessian = np.ascontiguousarray(self._to_coordinates @ (self._to_coordinates @ products).T)
        blocks = (self._hessian[start:end, start:end] for start, end in pairwise(self._starts))
        self._bounds = np.array([block[0, 0] if len(block) == 1 else np.linalg.eigvalsh(block)[-1] for block in blocks])
        self._renewed_at = self._point

    def _size(self, step: Floats) -> float:
        return max(float(step @ self._hessian @ step), 0) ** 0.5

    def _descend(self, level: float, tolerance: float) -> None:
        prices, last_size = level * self._roots, np.inf
        if self._size(self._point - self._evaluated_at) < tolerance:  # the last pass over the rows still serves
            self._point = self._evaluated_at
        else:
            self._evaluate(self._point)
        for _ in range(_MOST_STEPS):
            if self._size(self._point - self._renewed_at) > _HESSIAN_REACH * np.sqrt(self._hessian[0, 0]):
                self._renew_hessian()
            target = self._model_minimum(prices, tolerance / 1000)
            size = self._size(target - self._point)
            if size > max(last_size / 4, tolerance) and self._renewed_at is not self._point:
                self._renew_hessian()
                target = self._model_minimum(prices, tolerance / 1000)
                size = self._size(target - self._point)
            if size < tolerance:
                self._point = target
                return
            self._move_toward(target, prices)
            last_size = size

    def _move_toward(self, target: Floats, prices: Floats) -> None:
        origin = self._point
        before = self._loss + kernels.penalty(origin, self._starts, prices)
        for _ in range(40):
            self._evaluate(target)
            if self._loss + kernels.penalty(target, self._starts, prices) <= before + 1e-12:
                return
            target = (origin + target) / 2

    def _model_minimum(self, prices: Floats, enough: float) -> Floats:
        """Sweeps find which groups are zero; Newton steps cross the narrow valleys between correlated ones."""
        state = self._starts, prices, self._point.copy(), self._gradient.copy()
        sweeps = 2 + len(self._point) // 20  # about the cost of a Newton step
        for _ in range(_MOST_STEPS):
            if kernels.sweep(self._hessian, self._bounds, *state, sweeps, enough):
                break
            active, system, side = kernels.newton_system(self._hessian, *state)
            _, solution, failed = lapack.dposv(system, side)
            if not failed:
                step = np.zeros(len(self._point))
                step[active] = solution
                kernels.advance(self._hessian, *state, step)
        return state[2]


def _extrapolated(earlier: tuple[float, Floats], later: tuple[float, Floats], level: float) -> Floats:
    if earlier[0] == later[0]:
        return later[1]
    ahead = min((later[0] - level) / (earlier[0] - later[0]), 1)
    return np.where(later[1] == 0, 0, later[1] + ahead * (later[1] - earlier[1]))


def _orthonormal_basis(products: Floats, starts: Integers) -> tuple[Floats, Integers]:
    """The map from orthonormal coordinates to coefficients, and each group's degrees of freedom."""
    means, blocks = products[0], []
    for start, end in pairwise(starts):
        own = slice(start, end)
        sizes = np.sqrt(np.diag(products)[own])
        scales = np.divide(1, sizes, out=np.zeros(end - start), where=sizes > 0)
        spreads, axes = np.linalg.eigh(
            (products[own, own] - np.outer(means[own], means[own])) * np.outer(scales, scales)
        )
        varies = spreads > 1e-10
        blocks.append(scales[:, None] * axes[:, varies] / np.sqrt(spreads[varies]))
    basis = block_diag(1.0, *blocks)
    basis[0, 1:] = -means[1:] @ basis[1:, 1:]
    return basis, np.array([block.shape[1] for block in blocks], dtype=int)


@dataclass(frozen=True, eq=False)
class GroupLassoFit:
    """`path` has a row of coefficients for each of `lambdas`; `coefficients` are those at `level`."""

    lambdas: Floats
    path: Floats
    level: float
    coefficients: Floats
    tuning: Tuning | None

    def kept(self, starts: Integers) -> list[bool]:
        return [bool(self.coefficients[start:end].any()) for start, end in pairwise(starts)]


def fit_group_lasso(
    problem: Problem,
    levels: Sequence[float] | None = None,
    rule: Rule = Rule(),  # noqa: B008
    *,
    splits: Sequence[Split] = (),
    jobs: int = 1,
) -> GroupLassoFit:
    """Fit at the one lambda in `levels`, or else let `splits` choose among them, by default along the whole path."""
    solver = Solver(problem)
    lambdas = solver.lambdas() if levels is None else np.unique(np.array(levels, dtype=float))[::-1]
    tuning = None
    if len(lambdas) == 1:
        grid = solver.lambdas()
        lambdas = np.append(grid[grid > lambdas[0]], lambdas)
    else:

        def held_out(training: Flags, testing: Flags) -> Iterator[Floats]:
            path = Solver(replace(problem, weights=problem.weights * training)).path(lambdas, _FOLD_TOLERANCE)
            scores = path @ problem.matrix[testing].T + problem.offset[testing]
            return (class_probabilities(each[:, None]) for each in scores)

        candidates = [{"lambda": float(level)} for level in lambdas]
        tuning = tune(candidates, held_out, problem.labels, problem.weights, splits, rule, jobs)
    chosen = len(lambdas) - 1 if tuning is None else tuning.chosen
    path = solver.path(lambdas[: chosen + 1])
    path[chosen] = solver.path(lambdas[[chosen]], FINAL_TOLERANCE)[0]
    if chosen + 1 < len(lambdas):
        path = np.vstack([path, solver.path(lambdas[chosen + 1 :])])
    return GroupLassoFit(lambdas, path, float(lambdas[chosen]), path[chosen], tuning)
