"""Kernels that grow a regular vine tree by tree.

`levels[t, e]` is edge e of tree t: its conditioned variables FIRST and SECOND, and the edges LEFT and
RIGHT of tree t - 1 that it joins. FIRST comes from LEFT alone, and SECOND from RIGHT alone.
Level 0 holds the variables, as edges that all share one parent, so that any two may be joined.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import kernel

FIRST, SECOND, LEFT, RIGHT = range(4)


@kernel
def joinable_pairs(levels: Integers, tree: int) -> Integers:
    """Every edge that the proximity condition allows in the tree, in the form of a row of `levels`."""
    nodes, size = levels[tree - 1], len(levels) - tree + 1
    pairs = np.empty((size * (size - 1) // 2, 4), np.int64)
    count = 0
    for left in range(size):
        for right in range(left + 1, size):
            for own in range(2):
                shared = nodes[left, LEFT + own]
                if shared == nodes[right, LEFT] or shared == nodes[right, RIGHT]:
                    pairs[count, FIRST] = nodes[left, SECOND - own]
                    pairs[count, SECOND] = nodes[right, SECOND if shared == nodes[right, LEFT] else FIRST]
                    pairs[count, LEFT], pairs[count, RIGHT] = left, right
                    count += 1
                    break
    return pairs[:count]


@kernel
def pair_variables(levels: Integers, tree: int, pairs: Integers) -> Integers:
    """For each pair, its conditioned variables and then those that it is given."""
    edges = np.empty((len(pairs), tree + 1), np.int64)
    for pair in range(len(pairs)):
        edges[pair, 0], edges[pair, 1] = pairs[pair, FIRST], pairs[pair, SECOND]
        parent = pairs[pair, LEFT]
        for depth in range(1, tree):
            edges[pair, depth + 1], parent = _descend(levels[tree - depth, parent], edges[pair, 0])
    return edges


@kernel
def _descend(edge: Integers, variable: int) -> tuple[int, int]:
    """The variable's partner on the edge, and the parent edge that the variable comes from."""
    return (edge[SECOND], edge[LEFT]) if edge[FIRST] == variable else (edge[FIRST], edge[RIGHT])


@kernel
def spanning_tree(pairs: Integers, preference: Integers, nodes: int) -> Integers:
    """Kruskal's algorithm: the pairs, taken in order of preference, that close no cycle."""
    leader = np.empty(nodes, np.int64)
    for node in range(nodes):
        leader[node] = node
    chosen = np.empty(nodes - 1, np.int64)
    count = 0
    for pair in preference:
        a, b = leader[pairs[pair, LEFT]], leader[pairs[pair, RIGHT]]
        if a != b:
            for node in range(nodes):
                leader[node] = a if leader[node] == b else leader[node]
            chosen[count] = pair
            count += 1
            if count == nodes - 1:
                break
    return chosen[:count]


@kernel
def write_matrix(levels: Integers, values: Floats, matrix: Integers, partials: Floats) -> None:
    """Peel one variable off the vine for each column, carrying `values[t, e]` over to `partials`."""
    p = len(levels)
    written = np.zeros((p, p), np.int64)
    for column in range(p):
        top, edge = p - 1 - column, 0
        while written[top, edge]:
            edge += 1
        variable = matrix[column, column] = levels[top, edge, FIRST]
        for row in range(column + 1, p):
            written[p - row, edge] = 1
            partials[row, column] = values[p - row, edge]
            matrix[row, column], edge = _descend(levels[p - row, edge], variable)
        written[0, edge] = 1
