"""Covariance selection on a correlation matrix: at one rho, or down a path."""

from collections.abc import Iterable, Iterator

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE, is_definite
from vinelang.estimation.sparse.nesterov import accelerated_dual, smoothed_primal
from vinelang.estimation.sparse.problem import UNBOUNDED, Problem, Solution, inverse, without_noise
from vinelang.estimation.sparse.settings import Nesterov, Settings

PATH_POINTS = 30
_TINY_RHO = 1e-6


def allowed_pairs(p: int, zeros: Iterable[tuple[int, int]]) -> Flags:
    allowed = ~np.eye(p, dtype=bool)
    for first, second in zeros:
        allowed[first, second] = allowed[second, first] = False
    return allowed


def component_labels(adjacent: Flags) -> Integers:
    """The components of a symmetric graph, numbered from 0 in the order of their first members."""
    leaders, waiting = np.arange(len(adjacent)), np.asarray(adjacent.any(axis=1))
    while waiting[leader := waiting.argmax()]:
        reached = leaders == leader
        while reached.any():
            leaders[reached], waiting[reached] = leader, False
            reached = adjacent[reached].any(axis=0) & waiting
    return (leaders == np.arange(len(leaders))).cumsum()[leaders] - 1


def solve(
    correlation: Floats, rho: float, settings: Settings, nearby: Solution | None = None, allowed: Flags | None = None
) -> Solution:
    """Maximise log det X - tr(S X) - rho |X|_1 to within `settings.tolerance`, starting from any `nearby` answer.

    `allowed` marks the pairs that may be edges; by default, all but `settings.zeros`.
    """
    p = len(correlation)
    # A penalty on the diagonal only adds rho to it. Dividing by that restores a unit diagonal.
    scale = 1 + rho * settings.diagonal
    target = correlation / scale
    np.fill_diagonal(target, 1)
    bounds = np.where(allowed_pairs(p, settings.zeros) if allowed is None else allowed, rho / scale, UNBOUNDED)
    np.fill_diagonal(bounds, 0)
    # The answer's components are exactly those of the correlations above rho (Mazumder and Hastie 2012).
    labels = component_labels(np.abs(target) > bounds)
    sizes = np.bincount(labels)
    precision, dual = np.eye(p), np.eye(p)
    gap, iterations = 0.0, 0
    for label in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(labels == label)
        block = np.ix_(members, members) if len(members) < p else np.s_[:, :]
        problem = Problem(target[block], bounds[block])
        start = problem.drawn_in(np.eye(len(members)) if nearby is None else nearby.dual[block] / nearby.dual[0, 0])
        if rho < _TINY_RHO and not is_definite(start, SMALLEST_EIGENVALUE / 100 if rho else SMALLEST_EIGENVALUE):
            raise InputError(
                f"the correlation matrix is singular, so it has no network at rho={rho:g}",
                "give a larger rho, such as 0.01, or let `rho=ebic` choose one",
                about="rho",
            )
        tolerance = settings.tolerance * len(members) / sizes[sizes > 1].sum()
        found = _solve_block(problem, start, None if nearby is None else nearby.precision[block], tolerance, settings)
        precision[block], dual[block] = found.precision, found.dual
        gap, iterations = gap + found.gap, max(iterations, found.iterations)
    if rho == 0:
        precision = without_noise(precision)
    return Solution(precision / scale, dual * scale, gap, iterations)


def _solve_block(
    problem: Problem, start: Floats, guess: Floats | None, tolerance: float, settings: Settings
) -> Solution:
    if not problem.bounds.any():
        return problem.certified(inverse(problem.target), problem.target, 0)
    if len(start) == 2:
        return problem.from_dual(problem.feasible(np.eye(2)), 0)
    if isinstance(settings.solver, Nesterov):
        method = accelerated_dual if settings.solver.form == "dual" else smoothed_primal
        return method(problem, start, tolerance, settings.solver.iterations)
    from vinelang.estimation.sparse.coordinate import coordinate_descent

    return coordinate_descent(problem, start, guess, tolerance)


def rho_grid(correlation: Floats, rows: float, settings: Settings) -> Floats:
    """Evenly spaced in logarithms, down from the least rho that gives no edge."""
    p = len(correlation)
    largest = np.abs(correlation[allowed_pairs(p, settings.zeros)]).max(initial=1e-3)
    # With few rows, a small rho only fits noise, and slowly.
    depth = 0.05 if rows <= p else 0.01 if rows <= 30 * p else 0.001
    return largest * depth ** np.linspace(0, 1, PATH_POINTS)


def solve_path(correlation: Floats, rhos: Iterable[float], settings: Settings) -> Iterator[Solution]:
    """Each answer starts from the one before, so `rhos` should fall."""
    solution = None
    for rho in rhos:
        solution = solve(correlation, float(rho), settings, solution)
        yield solution
