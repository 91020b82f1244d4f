"""Cutting a numeric column where the class changes, as long as a cut pays for itself (Fayyad and Irani, 1993)."""

import math

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset
from vinelang.learning.moments import class_counts
from vinelang.learning.probability import entropy_mass

_FEW_CUTS = 64  # comparing with each is quicker than searching


def bin_codes(values: Floats, cuts: Floats) -> Integers:
    """A value at a cut falls below it. A missing one gets the code after the last bin's."""
    gaps = np.isnan(values)
    if len(cuts) > _FEW_CUTS:
        return np.where(gaps, len(cuts) + 1, np.searchsorted(cuts, values))
    codes = gaps * np.uint8(len(cuts) + 1)
    for cut in cuts:
        codes += (values > cut).view(np.uint8)
    return codes.astype(np.int64)


def supervised_cuts(dataset: Dataset, column: int) -> Floats:
    distinct, codes = np.unique(dataset.values[:, column], return_inverse=True)
    distinct = distinct[~np.isnan(distinct)]
    counts = class_counts(dataset, codes, len(distinct))
    # No best cut lies between two values that hold one and the same class.
    sole_class = np.where(np.count_nonzero(counts, axis=0) == 1, counts.argmax(axis=0), -1)
    starts = np.flatnonzero((sole_class < 0) | (np.diff(sole_class, prepend=-1) != 0))
    runs, bounds = np.add.reduceat(counts, starts, axis=1), np.append(starts, len(distinct))
    places, waiting = [], [(0, len(starts))]
    while waiting:
        first, end = waiting.pop()
        if end - first > 1 and (taken := _paying_cut(runs[:, first:end], bounds[end] - bounds[first] - 1)):
            places.append(starts[first + taken])
            waiting += [(first, first + taken), (first + taken, end)]
    above = np.sort(np.array(places, np.int64))
    low, high = distinct[above - 1], distinct[above]
    middle = (low + high) / 2
    return np.where(middle < high, middle, low)


def _paying_cut(counts: Floats, possible_cuts: int) -> int:
    """How many columns of `counts` lie below the best cut, or 0 if it does not shorten the description."""
    running = np.cumsum(counts, axis=1)
    whole, below = running[:, -1], running[:, :-1]
    above = whole[:, None] - below
    remaining = entropy_mass(below) + entropy_mass(above)
    best = int(np.argmax(remaining <= remaining.min() + 1e-10 * whole.sum()))
    parts = np.column_stack([whole, below[:, best], above[:, best]])
    classes = np.count_nonzero(parts, axis=0)
    class_costs = classes * entropy_mass(parts) / np.maximum(parts.sum(axis=0), 1e-300)
    cost = math.log(possible_cuts) + math.log(3 ** int(classes[0]) - 2) - class_costs[0] + class_costs[1:].sum()
    return best + 1 if entropy_mass(whole) - remaining[best] > max(cost, 0.0) else 0
