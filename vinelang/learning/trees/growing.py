"""The kernel that grows a tree, depth first. All its state is in arrays, so it can stop and go on.

A frame is an open node. Its rows are a segment of the stack, from which each child's are copied to the top in turn.
The largest child comes last and overwrites its parent, which keeps the stack short however deep the tree.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import MISSING, ROW_MASK, Growth, Sample, Scratch, Segments, Tree
from vinelang.learning.trees.splits import NO_SPLIT, ROUNDING, categorical_split, numeric_split
from vinelang.learning.trees.walking import branch_of, fraction_down

# The fields of a frame. `NEXT` counts the children begun, and is -1 until the node is split.
NODE, START, END, DEPTH, NEXT, LARGEST = range(6)
# The fields of the state.
FRAMES, NODES, ROUTES, RANDOM = range(4)
# Why the kernel returned.
DONE, PAUSED, TREE_FULL, STACK_FULL = range(4)
CELLS_PER_CALL = 30_000_000
# C4.5 lets a split's gain fall a thousandth of a bit short of the average.
_SHORTFALL = 1e-3 * np.log(2.0)


@bare_kernel
def _splittable_weight(counts: Floats, depth: int, growth: Growth) -> float:
    """The node's weight, or 0 if it must stay a leaf."""
    total = most = 0.0
    for count in counts:
        total += count
        most = max(most, count)
    large = total >= 2 * growth.min_leaf * (1 - ROUNDING)
    return total if large and most < total * (1 - ROUNDING) and depth < growth.depth else 0.0


@bare_kernel
def _best_ratio(sample: Sample, total: float, root_weight: float, scratch: Scratch) -> int:
    """The best gain ratio among the splits of at least average gain. Columns of very many levels set no standard."""
    gains = usable = plain_gains = plain = 0.0
    for column in range(len(sample.levels)):
        if scratch.gain[column] >= 0:
            gains += scratch.gain[column]
            usable += 1
            if sample.levels[column] < 0.3 * root_weight:
                plain_gains += scratch.gain[column]
                plain += 1
    average = plain_gains / plain if plain else gains / max(usable, 1.0)
    best, bar = -1, 0.0
    for column in range(len(sample.levels)):
        gain = scratch.gain[column]
        if gain > max(average - _SHORTFALL * total, ROUNDING * total) and gain > bar * scratch.split_entropy[column]:
            best, bar = column, gain / scratch.split_entropy[column] * (1 + 1e-8)
    return best


@bare_kernel
def _best_column(
    sample: Sample, growth: Growth, tree: Tree, stack: Segments, frame: Integers, state: Integers, scratch: Scratch
) -> int:
    """The column to split on, or -1."""
    start, end, counts = frame[START], frame[END], tree.table[frame[NODE]]
    total = _splittable_weight(counts, frame[DEPTH], growth)
    if not total:
        return -1
    rows, weights, drawn = stack.rows[start:end], stack.weights[start:end], scratch.drawn
    for place in range(len(rows)):
        scratch.weight[rows[place]] = weights[place]
    best, bar = -1, ROUNDING * total
    for tried in range(len(drawn)):
        if growth.features < len(drawn):
            if tried >= growth.features and best >= 0:
                break
            # Lehmer's generator, whose state fits in the array.
            state[RANDOM] = state[RANDOM] * 48271 % 2147483647
            other = tried + state[RANDOM] % (len(drawn) - tried)
            drawn[tried], drawn[other] = drawn[other], drawn[tried]
        column = drawn[tried]
        scratch.gain[column] = NO_SPLIT
        if sample.levels[column]:
            categorical_split(sample, column, rows, weights, total, growth, scratch)
        else:
            entries = stack.entries[scratch.sorted_as[column]][start:end]
            numeric_split(sample, column, entries, counts, total, growth, scratch)
        if scratch.gain[column] > bar:
            best, bar = column, scratch.gain[column] + ROUNDING * total
    if not growth.gain_ratio:
        return best
    root_weight = 0.0
    for count in tree.table[0]:
        root_weight += count
    return _best_ratio(sample, total, root_weight, scratch)


