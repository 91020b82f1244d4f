"""C4.5's pessimistic pruning, with subtree raising (Quinlan, 1993). The kernel can stop and go on."""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import Sample, Tree
from vinelang.learning.trees.walking import fraction_down, list_nodes, walk

# The fields of a frame. A node's rows run from START to END, and those of the child in hand from START to MIDDLE.
NODE, START, MIDDLE, END, NEXT = range(5)
_ROWS_PER_CALL = 5_000_000
# The simpler tree is taken unless it is expected to make this many more errors.
_MARGIN = 0.1


class Pruning(NamedTuple):
    """`z` is the normal quantile of 1 - `confidence`."""

    confidence: float
    z: float
    # By place.
    rows: Integers
    weights: Floats
    moved_weights: Floats
    # By node.
    errors: Floats
    moved_table: Floats
    nodes: Integers
    waiting: Integers
    waiting_weight: Floats


@bare_kernel
def _upper_errors(size: float, errors: float, z: float) -> float:
    """Wilson's upper limit, with a correction for continuity."""
    if errors + 0.5 >= size:
        return size
    rate = (errors + 0.5) / size
    spread = np.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
    return size * (rate + z * z / (2 * size) + z * spread) / (1 + z * z / size)


@bare_kernel
def leaf_errors(counts: Floats, confidence: float, z: float) -> float:
    """The upper confidence limit on the errors of a leaf with these class weights."""
    size = most = 0.0
    for count in counts:
        size += count
        most = max(most, count)
    errors = size - most
    if size <= 0:
        return 0.0
    if errors >= 1:
        return _upper_errors(size, errors, z)
    # The limit is exact for no errors, and interpolated up to one.
    faultless = size * (1 - confidence ** (1 / size))
    return faultless + errors * (max(_upper_errors(size, 1.0, z), 1.0) - faultless)


@bare_kernel
def _errors_if_raised(sample: Sample, tree: Tree, frame: Integers, branch: int, work: Pruning) -> float:
    """The errors of a branch's subtree if it took all of its parent's rows."""
    node, start, end = frame[NODE], frame[START], frame[END]
    child, values = tree.first_child[node] + branch, sample.columns[tree.column[node]]
    for place in range(start, end):
        elsewhere = 1 - fraction_down(tree, node, branch, values[work.rows[place]])
        work.moved_weights[place] = work.weights[place] * elsewhere
    below = work.nodes[: list_nodes(tree, child, work.nodes)]
    for member in below:
        for label in range(tree.table.shape[1]):
            work.moved_table[member, label] = tree.table[member, label]
    rows, weights = work.rows[start:end], work.moved_weights[start:end]
    walk(tree, child, sample, rows, weights, work.moved_table, False, work.waiting, work.waiting_weight)
    errors = 0.0
    for member in below:
        if not tree.branches[member]:
            errors += leaf_errors(work.moved_table[member], work.confidence, work.z)
    return errors


@bare_kernel
def _settle(sample: Sample, tree: Tree, frame: Integers, work: Pruning) -> bool:
    """Keep a node whose children are pruned, make it a leaf, or raise its largest branch. Return whether raised."""
    node, first = frame[NODE], tree.first_child[frame[NODE]]
    as_leaf = leaf_errors(tree.table[node], work.confidence, work.z)
    as_tree, largest, largest_size = 0.0, first, 0.0
    for child in range(first, first + tree.branches[node]):
        as_tree += work.errors[child]
        size = 0.0
        for count in tree.table[child]:
            size += count
        if size > largest_size:
            largest, largest_size = child, size
    if tree.branches[node] and tree.branches[largest]:
        as_raised = _errors_if_raised(sample, tree, frame, largest - first, work)
    else:
        as_raised = as_leaf
    if not tree.branches[node] or as_leaf <= min(as_tree, as_raised) + _MARGIN:
        tree.branches[node], work.errors[node] = 0, as_leaf
        return False
    if as_raised > as_tree + _MARGIN:
        work.errors[node] = as_tree
        return False
    tree.column[node], tree.threshold[node] = tree.column[largest], tree.threshold[largest]
    tree.branches[node], tree.first_child[node] = tree.branches[largest], tree.first_child[largest]
    tree.first_route[node], tree.gain[node] = tree.first_route[largest], tree.gain[largest]
    return True


@bare_kernel
def prune(sample: Sample, tree: Tree, frames: Integers, depth: int, work: Pruning) -> int:
    """Work through the `depth` open frames for a while, and return how many are then open."""
    rows, weights, visited = work.rows, work.weights, 0
    while depth and visited < _ROWS_PER_CALL:
        frame = frames[depth - 1]
        node, start, branch = frame[NODE], frame[START], frame[NEXT]
        values = sample.columns[tree.column[node]]
        visited += frame[END] - start + 1
        # Make whole again the rows that the last child took a fraction of.
        for place in range(start, frame[MIDDLE]):
            weights[place] /= fraction_down(tree, node, branch - 1, values[rows[place]])
        frame[MIDDLE] = start
        if branch == tree.branches[node]:
            frame[NEXT] = 0
            if not _settle(sample, tree, frame, work):
                depth -= 1
            continue
        child, middle = tree.first_child[node] + branch, start
        tree.table[child] = 0.0
        for place in range(start, frame[END]):
            row = rows[place]
            weight = weights[place] * fraction_down(tree, node, branch, values[row])
            if weight > 0:
                rows[place], weights[place] = rows[middle], weights[middle]
                rows[middle], weights[middle] = row, weight
                tree.table[child, sample.labels[row]] += weight
                middle += 1
        frame[MIDDLE], frame[NEXT] = middle, branch + 1
        opened = frames[depth]
        opened[NODE], opened[START], opened[MIDDLE], opened[END], opened[NEXT] = child, start, start, middle, 0
        depth += 1
    return depth
