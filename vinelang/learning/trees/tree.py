"""Operations on a whole tree, and its stored form. A compact tree lists its nodes breadth first, with none to spare."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.classifiers import Arrays
from vinelang.learning.probability import row_sums
from vinelang.learning.stored import cut_up, require, stored_floats, stored_integers
from vinelang.learning.trees.layout import MISSING, Sample, Tree, Walk
from vinelang.learning.trees.walking import cheapest_subtree, list_nodes, shrink_to_parents, sum_upward, walk_together

_STORED = ("column", "threshold", "branches", "share", "gain", "table", "routes")
_ROWS_PER_CALL = 65_536


def blank_tree(nodes: int, classes: int) -> Tree:
    column, branches, first_child, first_route = np.zeros((4, nodes), np.int64)
    threshold, share, gain = np.zeros((3, nodes))
    table, routes = np.zeros((nodes, classes)), np.zeros(nodes, np.int32)
    return Tree(column, threshold, branches, first_child, first_route, share, gain, table, routes)


def compacted(tree: Tree, levels: Integers) -> Tree:
    nodes = np.empty(len(tree.column), np.int64)
    nodes = nodes[: list_nodes(tree, 0, nodes)]
    branches = tree.branches[nodes]
    column, threshold, gain = (np.where(branches, part[nodes], 0) for part in (tree.column, tree.threshold, tree.gain))
    first_child, first_route, widths = _links(column, branches, levels)
    routes = tree.routes[np.repeat(tree.first_route[nodes] - first_route, widths) + np.arange(widths.sum())]
    return Tree(
        column,
        threshold,
        branches,
        first_child,
        first_route,
        tree.share[nodes],
        gain,
        tree.table.take(nodes, axis=0),
        routes,
    )


def pruned(tree: Tree, levels: Integers, costs: Floats) -> Tree:
    """The smallest subtree whose leaves cost least."""
    splits = np.empty(len(costs), np.bool_)
    cheapest_subtree(tree, costs.copy(), np.zeros(len(costs)), splits)
    return compacted(tree._replace(branches=tree.branches * splits), levels)


def class_rates(tree: Tree, prior: Floats, strength: float) -> Floats:
    rates = np.empty_like(tree.table)
    shrink_to_parents(tree, row_sums(tree.table), prior, strength, rates)
    return rates


def misclassified(counts: Floats, votes: Floats) -> Floats:
    """By node, the weight in `counts` outside the class with most `votes`."""
    return row_sums(counts) - counts[np.arange(len(counts)), votes.argmax(axis=1)]


def squared_errors(counts: Floats, rates: Floats) -> Floats:
    """By node, the Brier score of predicting `rates` for rows with these class weights."""
    return row_sums(counts * (1 - 2 * rates + row_sums(rates**2)[:, None]))


def counts_by_node(tree: Tree, sample: Sample, weights: Floats) -> Floats:
    """The class weights that other rows would put in the tree's table."""
    counts = np.zeros_like(tree.table)
    _walk([tree], sample, weights, counts, predict=False)
    sum_upward(tree, counts)
    return counts


def summed_outputs(trees: Sequence[Tree], columns: Floats, weights: Floats | None = None) -> Floats:
    """Each row's leaf outputs, times its weight."""
    sums, unused = np.zeros((columns.shape[1], trees[0].table.shape[1])), np.empty(0, np.int64)
    weights = np.ones(len(sums)) if weights is None else weights
    _walk(trees, Sample(columns, unused, unused), weights, sums, predict=True)
    return sums


def column_gains(tree: Tree, columns: int) -> Floats:
    return np.bincount(tree.column, tree.gain, columns)[:columns].astype(np.float64)


def tree_arrays(trees: Sequence[Tree]) -> dict[str, NDArray[Any]]:
    joined = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in _STORED}
    joined["nodes"] = np.array([len(tree.column) for tree in trees])
    return joined | {name: joined[name].astype(np.int32) for name in ("column", "branches")}


def stored_trees(arrays: Arrays, levels: Integers, classes: int, low: float, high: float) -> list[Tree]:
    """The links between nodes are worked out afresh. `low` and `high` bound the tables."""
    sizes = stored_integers(arrays, "nodes", (None,), 1)
    require(len(sizes) > 0, "nodes")
    nodes = int(sizes.sum())
    parts = (
        stored_integers(arrays, "column", (nodes,), 0, max(len(levels) - 1, 0)),
        stored_floats(arrays, "threshold", (nodes,)),
        stored_integers(arrays, "branches", (nodes,), 0, nodes if len(levels) else 0),
        stored_floats(arrays, "share", (nodes,), 0.0, 1.0),
        stored_floats(arrays, "gain", (nodes,), 0.0),
        stored_floats(arrays, "table", (nodes, classes), low, high),
    )
    unread = stored_integers(arrays, "routes", (None,), MISSING).astype(np.int32)
    trees = []
    for column, threshold, branches, share, gain, table in zip(*(cut_up(part, sizes) for part in parts), strict=True):
        first_child, first_route, widths = _links(column, branches, levels)
        require(branches.sum() == len(column) - 1 and (first_child > np.arange(len(column))).all(), "branches")
        require(np.isin(branches[widths == 0], (0, 2)).all(), "branches")
        shares = np.bincount(np.repeat(np.arange(len(column)), branches), share[1:], len(column))
        require(np.allclose(shares, branches > 0), "share")
        routes, unread = unread[: widths.sum()], unread[widths.sum() :]
        require(len(routes) == widths.sum() and (routes < np.repeat(branches, widths)).all(), "routes")
        trees.append(Tree(column, threshold, branches, first_child, first_route, share, gain, table, routes))
    require(not len(unread), "routes")
    return trees


def _links(column: Integers, branches: Integers, levels: Integers) -> tuple[Integers, Integers, Integers]:
    """A compact tree's first children, first routes, and numbers of routes."""
    widths = np.zeros(len(column), np.int64)
    widths[branches > 0] = levels[column[branches > 0]]
    return 1 + np.cumsum(branches) - branches, np.where(widths, np.cumsum(widths) - widths, -1), widths


def _walk(trees: Sequence[Tree], sample: Sample, weights: Floats, sums: Floats, predict: bool) -> None:
    rows, nodes = np.flatnonzero(weights > 0), max(len(tree.column) for tree in trees) + 1
    size = min(len(rows), _ROWS_PER_CALL)
    (spare, branch), (cursor, waiting) = np.empty((2, size), np.int64), np.empty((2, nodes), np.int64)
    work = Walk(rows, spare, branch, np.empty(size), np.empty((nodes, 3), np.int64), cursor, waiting, np.empty(nodes))
    for start in range(0, len(rows), _ROWS_PER_CALL):
        for tree in trees:
            work = work._replace(rows=rows[start : start + _ROWS_PER_CALL].copy())
            walk_together(tree, sample, weights, sums, predict, work)
