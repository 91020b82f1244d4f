"""Regular-vine matrices (Zhu 2014, section 3.3).

Below the diagonal, the entry in row r of column c is an edge of tree p - r. It joins the variable
there to the one on the column's diagonal, given those further down. Entries above the diagonal are -1.
"""

from collections.abc import Sequence

import numpy as np

from vinelang.errors import InputError, listing
from vinelang.estimation.arrays import Integers
from vinelang.estimation.settings import CVine, DVine, RVine


def vine_matrix(structure: DVine | CVine | RVine, names: Sequence[str]) -> Integers:
    p = len(names)
    if isinstance(structure, RVine):
        return _checked_matrix(structure.matrix, names)
    order = np.arange(p) if structure.order is None else np.array(structure.order, dtype=np.int64)
    _require_each_once(order.tolist(), range(p), names, "the vine's order")
    row, column = np.indices((p, p))
    positions = p - 1 - row if isinstance(structure, CVine) else np.where(row == column, column, column + p - row)
    return np.where(row >= column, order[positions % p], -1)


def tree_edges(matrix: Integers, tree: int) -> Integers:
    """A row for each edge of the tree: the conditioned pair, then the variables that it is given."""
    row = len(matrix) - tree
    edges = np.empty((row, tree + 1), np.int64)
    edges[:, 0] = matrix.diagonal()[:row]
    edges[:, 1:] = matrix[row:, :row].T
    return edges


def _require_each_once(found: Sequence[int], wanted: Sequence[int], names: Sequence[str], place: str) -> None:
    if sorted(found) == sorted(wanted):
        return
    if missing := [names[variable] for variable in wanted if variable not in found]:
        fault = f"lacks {listing(missing)}"
    else:
        fault = f"has {len(found)} entries for {len(wanted)} columns"
    expected = listing([names[variable] for variable in wanted])
    raise InputError(f"{place} {fault}", f"it must hold each of {expected} once")


def _checked_matrix(rows: Sequence[Sequence[int]], names: Sequence[str]) -> Integers:
    p = len(names)
    if [len(row) for row in rows] != list(range(1, p + 1)):
        raise InputError(
            f"the vine matrix is not a lower triangle for {p} columns",
            f"give {p} rows: one entry in the first, two in the second, and so on",
        )
    diagonal = [row[-1] for row in rows]
    _require_each_once(diagonal, range(p), names, "the diagonal of the vine matrix")
    joined = {frozenset([variable]) for variable in diagonal}
    matrix = np.full((p, p), -1, np.int64)
    for column in reversed(range(p)):
        below = [row[column] for row in rows[column + 1 :]]
        place = f"column {column + 1} of the vine matrix"
        _require_each_once(below, diagonal[column + 1 :], names, f"below the diagonal, {place}")
        for start in reversed(range(len(below))):
            if frozenset(below[start:]) not in joined:
                raise InputError(
                    f"the matrix is not a regular vine: {place} needs an edge on "
                    f"{listing([names[variable] for variable in below[start:]])} that no later column has",
                    "reorder that column below the diagonal, or use `selected`",
                )
            joined.add(frozenset([diagonal[column], *below[start:]]))
        matrix[column:, column] = [diagonal[column], *below]
    return matrix
