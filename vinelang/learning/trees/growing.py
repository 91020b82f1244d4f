"""The kernel that grows a tree, depth first. All its state is in arrays, so it can stop and go on.

A frame is an open node, whose rows are a segment of the stack. A split sorts them by branch, with those that lack the
column lowest. Each child in turn takes its own from the top, and a copy of the lowest. The largest child comes last
and overwrites its parent, which keeps the stack short however deep the tree.
"""

from typing import Any

import numpy as np

from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import (
    MISSING,
    MISSING_KEY,
    ROW_BITS,
    ROW_MASK,
    Growth,
    Sample,
    Scratch,
    Segments,
    Tree,
)
from vinelang.learning.trees.splits import NO_SPLIT, ROUNDING, categorical_split, numeric_split
from vinelang.learning.trees.walking import branch_of

# The fields of a frame. `NEXT` counts the children begun, and is -1 until the node is split.
# `GAPS` counts the rows that lack the split's column.
NODE, START, END, DEPTH, NEXT, LARGEST, GAPS = range(7)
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
def _route_levels(tree: Tree, node: int, routes: Any, values: Floats, rows: Integers, scratch: Scratch) -> None:
    for level in range(len(routes)):
        tree.routes[tree.first_route[node] + level] = routes[level]
        tree.branches[node] = max(tree.branches[node], routes[level] + 1)
    for row in rows:
        scratch.branch[np.uint64(row)] = branch_of(tree, node, values[np.uint64(row)])


@bare_kernel
def _value_of(entry: int, values: Floats) -> Any:
    """Without values, the key is the bits of a single-precision number's size, with that number's sign."""
    if len(values):
        return values[entry & ROW_MASK]
    size = np.float64(np.int32(abs(entry >> ROW_BITS)).view(np.float32))
    return -size if entry < 0 else size


@bare_kernel
def _cut_numbers(values: Floats, entries: Integers, last_below: int, scratch: Scratch) -> float:
    """The threshold. The rows' branches come from the entries, which unlike the values are in the cache."""
    for place in range(len(entries)):
        is_gap = entries[place] >> ROW_BITS == MISSING_KEY
        scratch.branch[np.uint64(entries[place] & ROW_MASK)] = MISSING if is_gap else int(place > last_below)
    low, high = _value_of(entries[last_below], values), _value_of(entries[last_below + 1], values)
    middle = (low + high) / 2
    return middle if middle < high else low


@bare_kernel
def _split(
    sample: Sample, column: int, tree: Tree, stack: Segments, frame: Integers, state: Integers, scratch: Scratch
) -> None:
    """Record the split that `scratch` holds for `column`, and make the children.

    Until a child is split in turn, its `first_child` counts its own rows.
    """
    node, start, end, first = frame[NODE], frame[START], frame[END], state[NODES]
    rows, weights, values = stack.rows[start:end], stack.weights[start:end], sample.columns[column]
    tree.column[node], tree.gain[node], tree.first_child[node] = column, scratch.gain[column], first
    tree.branches[node], tree.first_route[node] = 2, state[ROUTES] if sample.levels[column] else -1
    if sample.levels[column]:
        _route_levels(tree, node, scratch.routes[column][: sample.levels[column]], values, rows, scratch)
    else:
        entries = stack.entries[scratch.sorted_as[column]][start:end]
        tree.threshold[node] = _cut_numbers(values, entries, scratch.last_below[column], scratch)
    branches = tree.branches[node]
    state[ROUTES] += sample.levels[column]
    state[NODES] += branches

    unknown, known = scratch.level_table[0], 0.0
    unknown[:] = 0.0
    frame[NEXT] = frame[LARGEST] = frame[GAPS] = 0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        branch = scratch.branch[row]
        if branch == MISSING:
            unknown[sample.labels[row]] += weights[place]
            frame[GAPS] += 1
        else:
            tree.table[np.uint64(first + branch), np.uint64(sample.labels[row])] += weights[place]
            tree.first_child[np.uint64(first + branch)] += 1
    for child in range(first, first + branches):
        for label in range(len(unknown)):
            tree.share[child] += tree.table[child, label]
        known += tree.share[child]
    for branch in range(branches):
        tree.share[first + branch] = min(1.0, tree.share[first + branch] / known)
        if tree.share[first + branch] > tree.share[first + frame[LARGEST]]:
            frame[LARGEST] = branch
        for label in range(len(unknown)):
            tree.table[first + branch, label] += tree.share[first + branch] * unknown[label]


@bare_kernel
def keep_inside(source: Integers, target: Integers, inside: Flags) -> None:
    """Copy the entries whose rows are inside. The target needs one place to spare."""
    kept = 0
    for place in range(len(source)):
        entry = source[place]
        target[np.uint64(kept)] = entry
        kept += inside[np.uint64(entry & ROW_MASK)]


