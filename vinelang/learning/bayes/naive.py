"""Naive Bayes: normal densities for numbers, and Laplace's counts for levels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.admission import LARGEST_VALUE
from vinelang.learning.bayes.discretising import bin_codes
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset, Vocabulary
from vinelang.learning.moments import class_counts, codes_of, mean_and_spread
from vinelang.learning.probability import class_prior, information, softmax
from vinelang.learning.stored import cut_up, require, stored_floats, stored_integers, stored_prior

_FARTHEST = 1e4


@dataclass(frozen=True, eq=False)
class NaiveBayes(BlockwiseClassifier):
    """`means` and `spreads` are (k, classes). `rates` has a row per level of each column, of zeros if it is unseen.

    A number stands for an interval as wide as its column's `step`, the mean gap between its values. That keeps a class
    with a single value from being infinitely sure. A step of 0 marks a column that is categorical or constant.
    """

    levels: Integers
    prior: Floats
    steps: Floats
    means: Floats
    spreads: Floats
    rates: Floats
    gains: Floats

    def block_probabilities(self, columns: Floats) -> Floats:
        scores = np.tile(np.log(self.prior), (columns.shape[1], 1))
        for column, (values, rates) in enumerate(zip(columns, cut_up(self.rates, self.levels), strict=True)):
            if len(rates):
                logs = np.log(np.vstack([np.where(rates > 0, rates, 1.0), np.ones_like(self.prior)]))
                scores += logs[codes_of(values, len(rates))]
            elif self.steps[column]:
                known = ~np.isnan(values)
                scores[known] += self._log_masses(column, values[known])
        return softmax(scores)

    def _log_masses(self, column: int, values: Floats) -> Floats:
        from scipy.special import log_ndtr

        spreads = self.spreads[column]
        distances = np.minimum(np.abs(values[:, None] - self.means[column]), _FARTHEST * spreads) / spreads
        half = np.maximum(self.steps[column] / spreads / 2, 1e-9)
        near, far = log_ndtr(half - distances), log_ndtr(-half - distances)
        return near + np.log(-np.expm1(far - near))

    def importance(self) -> Floats:
        """Each column's mutual information with the class, with numbers cut at their deciles."""
        return self.gains

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        shape, largest = (len(levels), len(prior)), 4 * LARGEST_VALUE
        steps = stored_floats(arrays, "steps", levels.shape, 0.0, largest)
        means = stored_floats(arrays, "means", shape, -largest, largest)
        spreads = stored_floats(arrays, "spreads", shape, 0.0, largest)
        require((spreads >= steps[:, None] / 6).all(), "spreads")
        rates = stored_floats(arrays, "rates", (int(levels.sum()), len(prior)), 0.0, 1.0)
        return cls(levels, prior, steps, means, spreads, rates, stored_floats(arrays, "gains", levels.shape, 0.0))

    def tables(self, vocabulary: Vocabulary) -> dict[str, pd.DataFrame]:
        """By class: the prior, each level's probability, and each number's mean and standard deviation."""
        rows = {("(prior)", ""): self.prior}
        for column, (name, rates) in enumerate(zip(vocabulary.columns, cut_up(self.rates, self.levels), strict=True)):
            if self.steps[column]:
                rows |= {(name, "mean"): self.means[column], (name, "sd"): self.spreads[column]}
            rows |= {
                (name, level): row for level, row in zip(vocabulary.levels[column], rates, strict=True) if row.any()
            }
        index = pd.MultiIndex.from_tuples(rows, names=["column", "value"])
        return {"tables": pd.DataFrame(list(rows.values()), index, list(vocabulary.classes))}


def fit_naive_bayes(dataset: Dataset, *, seed: int, jobs: int) -> NaiveBayes:
    columns, classes = len(dataset.levels), dataset.classes
    steps, gains = np.zeros((2, columns))
    means, spreads = np.zeros((2, columns, classes))
    rates = [np.empty((0, classes))]
    members = [np.flatnonzero(dataset.labels == label) for label in range(classes)]
    class_weights, total = [dataset.weights[rows] for rows in members], dataset.weights.sum()
    for column, levels in enumerate(dataset.levels):
        values = dataset.values[:, column]
        if levels:
            counts = class_counts(dataset, codes_of(values, levels), levels)
            smoothed = counts + counts.any(axis=0)
            rates.append((smoothed / np.maximum(smoothed.sum(axis=1, keepdims=True), 1.0)).T)
        else:
            known = np.sort(values)
            known = known[: np.searchsorted(known, np.nan)]
            if not len(known) or known[0] == known[-1]:
                continue
            step = steps[column] = (known[-1] - known[0]) / np.count_nonzero(known[1:] != known[:-1])
            deciles, by_class = known[np.arange(1, 10) * (len(known) - 1) // 10], []
            for rows, weights in zip(members, class_weights, strict=True):
                own = values.take(rows)
                by_class.append((mean_and_spread(own, weights), np.bincount(bin_codes(own, deciles), weights, 11)[:10]))
            moments, counts = map(np.array, zip(*by_class, strict=True))
            means[column], own_spreads = _smoothed_moments(moments, counts.sum(axis=1))
            spreads[column] = np.maximum(own_spreads, step / 6)
        gains[column] = information(counts) / total
    levels_array = np.array(dataset.levels, np.int64)
    return NaiveBayes(levels_array, class_prior(dataset), steps, means, spreads, np.vstack(rates), gains)


def _smoothed_moments(moments: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """As with Laplace's counts, each class gets one more row, which has the variance of all rows."""
    means, spreads = moments.T
    overall_mean = means @ (sizes / sizes.sum())
    overall_variance = (spreads**2 + (means - overall_mean) ** 2) @ (sizes / sizes.sum())
    variances = spreads**2 * (sizes / (sizes + 1)) + overall_variance / (sizes + 1)
    return np.where(sizes > 0, means, overall_mean), np.sqrt(variances)