@bare_kernel
def _split(
    sample: Sample, column: int, tree: Tree, stack: Segments, frame: Integers, state: Integers, scratch: Scratch
) -> None:
    """Record the split that `scratch` holds for `column`, and make the children."""
    node, first, branches = frame[NODE], state[NODES], 2
    tree.column[node], tree.gain[node], tree.first_child[node] = column, scratch.gain[column], first
    tree.threshold[node], tree.first_route[node] = scratch.threshold[column], -1
    if sample.levels[column]:
        tree.first_route[node] = state[ROUTES]
        for level in range(sample.levels[column]):
            tree.routes[state[ROUTES] + level] = scratch.routes[column, level]
            branches = max(branches, scratch.routes[column, level] + 1)
        state[ROUTES] += sample.levels[column]
    tree.branches[node] = branches
    state[NODES] += branches

    unknown, known = scratch.level_table[0], 0.0
    unknown[:] = 0.0
    for place in range(frame[START], frame[END]):
        row, weight = stack.rows[place], stack.weights[place]
        branch = branch_of(tree, node, sample.columns[column, row])
        if branch == MISSING:
            unknown[sample.labels[row]] += weight
        else:
            tree.table[first + branch, sample.labels[row]] += weight
            tree.share[first + branch] += weight
            known += weight
    frame[NEXT] = frame[LARGEST] = 0
    for branch in range(branches):
        tree.share[first + branch] = min(1.0, tree.share[first + branch] / known)
        if tree.share[first + branch] > tree.share[first + frame[LARGEST]]:
            frame[LARGEST] = branch
        for label in range(len(unknown)):
            tree.table[first + branch, label] += tree.share[first + branch] * unknown[label]


@bare_kernel
def keep_inside(source: Integers, target: Integers, scratch: Scratch) -> None:
    """Copy the entries whose rows are inside. The target may be the source, and needs one place to spare if not."""
    inside, kept = scratch.inside, 0
    for place in range(len(source)):
        entry = source[place]
        target[np.uint64(kept)] = entry
        kept += inside[np.uint64(entry & ROW_MASK)]


@bare_kernel
def _copy_branch(
    sample: Sample, tree: Tree, stack: Segments, frame: Integers, branch: int, target: int, scratch: Scratch
) -> int:
    """Copy the rows that take `branch` to `target` on the stack, and return where they end."""
    node, start, end = frame[NODE], frame[START], frame[END]
    values, kept = sample.columns[tree.column[node]], target
    for place in range(start, end):
        row = stack.rows[place]
        weight = stack.weights[place] * fraction_down(tree, node, branch, values[row])
        stack.rows[kept], stack.weights[kept] = row, weight
        scratch.inside[row] = weight > 0
        kept += weight > 0
    for column in range(len(stack.entries)):
        entries = stack.entries[column]
        keep_inside(entries[start:end], entries[target:], scratch)
    return kept


@bare_kernel
def grow(
    sample: Sample, growth: Growth, tree: Tree, stack: Segments, frames: Integers, state: Integers, scratch: Scratch
) -> int:
    widest, cells = len(scratch.level_table), 0
    while state[FRAMES]:
        frame = frames[state[FRAMES] - 1]
        node, start, end = frame[NODE], frame[START], frame[END]
        if cells > CELLS_PER_CALL:
            return PAUSED
        cells += (end - start + widest) * len(sample.levels)
        if frame[NEXT] < 0:
            if state[NODES] + widest > len(tree.column) or state[ROUTES] + widest > len(tree.routes):
                return TREE_FULL
            column = _best_column(sample, growth, tree, stack, frame, state, scratch)
            if column < 0:
                state[FRAMES] -= 1
            else:
                _split(sample, column, tree, stack, frame, state, scratch)
            continue

        last = frame[NEXT] == tree.branches[node] - 1
        if not last and (2 * end - start >= len(stack.rows) or state[FRAMES] == len(frames)):
            return STACK_FULL
        branch = frame[LARGEST] if last else frame[NEXT] + (frame[NEXT] >= frame[LARGEST])
        child, depth = tree.first_child[node] + branch, frame[DEPTH] + 1
        frame[NEXT] += 1
        state[FRAMES] -= last
        if _splittable_weight(tree.table[child], depth, growth):
            target = start if last else end
            child_end = _copy_branch(sample, tree, stack, frame, branch, target, scratch)
            opened = frames[state[FRAMES]]
            opened[NODE], opened[START], opened[END], opened[DEPTH], opened[NEXT] = child, target, child_end, depth, -1
            state[FRAMES] += 1
    return DONE
