"""Weighted summaries of one column, over the rows where it is known."""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset


def mean_and_spread(column: Floats, weights: Floats) -> tuple[float, float]:
    """The spread is the standard deviation, and exactly 0 for a constant or empty column."""
    if np.isnan(lowest := column.min(initial=np.inf)):
        known = ~np.isnan(column)
        return mean_and_spread(column[known], weights[known])
    if not len(column):
        return 0.0, 0.0
    if lowest == column[-1] == column.max():
        return float(lowest), 0.0
    shares = weights / weights.sum()
    mean = np.einsum("i,i", shares, column)  # unlike BLAS, in an order that no thread count changes
    deviations = column - mean
    return float(mean), float(np.sqrt(np.einsum("i,i", shares, np.square(deviations, out=deviations))))


def codes_of(column: Floats, levels: int) -> Integers:
    """A missing value gets the code `levels`, one past the last."""
    return np.fmin(column, levels).astype(np.int64)


def class_counts(dataset: Dataset, codes: Integers, levels: int) -> Floats:
    """(classes, levels), from codes as `codes_of` gives them."""
    places = dataset.labels * (levels + 1)
    places += codes
    cells = np.bincount(places, dataset.weights, dataset.classes * (levels + 1))
    return cells.reshape(dataset.classes, levels + 1)[:, :levels].astype(np.float64)


def level_weights(dataset: Dataset, column: int) -> Floats:
    levels = dataset.levels[column]
    return class_counts(dataset, codes_of(dataset.values[:, column], levels), levels).sum(axis=0)


def commonest_levels(weights: Floats, most: int) -> Integers:
    """The codes, in order, of at most so many levels that occur."""
    return np.sort(np.argsort(-weights, kind="stable")[: min(most, np.count_nonzero(weights))])
