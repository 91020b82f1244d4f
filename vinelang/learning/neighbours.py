"""Nearest neighbours on numeric and categorical columns together.

A squared distance adds 1 for each level that differs, and the squared difference of each number in units of two
standard deviations, so that a number weighs as much as an even binary column. A column that the row to predict lacks
is left out. Where a training row lacks it, it adds what it would on average.
"""

from collections.abc import Mapping, Sequence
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
from vinelang.learning.neighbour_search import Tiles, votes_for
from vinelang.learning.probability import best_blend, blended, class_prior, normalised
from vinelang.learning.stored import require, stored_floats, stored_integers, stored_prior

_CALIBRATION_ROWS = 2000
_IMPORTANCE_ROWS = 500
_FARTHEST = 1e6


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
        (shares,) = self.vote_shares(_scaled(columns, self.centre, self.scale), [self.k])
        return blended(shares, self.prior, self.blend)

    def vote_shares(self, queries: Singles, ks: Sequence[int], own_rows: Integers | None = None) -> Floats:
        """(ks, m, classes) for m scaled columns of `queries`. Training rows, `own_rows`, get none from their group."""
        gap_costs = queries**2 + np.float32(0.25)
        for column, (codes, shares) in self._level_shares.items():
            places = np.searchsorted(codes, queries[column]).clip(max=len(codes) - 1)
            gap_costs[column] = np.where(codes[places] == queries[column], 1 - shares[places], np.nan)
        queries = np.where(np.isnan(gap_costs), gap_costs, queries)
        queries, gap_costs = queries.T.copy(), gap_costs.T.copy()
        own_groups = np.full(len(queries), -1) if own_rows is None else self._units[own_rows]
        falling, turns = np.unique([-min(k, len(self.labels)) for k in ks], return_inverse=True)
        votes = votes_for(self._tiles, -falling.astype(np.int64), len(self.prior), queries, gap_costs, own_groups)
        votes[~votes.any(axis=2)] = self.prior
        return np.array([normalised(votes[:, turn]) for turn in turns])

    def best_blends(self, ks: Sequence[int]) -> list[float]:
        """Seventeen votes are a noisy probability, so they are blended with the prior as leave-one-out advises."""
        rows = _sampled_rows(len(self.labels), _CALIBRATION_ROWS)
        truth = self.labels[rows], self.weights[rows], self.prior
        return [best_blend(shares, *truth) for shares in self.vote_shares(self.points[:, rows], ks, rows)]

    def importance(self) -> Floats:
        """The rise in leave-one-out log loss when a column is left out, on a sample of the training rows."""
        rows = _sampled_rows(len(self.labels), _IMPORTANCE_ROWS)

        def loss(without: int) -> float:
            queries = self.points[:, rows]
            queries[np.arange(len(queries)) == without] = np.nan
            own = self.vote_shares(queries, [self.k], rows)[0, np.arange(len(rows)), self.labels[rows]]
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
    model = _unblended(dataset, k)
    (model.blend,) = model.best_blends([k])
    return model


def trial_probabilities(dataset: Dataset, values: Floats, candidates: Sequence[Mapping[str, Any]]) -> list[Floats]:
    """One search serves every k."""
    model, ks = _unblended(dataset, 1), [each["k"] for each in candidates]
    shares = model.vote_shares(_scaled(values.T, model.centre, model.scale), ks)
    return [blended(own, model.prior, blend) for own, blend in zip(shares, model.best_blends(ks), strict=True)]


def _unblended(dataset: Dataset, k: int) -> Neighbours:
    levels, labels, weights = np.array(dataset.levels, np.int64), dataset.labels, dataset.weights
    means, spreads = np.array([mean_and_spread(column, weights) for column in dataset.values.T]).reshape(-1, 2).T
    centre, scale = np.where(levels, 0.0, means), np.where(levels, spreads > 0, 2 * spreads)
    points = _scaled(dataset.values.T, centre, scale)
    prior, k = class_prior(dataset), min(k, len(labels))
    return Neighbours(levels, prior, centre, scale, points, labels, weights, k, 0.0, dataset.groups)


def _sampled_rows(rows: int, most: int) -> Integers:
    """A fixed sample, since a restored model has no seed."""
    return np.random.default_rng(0).permutation(rows)[:most]


def _scaled(columns: Floats, centre: Floats, scale: Floats) -> Singles:
    unit = np.where(scale > 0, scale, np.nan)[:, None]
    return np.array((columns - centre[:, None]).clip(-_FARTHEST * unit, _FARTHEST * unit) / unit, np.float32, order="C")
