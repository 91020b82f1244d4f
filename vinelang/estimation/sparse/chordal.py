"""Chordal graphs, and the recursive linear model that each stands for (Wermuth 1980)."""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Flags, Floats, Integers


class Equation(NamedTuple):
    """The regression of one variable on its parents. The noises of all equations are independent."""

    response: int
    parents: Integers
    coefficients: Floats
    noise: float


def perfect_order(adjacent: Flags) -> list[tuple[int, Integers]] | None:
    """Each variable with its earlier neighbours, which are all joined. None if the graph is not chordal.

    Maximum cardinality search finds such an order whenever there is one (Tarjan and Yannakakis 1984).
    """
    p = len(adjacent)
    rank, counts = np.full(p, -1), np.zeros(p, np.int64)
    order = []
    for step in range(p):
        variable = int(np.where(rank < 0, counts, -1).argmax())
        parents = np.flatnonzero(adjacent[variable] & (rank >= 0))
        if len(parents) and adjacent[parents[rank[parents].argmax()], parents].sum() < len(parents) - 1:
            return None
        order.append((variable, parents))
        rank[variable] = step
        counts += adjacent[variable]
    return order


def recursive_model(covariance: Floats, order: list[tuple[int, Integers]]) -> list[Equation]:
    equations = []
    for variable, parents in order:
        slopes = np.linalg.solve(covariance[np.ix_(parents, parents)], covariance[parents, variable])
        noise = np.sqrt(max(0.0, covariance[variable, variable] - slopes @ covariance[parents, variable]))
        equations.append(Equation(variable, parents, np.asarray(slopes, np.float64), float(noise)))
    return equations
