"""The networks along a grid of rho, with the figures by which one is chosen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from vinelang.estimation.arrays import Floats
from vinelang.estimation.sparse.problem import Solution, log_determinant, partial_correlations
from vinelang.estimation.sparse.settings import Criterion, Settings
from vinelang.estimation.sparse.solve import solve_path


@dataclass(frozen=True, eq=False)
class Path:
    """`figures` has a value per rho under each name. `partials` has a row per rho and a column per pair."""

    figures: dict[str, Floats]
    partials: csr_array


def pairs_of(matrix: Floats) -> Floats:
    """The entries above the diagonal, row by row."""
    return matrix[~np.tri(len(matrix), dtype=bool)]


def _scored(
    correlation: Floats, rows: float, rhos: Floats, settings: Settings
) -> Iterator[tuple[Solution, dict[str, float]]]:
    p = len(correlation)
    gamma = settings.rho.gamma if isinstance(settings.rho, Criterion) else Criterion().gamma
    for rho, solution in zip(rhos, solve_path(correlation, rhos, settings), strict=True):
        edges = (np.count_nonzero(solution.precision) - p) // 2
        deviance = rows * (np.vdot(correlation, solution.precision) - log_determinant(solution.precision))
        bic = deviance + edges * np.log(rows)
        criteria = {"aic": deviance + 2 * edges, "bic": bic, "ebic": bic + 4 * gamma * edges * np.log(p)}
        yield solution, {"rho": rho, "edges": edges, "gap": solution.gap, **criteria}


def trace_path(correlation: Floats, rows: float, rhos: Floats, settings: Settings) -> Path:
    figures, partials = [], []
    for solution, scores in _scored(correlation, rows, rhos, settings):
        figures.append(scores)
        partials.append(csr_array(pairs_of(partial_correlations(solution.precision))[None]))
    return Path({name: np.array([each[name] for each in figures]) for name in figures[0]}, vstack(partials))


def best_on_path(
    correlation: Floats, rows: float, rhos: Floats, settings: Settings, name: str
) -> tuple[float, Solution]:
    """The rho with the least value of the criterion `name`, and its answer."""
    solution, scores = min(_scored(correlation, rows, rhos, settings), key=lambda scored: scored[1][name])
    return float(scores["rho"]), solution