@bare_kernel
def _branch_in_turn(frame: Integers, turn: int, branches: int) -> int:
    return frame[LARGEST] if turn == branches - 1 else turn + (turn >= frame[LARGEST])


@bare_kernel
def _sort_by_branch(tree: Tree, stack: Segments, frame: Integers, scratch: Scratch) -> None:
    """The order within each branch stays."""
    start, end, first, branches = frame[START], frame[END], tree.first_child[frame[NODE]], tree.branches[frame[NODE]]
    branch_by_row, spare, cursor, largest = scratch.branch, scratch.sorted_label, scratch.cursor, frame[LARGEST]
    scratch.offset[0], offset = 0, frame[GAPS]
    for turn in range(branches - 1, -1, -1):
        branch = _branch_in_turn(frame, turn, branches)
        scratch.offset[branch + 1] = offset
        offset += tree.first_child[first + branch]
    for column in range(-1, len(stack.entries)):
        entries = stack.rows[start:end] if column < 0 else stack.entries[column][start:end]
        kept = 0
        if branches == 2 and not frame[GAPS]:  # two cursors fit in registers
            for place in range(len(entries)):
                entry = entries[np.uint64(kept)] = spare[np.uint64(place - kept)] = entries[place]
                kept += branch_by_row[np.uint64(entry & ROW_MASK)] == largest
        else:
            for slot in range(branches + 1):
                cursor[slot] = scratch.offset[slot]
            for entry in entries:
                own = np.uint64(branch_by_row[np.uint64(entry & ROW_MASK)] + 1)
                spare[np.uint64(cursor[own])] = entry
                cursor[own] += 1
        moved = entries[kept:]
        for place in range(len(moved)):
            moved[place] = spare[place]
    _fetch_weights(stack, start, end, scratch)


@bare_kernel
def _fetch_weights(stack: Segments, start: int, end: int, scratch: Scratch) -> None:
    rows, weights = stack.rows[start:end], stack.weights[start:end]
    for place in range(len(rows)):
        weights[place] = scratch.weight[np.uint64(rows[place])]


@bare_kernel
def _merge_gaps(stack: Segments, frame: Integers, size: int, share: float, target: int, scratch: Scratch) -> None:
    """Merge a share of the frame's lowest rows with the `size` just above the frame, and put them at `target`."""
    start, gaps, own = frame[START], frame[GAPS], frame[END]
    for place in range(start, start + gaps):
        scratch.weight[stack.rows[place]] = stack.weights[place] * share
    for place in range(own, own + size):
        scratch.weight[stack.rows[place]] = stack.weights[place]
    for column in range(-1, len(stack.entries)):
        entries = stack.rows if column < 0 else stack.entries[column]
        lowest, merged = entries[start : start + gaps], entries[own : own + size + gaps]
        known = size
        for gap in range(gaps - 1, -1, -1):
            entry = lowest[np.uint64(gap)]
            while known and merged[np.uint64(known - 1)] > entry:
                merged[np.uint64(known + gap)] = merged[np.uint64(known - 1)]
                known -= 1
            merged[np.uint64(known + gap)] = entry
        if target < own:
            moved = entries[target:]
            for place in range(len(merged)):
                moved[place] = merged[place]
    _fetch_weights(stack, target, target + size + gaps, scratch)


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
            grows = False
            if column >= 0:
                _split(sample, column, tree, stack, frame, state, scratch)
                for child in range(tree.first_child[node], state[NODES]):
                    grows = grows or _splittable_weight(tree.table[child], frame[DEPTH] + 1, growth) > 0
            if grows:
                _sort_by_branch(tree, stack, frame, scratch)
            else:
                state[FRAMES] -= 1
            continue

        gaps, last = frame[GAPS], frame[NEXT] == tree.branches[node] - 1
        if end + gaps > len(stack.rows) or state[FRAMES] == len(frames):
            return STACK_FULL
        child = tree.first_child[node] + _branch_in_turn(frame, frame[NEXT], tree.branches[node])
        size, depth = tree.first_child[child], frame[DEPTH] + 1
        frame[NEXT] += 1
        frame[END] -= size
        state[FRAMES] -= last
        if _splittable_weight(tree.table[child], depth, growth):
            target = start if last else frame[END]
            if gaps:
                _merge_gaps(stack, frame, size, tree.share[child], target, scratch)
            opened = frames[state[FRAMES]]
            opened[NODE], opened[DEPTH], opened[NEXT] = child, depth, -1
            opened[START], opened[END] = target, target + size + gaps
            state[FRAMES] += 1
    return DONE
