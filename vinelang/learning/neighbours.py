"""Nearest neighbours on numeric and categorical columns together.

A squared distance adds 1 for each level that differs, and the squared difference of each number in units of two
standard deviations, so that a number weighs as much as an even binary column. A column that the row to predict lacks
is left out. Where a training row lacks it, it adds what it would on average.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.learning.admission import LARGEST_VALUE
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset
from vinelang.learning.moments import mean_and_spread
from vinelang.learning.neighbour_search import Tiles, vote
from vinelang.learning.probability import best_blend, blended, class_prior, normalised, row_sums
from vinelang.learning.stored import require, stored_floats, stored_integers, stored_prior

_CALIBRATION_ROWS = 2000
_IMPORTANCE_ROWS = 500
_FARTHEST = 1e6
_PAIRS_PER_CALL = 50_000_000


@dataclass(eq=False)
class Neighbours(BlockwiseClassifier):
    """`points` is (k, n) and scaled. A `scale` of 0 marks a column that does not vary. `groups` are not saved."""

    levels: Integers
    prior: Floats
    centre: Floats
    scale: Floats
    points: Singles
    labels: Integers
    weights: Floats
    k: int
    blend: float
    groups: Integers | None = None

    def block_probabilities(self, columns: Floats) -> Floats:
        return blended(self.vote_shares(_scaled(columns, self.centre, self.scale)), self.prior, self.blend)

    def vote_shares(self, queries: Singles, own_rows: Integers | None = None) -> Floats:
        """`queries` is (k, m) and scaled. The training rows `own_rows` get no vote from their own group."""
        gap_costs = queries**2 + np.float32(0.25)
        for column, (codes, shares) in self._level_shares.items():
            places = np.searchsorted(codes, queries[column]).clip(max=len(codes) - 1)
            gap_costs[column] = np.where(codes[places] == queries[column], 1 - shares[places], np.nan)
        queries = np.where(np.isnan(gap_costs), gap_costs, queries)
        queries, gap_costs = queries.T.copy(), gap_costs.T.copy()
        own_groups = np.full(len(queries), -1) if own_rows is None else self._units[own_rows]
        votes, step = np.zeros((len(queries), len(self.prior))), max(_PAIRS_PER_CALL // len(self.labels), 1)
        for block in (slice(start, start + step) for start in range(0, len(queries), step)):
            vote(self._tiles, self.k, queries[block], gap_costs[block], own_groups[block], votes[block])
        votes[row_sums(votes) == 0] = self.prior
        return normalised(votes)

    def importance(self) -> Floats:
        """The rise in leave-one-out log loss when a column is left out, on a sample of the training rows."""
        rows = _sampled_rows(len(self.labels), _IMPORTANCE_ROWS)

        def loss(without: int) -> float:
            queries = self.points[:, rows]
            queries[np.arange(len(queries)) == without] = np.nan
            own = self.vote_shares(queries, rows)[np.arange(len(rows)), self.labels[rows]]
            own = blended(own, self.prior[self.labels[rows]], self.blend)
            return -float(np.average(np.log(own), weights=self.weights[rows]))

        return np.maximum(np.array([loss(column) for column in range(len(self.levels))]) - loss(-1), 0.0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = ("levels", "prior", "centre", "scale", "points", "labels", "weights")
        return {name: getattr(self, name) for name in names} | {
            "k": np.array([self.k]),
            "blend": np.array([self.blend]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        labels = stored_integers(arrays, "labels", (None,), 0, len(prior) - 1)
        weights = stored_floats(arrays, "weights", labels.shape)
        require((weights > 0).all(), "weights")
        return cls(
            levels,
            prior,
            stored_floats(arrays, "centre", levels.shape, -2 * LARGEST_VALUE, 2 * LARGEST_VALUE),
            stored_floats(arrays, "scale", levels.shape, 0.0, 4 * LARGEST_VALUE),
            stored_floats(arrays, "points", levels.shape + labels.shape, -1e9, 1e9, gaps=True).astype(np.float32),
            labels,
            weights,
            int(stored_integers(arrays, "k", (1,), 1, len(labels))[0]),
            stored_floats(arrays, "blend", (1,), 1e-9, 1.0)[0],
        )

    @cached_property
    def _units(self) -> Integers:
        return np.arange(len(self.labels)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles.of(self.points, self.levels, self.labels, self.weights, self._units)

    @cached_property
    def _level_shares(self) -> dict[int, tuple[Singles, Floats]]:
        """For each categorical column, the codes that occur in training and their shares."""
        found = {}
        for column in np.flatnonzero(self.levels):
            known = ~np.isnan(self.points[column])
            if known.any():
                codes, places = np.unique(self.points[column, known], return_inverse=True)
                found[int(column)] = codes, np.bincount(places, self.weights[known]) / self.weights[known].sum()
        return found


def fit_knn(dataset: Dataset, *, seed: int, jobs: int, k: int = 17) -> Neighbours:
    """Seventeen votes are a noisy probability, so they are blended with the prior as far as leave-one-out advises."""
    levels, labels, weights = np.array(dataset.levels, np.int64), dataset.labels, dataset.weights
    means, spreads = np.array([mean_and_spread(column, weights) for column in dataset.values.T]).reshape(-1, 2).T
    centre, scale = np.where(levels, 0.0, means), np.where(levels, spreads > 0, 2 * spreads)
    points = _scaled(dataset.values.T, centre, scale)
    model = Neighbours(levels, class_prior(dataset), centre, scale, points, labels, weights, min(k, len(labels)), 0.0)
    model.groups = dataset.groups
    rows = _sampled_rows(len(labels), _CALIBRATION_ROWS)
    model.blend = best_blend(model.vote_shares(points[:, rows], rows), labels[rows], weights[rows], model.prior)
    return model


def _sampled_rows(rows: int, most: int) -> Integers:
    """A fixed sample, since a restored model has no seed."""
    return np.random.default_rng(0).permutation(rows)[:most]


def _scaled(columns: Floats, centre: Floats, scale: Floats) -> Singles:
    unit = np.where(scale > 0, scale, np.nan)[:, None]
    return np.array((columns - centre[:, None]).clip(-_FARTHEST * unit, _FARTHEST * unit) / unit, np.float32, order="C")
