"""Kernels that send rows down a tree, or pass over its nodes."""

import numpy as np

from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import MISSING, Sample, Tree, Walk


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
def _arrive(tree: Tree, leaf: int, sample: Sample, row: int, weight: float, sums: Floats, predict: bool) -> None:
    if predict:
        for label in range(sums.shape[1]):
            sums[np.uint64(row), label] += weight * tree.table[leaf, label]
    else:
        sums[leaf, sample.labels[row]] += weight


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
    """Add the leaves' outputs to `sums` by row if `predict`, and else add the rows to `sums` by leaf and class.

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
                if not tree.branches[node]:
                    _arrive(tree, node, sample, row, weight, sums, predict)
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
def _halve(values: Floats, threshold: float, rows: Integers, spare: Integers) -> int:
    """Put first the rows up to the threshold, and count them. The count is -1 if any row has a gap."""
    kept, has_gaps = 0, False
    for place in range(len(rows)):
        row = rows[np.uint64(kept)] = spare[np.uint64(place - kept)] = rows[place]
        value = values[np.uint64(row)]
        kept += value <= threshold
        has_gaps |= np.isnan(value)
    above = rows[kept:]
    for place in range(len(above)):
        above[place] = spare[place]
    return -1 if has_gaps else kept


@bare_kernel
def _group(tree: Tree, node: int, values: Floats, rows: Integers, work: Walk) -> None:
    """Sort the rows by branch, those that take all first. The cursors are left at the end of each group."""
    cursor, slots, spare = work.cursor, work.branch, work.spare
    cursor[: tree.branches[node] + 1] = 0
    for place in range(len(rows)):
        row = spare[place] = rows[place]
        slot = slots[place] = branch_of(tree, node, values[np.uint64(row)]) + 1
        cursor[np.uint64(slot)] += 1
    start = 0
    for slot in range(tree.branches[node] + 1):
        cursor[slot], start = start, start + cursor[slot]
    for place in range(len(rows)):
        own = np.uint64(slots[place])
        rows[np.uint64(cursor[own])] = spare[place]
        cursor[own] += 1


@bare_kernel
def walk_together(tree: Tree, sample: Sample, weights: Floats, sums: Floats, predict: bool, work: Walk) -> None:
    """As `walk`, for `work.rows` with `weights` by row, but a node at a time: the processor has no turns to guess.

    A row goes on alone from where it is divided.
    """
    frames, top, cursor = work.frames, 1, work.cursor
    frames[0, 0], frames[0, 1], frames[0, 2] = 0, 0, len(work.rows)
    while top:
        top -= 1
        node, start = frames[top, 0], frames[top, 1]
        rows = work.rows[start : frames[top, 2]]
        if not tree.branches[node]:
            for row in rows:
                _arrive(tree, node, sample, row, weights[np.uint64(row)], sums, predict)
            continue
        values = sample.columns[tree.column[node]]
        below = _halve(values, tree.threshold[node], rows, work.spare) if tree.first_route[node] < 0 else -1
        if below >= 0:
            cursor[0], cursor[1], cursor[2] = 0, below, len(rows)
        else:
            _group(tree, node, values, rows, work)
        gaps = cursor[0]
        if gaps:
            for place in range(gaps):
                work.weights[place] = weights[rows[place]]
            walk(tree, node, sample, rows[:gaps], work.weights, sums, predict, work.waiting, work.waiting_weight)
        for branch in range(tree.branches[node]):
            frames[top, 0] = tree.first_child[node] + branch
            frames[top, 1], frames[top, 2] = start + cursor[branch], start + cursor[branch + 1]
            top += cursor[branch + 1] > cursor[branch]


@bare_kernel
def sum_upward(tree: Tree, counts: Floats) -> None:
    """Add each node's counts to its parent's, from the leaves."""
    for node in range(len(counts) - 1, -1, -1):
        for child in range(tree.first_child[node], tree.first_child[node] + tree.branches[node]):
            for label in range(counts.shape[1]):
                counts[node, label] += counts[child, label]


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
