"""Kernels that send rows down a tree, or pass over its nodes."""

import numpy as np

from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import MISSING, Sample, Tree


@bare_kernel
def branch_of(tree: Tree, node: int, value: float) -> int:
    if np.isnan(value):
        return MISSING
    if tree.first_route[node] < 0:
        return int(value > tree.threshold[node])
    return tree.routes[tree.first_route[node] + int(value)]


@bare_kernel
def fraction_down(tree: Tree, node: int, branch: int, value: float) -> float:
    """How much of a row with this value takes the branch."""
    taken = branch_of(tree, node, value)
    return tree.share[tree.first_child[node] + branch] if taken == MISSING else 1.0 * (taken == branch)


@bare_kernel
def walk(
    tree: Tree,
    root: int,
    sample: Sample,
    rows: Integers,
    weights: Floats,
    sums: Floats,
    predict: bool,
    waiting: Integers,
    waiting_weight: Floats,
) -> None:
    """Add the leaves' outputs to `sums` by row if `predict`, and else add the rows to `sums` by node and class.

    The last two are work space, with an entry per node.
    """
    for place in range(len(rows)):
        row = rows[place]
        waiting[0], waiting_weight[0] = root, weights[place]
        top = 1 if weights[place] > 0 else 0
        while top:
            top -= 1
            node, weight = waiting[top], waiting_weight[top]
            while True:
                if not predict:
                    sums[node, sample.labels[row]] += weight
                if not tree.branches[node]:
                    if predict:
                        for label in range(sums.shape[1]):
                            sums[row, label] += weight * tree.table[node, label]
                    break
                first = tree.first_child[node]
                branch = branch_of(tree, node, sample.columns[tree.column[node], row])
                if branch == MISSING:
                    for child in range(first, first + tree.branches[node]):
                        waiting[top], waiting_weight[top] = child, weight * tree.share[child]
                        top += tree.share[child] > 0
                    break
                node = first + branch


@bare_kernel
def list_nodes(tree: Tree, root: int, nodes: Integers) -> int:
    """List a subtree breadth first, and return its size."""
    nodes[0] = root
    done, size = 0, 1
    while done < size:
        node = nodes[done]
        for branch in range(tree.branches[node]):
            nodes[size + branch] = tree.first_child[node] + branch
        size += tree.branches[node]
        done += 1
    return size


@bare_kernel
def cheapest_subtree(tree: Tree, costs: Floats, others: Floats, splits: Flags) -> None:
    """Mark the splits of the smallest subtree whose leaves cost least. `costs` and `others` become its sums."""
    for node in range(len(costs) - 1, -1, -1):
        cost = other = 0.0
        for child in range(tree.first_child[node], tree.first_child[node] + tree.branches[node]):
            cost += costs[child]
            other += others[child]
        splits[node] = tree.branches[node] > 0 and cost < costs[node] * (1 - 1e-9)
        if splits[node]:
            costs[node], others[node] = cost, other


@bare_kernel
def shrink_to_parents(tree: Tree, sizes: Floats, prior: Floats, strength: float, rates: Floats) -> None:
    """Each node's class rates, as if it held `strength` more rows at its parent's rates."""
    for label in range(len(prior)):
        rates[0, label] = (tree.table[0, label] + strength * prior[label]) / (sizes[0] + strength)
    for node in range(len(sizes)):
        for child in range(tree.first_child[node], tree.first_child[node] + tree.branches[node]):
            for label in range(len(prior)):
                mass = tree.table[child, label] + strength * rates[node, label]
                rates[child, label] = mass / (sizes[child] + strength)
