"""Kernels that find a node's best split on one column.

Each leaves its gain in `scratch.gain`: the fall in impurity, times weight, among the rows where the column is known.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import bare_kernel
from vinelang.learning.trees.layout import MISSING, MISSING_KEY, ROW_BITS, ROW_MASK, Growth, Sample, Scratch

NO_SPLIT = -1.0
# Sums of weights, and gains, that differ by less than this share are equal.
ROUNDING = 1e-10
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


@bare_kernel
def x_log_x(x: float) -> float:
    """Good to 13 digits. Unlike the library's logarithm, it runs in vector registers."""
    x = x if x > 1e-300 else 1e-300
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    s = z * z
    series = 2.0 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11 + s * (2 / 13 + s * (2 / 15)))))))
    return float(x * (np.int32(exponent) * 0.6931471805599453 + z * series))


@bare_kernel
def _start_purity(scratch: Scratch, cuts: int, known: float, gini: bool) -> float:
    """Purity is minus the weighted impurity, up to a constant. These two return their term of the unsplit node's."""
    purity, left = scratch.purity, scratch.left
    if gini:
        purity[:cuts] = 0.0
        return 0.0
    for cut in range(cuts):
        purity[cut] = -x_log_x(left[cut]) - x_log_x(known - left[cut])
    return -x_log_x(known)


@bare_kernel
def _add_class(scratch: Scratch, cuts: int, known: float, class_known: float, gini: bool) -> float:
    purity, left, class_left = scratch.purity, scratch.left, scratch.class_left
    if gini:
        for cut in range(cuts):
            class_right = class_known - class_left[cut]
            purity[cut] += class_left[cut] ** 2 / left[cut] + class_right**2 / (known - left[cut])
        return class_known**2 / known
    for cut in range(cuts):
        purity[cut] += x_log_x(class_left[cut]) + x_log_x(class_known - class_left[cut])
    return x_log_x(class_known)


@bare_kernel
def _purest(scratch: Scratch, cuts: int, known: float) -> int:
    purity = scratch.purity
    best, bar = 0, -np.inf
    for cut in range(cuts):
        if purity[cut] > bar:
            best, bar = cut, purity[cut] + ROUNDING * known
    return best


@bare_kernel
def _list_cuts(entries: Integers, labels: Integers, scratch: Scratch, first: int, last: int) -> tuple[int, int]:
    """List the places from `first` to `last` after which a cut could be best. Count them, and all cuts there.

    No best cut lies inside a run of untied rows of one class (Fayyad and Irani, 1992).
    """
    weight, sorted_weight, sorted_label = scratch.weight, scratch.sorted_weight, scratch.sorted_label
    running, cut = scratch.running, scratch.cut
    size, total = len(entries), 0.0
    for place in range(size):
        row = np.uint64(entries[place] & ROW_MASK)
        total += weight[row]
        sorted_weight[place], sorted_label[place], running[place] = weight[row], labels[row], total
    cuts = possible = 0
    tied_before = True
    tied = entries[first] >> ROW_BITS == entries[first + 1] >> ROW_BITS
    window, classes = entries[first:], sorted_label[first:]
    for place in range(last - first):
        tied_after = window[place + 1] >> ROW_BITS == window[place + 2] >> ROW_BITS
        cut[np.uint64(cuts)] = first + place
        cuts += (not tied) & (tied_before | tied_after | (classes[place] != classes[place + 1]))
        possible += not tied
        tied_before, tied = tied, tied_after
    cut[cuts] = last
    return cuts + (not tied), possible + (not tied)


@bare_kernel
def numeric_split(
    sample: Sample, column: int, entries: Integers, counts: Floats, total: float, growth: Growth, scratch: Scratch
) -> None:
    size, known = len(entries), total
    while size and entries[size - 1] >> ROW_BITS == MISSING_KEY:
        size -= 1
        known -= scratch.weight[entries[size] & ROW_MASK]
    if size < 2 or entries[0] >> ROW_BITS == entries[size - 1] >> ROW_BITS:
        return
    least = max(growth.min_leaf, min(25.0, 0.1 * known / len(counts))) if growth.gain_ratio else growth.min_leaf
    least = max(least * (1 - ROUNDING), known * ROUNDING)
    first, below = -1, 0.0
    while below < least and first < size - 1:
        first += 1
        below += scratch.weight[entries[first] & ROW_MASK]
    last, above = size - 1, 0.0
    while above < least and last >= first:
        above += scratch.weight[entries[last] & ROW_MASK]
        last -= 1
    if first < 0 or last < first:
        return
    cuts, possible = _list_cuts(entries[:size], sample.labels, scratch, first, last)
    if not cuts:
        return

    running, cut, left, class_left = scratch.running, scratch.cut, scratch.left, scratch.class_left
    sorted_weight, sorted_label = scratch.sorted_weight, scratch.sorted_label
    known = running[size - 1]
    for index in range(cuts):
        left[index] = running[np.uint64(cut[index])]
    unsplit = _start_purity(scratch, cuts, known, growth.gini)
    present = 0
    for count in counts:
        present += count > 0
    class_known = 0.0
    for label in range(len(counts)):
        if counts[label] <= 0:
            continue
        if present == 2 and class_known > 0:
            # The second of two classes is what the first leaves.
            class_known = known - class_known
            for index in range(cuts):
                class_left[index] = left[index] - class_left[index]
        else:
            class_known = 0.0
            for place in range(size):
                class_known += sorted_weight[place] * (sorted_label[place] == label)
                running[place] = class_known
            for index in range(cuts):
                class_left[index] = running[np.uint64(cut[index])]
        unsplit += _add_class(scratch, cuts, known, class_known, growth.gini)

    best = _purest(scratch, cuts, known)
    gain = scratch.purity[best] - unsplit
    if growth.gain_ratio:
        # The cost of naming one cut among the possible (Quinlan, 1996).
        gain -= np.log(possible)
        if gain <= 0:
            return
    scratch.gain[column], scratch.last_below[column] = max(gain, 0.0), cut[best]
    parts = x_log_x(left[best]) + x_log_x(known - left[best]) + x_log_x(total - known)
    scratch.split_entropy[column] = x_log_x(total) - parts


