"""A partial-correlation vine, fitted tree by tree on a given structure or a selected one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vinelang.estimation import spanning
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.batches import Regressor
from vinelang.estimation.beam import best_joins, join_of
from vinelang.estimation.partials import edge_partials
from vinelang.estimation.settings import Beam, Exact, Greedy, Search
from vinelang.estimation.structures import tree_edges


class PartialVine(NamedTuple):
    """`partials[r, c]` belongs to the edge at `matrix[r, c]`. It is 0 beyond the first `trees` trees."""

    matrix: Integers
    partials: Floats
    trees: int


def fit_trees(variables: Floats, matrix: Integers, trees: int, regressor: Regressor) -> PartialVine:
    p = len(variables)
    partials = np.zeros((p, p))
    for tree in range(1, trees + 1):
        partials[p - tree, : p - tree] = edge_partials(variables, tree_edges(matrix, tree), regressor)
    return PartialVine(matrix, partials, trees)


def select_trees(variables: Floats, trees: int, regressor: Regressor, search: Search) -> PartialVine:
    """Seek the vine whose first `trees` trees give the smallest determinant (Zhu 2014, section 3.4)."""
    p = len(variables)

    def fit(edges: Integers) -> Floats:
        return edge_partials(variables, edges, regressor)

    if isinstance(search, Greedy):
        return _grow(p, trees, fit)
    found = best_joins(p, trees, search.width if isinstance(search, Beam) else None, fit)
    vine = _grow(p, trees, lambda edges: np.array([found.get(join_of(e), np.nan) for e in edges.tolist()]))
    if isinstance(search, Exact):
        return vine
    # A beam can lose sight of the greedy vine, and must not end up behind it.
    return min(_grow(p, trees, fit), vine, key=lambda rival: round(np.log1p(-(rival.partials**2)).sum(), 8))


def _grow(p: int, trees: int, fit: Callable[[Integers], Floats]) -> PartialVine:
    """Maximum spanning trees, in which NaN ranks last. Those past `trees` only complete the matrix."""
    levels = np.zeros((p, p, 4), np.int64)
    levels[0, :, spanning.FIRST] = levels[0, :, spanning.SECOND] = np.arange(p)
    values = np.zeros((p, p))
    for tree in range(1, p):
        pairs = spanning.joinable_pairs(levels, tree)
        fitted = fit(spanning.pair_variables(levels, tree, pairs)) if tree <= trees else np.zeros(len(pairs))
        # Slopes of opposite sign leave many partials at exactly 0. Stronger parents break those ties.
        parents = np.abs(values[tree - 1])[pairs[:, spanning.LEFT :]].sum(axis=1)
        chosen = spanning.spanning_tree(pairs, np.lexsort((-parents, -np.abs(fitted))), p - tree + 1)
        levels[tree, : p - tree], values[tree, : p - tree] = pairs[chosen], fitted[chosen]
    vine = PartialVine(np.full((p, p), -1, np.int64), np.zeros((p, p)), trees)
    spanning.write_matrix(levels, values, vine.matrix, vine.partials)
    return vine
