"""The networks along a grid of rho, with the figures by which one is chosen."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array, vstack

from vinelang.estimation.arrays import Floats
from vinelang.estimation.sparse.problem import Solution, log_determinant, partial_correlations
from vinelang.estimation.sparse.settings import Criterion, Settings
from vinelang.estimation.sparse.solve import solve, solve_path

# A little of the penalty stays in a refit, so that it exists for any graph and any count of rows.
_REFIT_SHARE = 0.05
_PATIENCE = 3
# A difference in BIC that is commonly read as very strong evidence.
_DECISIVE = 10


@dataclass(frozen=True, eq=False)
class Path:
    """`figures` has a value per rho under each name. `partials` has a row per rho and a column per pair."""

    figures: dict[str, Floats]
    partials: csr_array


def pairs_of(matrix: Floats) -> Floats:
    """The entries above the diagonal, row by row."""
    return matrix[~np.tri(len(matrix), dtype=bool)]


def _figures(correlation: Floats, rows: float, solution: Solution, settings: Settings) -> dict[str, float]:
    p = len(correlation)
    gamma = settings.rho.gamma if isinstance(settings.rho, Criterion) else Criterion().gamma
    edges = (np.count_nonzero(solution.precision) - p) // 2
    deviance = rows * (np.vdot(correlation, solution.precision) - log_determinant(solution.precision))
    bic = deviance + edges * np.log(rows)
    criteria = {"aic": deviance + 2 * edges, "bic": bic, "ebic": bic + 4 * gamma * edges * np.log(p)}
    return {"edges": edges, "gap": solution.gap, "deviance": deviance, **criteria}


def trace_path(correlation: Floats, rows: float, rhos: Floats, settings: Settings, until: str | None = None) -> Path:
    """`until` names a criterion. The path then ends once its edges cost more than any better fit could make up."""
    figures, partials, p = [], [], len(correlation)
    least_deviance = rows * (p + log_determinant(correlation))
    for solution in solve_path(correlation, rhos, settings):
        figures.append(latest := _figures(correlation, rows, solution, settings))
        partials.append(csr_array(pairs_of(partial_correlations(solution.precision))[None]))
        if until is not None:
            best = min(figures, key=itemgetter(until))
            if best["edges"] >= p - 1 and least_deviance + latest[until] - latest["deviance"] > best[until]:
                break
    by_name = {name: np.array([each[name] for each in figures]) for name in figures[0] if name != "deviance"}
    return Path({"rho": rhos[: len(figures)], **by_name}, vstack(partials))


def best_place(path: Path, correlation: Floats, rows: float, settings: Settings, name: str) -> int:
    """Where on the path the criterion `name` is least, leaving out graphs that are plainly too sparse.

    The penalty shrinks every edge, but not the empty graph, which can thus win on strongly dependent data.
    So when the winner has too few edges to connect, the graphs after it are scored again with their shrinkage
    all but undone. If one wins by far, the choice is made from that one on.
    """
    scores, p = path.figures[name], len(correlation)
    least = int(scores.argmin())
    if path.figures["edges"][least] >= p - 1:
        return least
    refitted = []
    for at in range(least, len(scores)):
        graph = np.zeros((p, p), bool)
        graph[~np.tri(p, dtype=bool)] = path.partials[[at]].toarray()[0] != 0
        solution = solve(correlation, _REFIT_SHARE * path.figures["rho"][at], settings, allowed=graph | graph.T)
        refitted.append(_figures(correlation, rows, solution, settings)[name])
        if len(refitted) - np.argmin(refitted) > _PATIENCE and refitted[-1] > min(refitted):
            break
    if min(refitted) > refitted[0] - _DECISIVE:
        return least
    first = least + int(np.argmin(refitted))
    return first + int(scores[first:].argmin())