@bare_kernel
def _tabulate(sample: Sample, column: int, rows: Integers, weights: Floats, scratch: Scratch) -> tuple[int, float]:
    """Fill the table of level by class, and list the levels that occur in `cut`. Return their number and weight."""
    table, values, labels = scratch.level_table, sample.columns[column], sample.labels
    table[: sample.levels[column]] = 0.0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        if not np.isnan(values[row]):
            table[np.uint64(np.int64(values[row])), np.uint64(labels[row])] += weights[place]
    found, known = 0, 0.0
    for level in range(sample.levels[column]):
        weight = 0.0
        for label in range(table.shape[1]):
            weight += table[level, label]
        scratch.sorted_weight[level] = weight
        scratch.routes[column, level] = MISSING
        if weight > 0:
            scratch.cut[found] = level
            found += 1
            known += weight
    return found, known


@bare_kernel
def _branch_per_level(column: int, found: int, known: float, total: float, growth: Growth, scratch: Scratch) -> None:
    table, level_weight = scratch.level_table, scratch.sorted_weight
    large, parts = 0, 0.0
    for branch in range(found):
        level = scratch.cut[branch]
        scratch.routes[column, level] = branch
        large += level_weight[level] >= growth.min_leaf * (1 - ROUNDING)
        parts += x_log_x(level_weight[level])
    if large < 2:
        return
    gain = x_log_x(known) - parts
    for label in range(table.shape[1]):
        class_known = 0.0
        for level in scratch.cut[:found]:
            gain += x_log_x(table[level, label])
            class_known += table[level, label]
        gain -= x_log_x(class_known)
    scratch.gain[column] = max(gain, 0.0)
    scratch.split_entropy[column] = x_log_x(total) - parts - x_log_x(total - known)


@bare_kernel
def _sort_by(items: Integers, keys: Floats) -> None:
    """Shell sort, which needs no memory."""
    gap = len(items)
    while gap > 1:
        gap = max(1, gap * 3 // 8)
        for place in range(gap, len(items)):
            item, hole = items[place], place
            while hole >= gap and keys[items[hole - gap]] > keys[item]:
                items[hole] = items[hole - gap]
                hole -= gap
            items[hole] = item


@bare_kernel
def _level_subsets(column: int, found: int, known: float, growth: Growth, scratch: Scratch) -> None:
    """Try the cuts in the levels ordered by each class's rate. With two classes the best subset is among them."""
    table, level_weight, order = scratch.level_table, scratch.sorted_weight, scratch.cut[:found]
    classes, cuts = table.shape[1], found - 1
    least = max(growth.min_leaf * (1 - ROUNDING), known * ROUNDING)
    for leading in range(1 if classes == 2 or found == 2 else classes):
        for level in order:
            scratch.running[level] = table[level, leading] / level_weight[level]
        _sort_by(order, scratch.running)
        left = 0.0
        for place in range(cuts):
            left += level_weight[order[place]]
            scratch.left[place] = left
        unsplit = _start_purity(scratch, cuts, known, growth.gini)
        for label in range(classes):
            class_known = 0.0
            for place in range(found):
                class_known += table[order[place], label]
                scratch.class_left[place] = class_known
            unsplit += _add_class(scratch, cuts, known, class_known, growth.gini)
        for place in range(cuts):
            if min(scratch.left[place], known - scratch.left[place]) < least:
                scratch.purity[place] = -np.inf
        best = _purest(scratch, cuts, known)
        if scratch.purity[best] - unsplit > max(scratch.gain[column], 0.0) + ROUNDING * known:
            scratch.gain[column] = scratch.purity[best] - unsplit
            for place in range(found):
                scratch.routes[column, order[place]] = place > best


@bare_kernel
def categorical_split(
    sample: Sample, column: int, rows: Integers, weights: Floats, total: float, growth: Growth, scratch: Scratch
) -> None:
    found, known = _tabulate(sample, column, rows, weights, scratch)
    if found < 2:
        return
    if growth.subsets:
        _level_subsets(column, found, known, growth, scratch)
    else:
        _branch_per_level(column, found, known, total, growth, scratch)
