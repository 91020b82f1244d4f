"""Rotation forest (Rodriguez, Kuncheva and Alonso, 2006): C4.5 trees on principal components of random groups.

The trees are smoothed and not pruned: C4.5 prunes by errors, and so cuts away the splits that rank a rare event.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset
from vinelang.learning.linear_algebra import gram
from vinelang.learning.moments import commonest_levels, level_weights, mean_and_spread
from vinelang.learning.probability import class_prior
from vinelang.learning.stored import cut_up, require, stored_floats, stored_integers, stored_prior
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth, Tree
from vinelang.learning.trees.tree import class_rates, column_gains, stored_trees, summed_outputs, tree_arrays
from vinelang.parallel import parallel_map

SMOOTHING_ROWS = 2.0
# Each level is a column to rotate. Rarer levels than these count as missing.
MOST_LEVELS = 64
_FARTHEST = 1e12
_ROWS_IN_CACHE = 1024
_CELLS_PER_BLOCK = 1_000_000
_CELLS_AT_ONCE = 180_000_000  # in all threads together, each of which holds a rotated table


class Standardiser(NamedTuple):
    """An entry per input: a numeric column (`level` is -1) or the indicator of a level. Missing means the mean."""

    source: Integers
    level: Integers
    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, dataset: Dataset) -> Standardiser:
        inputs: list[tuple[int, int, float, float]] = []
        for column, levels in enumerate(dataset.levels):
            if not levels:
                inputs.append((column, -1, *mean_and_spread(dataset.values[:, column], dataset.weights)))
                continue
            weights = level_weights(dataset, column)
            kept = commonest_levels(weights, MOST_LEVELS)
            for level, rate in zip(kept, weights[kept] / weights[kept].sum(), strict=True):
                # Two indicators of one binary column count as one column between them.
                inputs.append((column, level, rate, np.sqrt(rate * (1 - rate) * (2 if len(kept) == 2 else 1))))
        source, level, mean, spread = np.array([entry for entry in inputs if entry[3] > 0]).reshape(-1, 4).T
        return cls(source.astype(np.int64), level.astype(np.int64), mean, spread)

    def block_rows(self) -> int:
        return max(_CELLS_PER_BLOCK // max(len(self.source), 1), _ROWS_IN_CACHE)

    def blocks(self, columns: Floats) -> Iterator[tuple[slice, Floats]]:
        """The inputs of some rows at a time, since those of all may be many times the size of the table."""
        for start in range(0, columns.shape[1], self.block_rows()):
            rows = slice(start, start + self.block_rows())
            yield rows, self.inputs(columns, rows)

    def inputs(self, columns: Floats, rows: Integers | slice) -> Floats:
        inputs = np.empty((len(self.source), columns[:1, rows].shape[1]))
        for column in np.unique(self.source):
            own, values = np.flatnonzero(self.source == column), columns[column][rows]
            level, mean, spread = self.level[own, None], self.mean[own, None], self.spread[own, None]
            if level[0] < 0:
                inputs[own] = (values - mean).clip(-_FARTHEST * spread, _FARTHEST * spread) / spread
                inputs[own[0], np.isnan(values)] = 0.0
                continue
            indicators = values == level
            known = indicators.any(axis=0)
            for row, indicator in zip(own, indicators, strict=True):
                np.subtract(indicator, self.mean[row], out=inputs[row])
                inputs[row] /= max(self.spread[row], 1 / _FARTHEST)
            inputs[np.ix_(own, np.flatnonzero(~known))] = 0.0
        return inputs


class Rotation(NamedTuple):
    """A sparse matrix, of components by inputs."""

    component: Integers
    input: Integers
    loading: Floats

    def matrix(self, inputs: int) -> Floats:
        matrix = np.zeros((inputs, inputs))
        matrix[self.component, self.input] = self.loading
        return matrix[: self.component.max(initial=-1) + 1]

    def applied(self, blocks: Iterable[tuple[slice, Floats]], size: int, *, as_bits: bool = False) -> NDArray[Any]:
        """Rounding to single precision makes equal what differs only by rounding."""
        components = np.empty((self.component.max(initial=-1) + 1, size), np.int64 if as_bits else np.float64)
        for rows, inputs in blocks:
            matrix, own = self.matrix(len(inputs)), components[:, rows]
            for part in (slice(start, start + _ROWS_IN_CACHE) for start in range(0, own.shape[1], _ROWS_IN_CACHE)):
                singles = (matrix @ inputs[:, part]).astype(np.float32)
                own[:, part] = singles.view(np.int32) if as_bits else singles
        return components


@dataclass(frozen=True, eq=False)
class RotatedTrees(BlockwiseClassifier):
    levels: Integers
    prior: Floats
    standardiser: Standardiser
    rotations: list[Rotation]
    trees: list[Tree]

    def block_rows(self) -> int:
        return self.standardiser.block_rows()

    def block_probabilities(self, columns: Floats) -> Floats:
        blocks, sums = list(self.standardiser.blocks(columns)), np.zeros((columns.shape[1], len(self.prior)))
        for rotation, tree in zip(self.rotations, self.trees, strict=True):
            sums += summed_outputs([tree], rotation.applied(blocks, len(sums)))
        return sums / len(self.trees)

    def importance(self) -> Floats:
        """A component's gain is shared among the columns by their squared loadings."""
        source, gains = self.standardiser.source, np.zeros(len(self.levels))
        for rotation, tree in zip(self.rotations, self.trees, strict=True):
            shared = column_gains(tree, len(source))[rotation.component] * rotation.loading**2
            np.add.at(gains, source[rotation.input], shared)
        return gains / len(self.trees)

    def arrays(self) -> dict[str, NDArray[Any]]:
        rotations = dict(zip(Rotation._fields, map(np.concatenate, zip(*self.rotations, strict=True)), strict=True))
        sizes = np.array([len(rotation.loading) for rotation in self.rotations])
        own = {"levels": self.levels, "prior": self.prior, "loadings": sizes}
        return own | self.standardiser._asdict() | rotations | tree_arrays(self.trees)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        source = stored_integers(arrays, "source", (None,), 0, len(levels) - 1)
        standardiser = Standardiser(
            source,
            stored_integers(arrays, "level", source.shape, -1),
            stored_floats(arrays, "mean", source.shape, -1e151, 1e151),
            stored_floats(arrays, "spread", source.shape, 1e-300, 1e151),
        )
        trees = stored_trees(arrays, np.zeros(len(source), np.int64), len(prior), 0.0, 1.0)
        sizes = stored_integers(arrays, "loadings", (len(trees),))
        shape = (int(sizes.sum()),)
        parts = (
            stored_integers(arrays, "component", shape, 0, len(source) - 1),
            stored_integers(arrays, "input", shape, 0, len(source) - 1),
            stored_floats(arrays, "loading", shape, -1.001, 1.001),
        )
        rotations = [Rotation(*pieces) for pieces in zip(*(cut_up(part, sizes) for part in parts), strict=True)]
        for rotation, tree in zip(rotations, trees, strict=True):
            require((tree.column[tree.branches > 0] <= rotation.component.max(initial=-1)).all(), "component")
        return cls(levels, prior, standardiser, rotations, trees)


def fit_rotation_forest(dataset: Dataset, *, seed: int, jobs: int, trees: int = 50, group: int = 3) -> RotatedTrees:
    standardiser, prior = Standardiser.of(dataset), class_prior(dataset)
    columns, shares = dataset.values.T, dataset.weights / dataset.weights.sum()
    overall = np.zeros((len(standardiser.source),) * 2)
    for rows, inputs in standardiser.blocks(columns):
        overall += gram(inputs.T, shares[rows])

    def fit_one(random: np.random.Generator) -> tuple[Rotation, Tree]:
        rotation = _draw_rotation(dataset, standardiser, overall, group, random)
        bits = rotation.applied(standardiser.blocks(columns), len(shares), as_bits=True)
        grower = Grower.of_singles(bits, dataset.labels, dataset.classes)
        tree = grower.grow(dataset.weights, Growth(gain_ratio=True, min_leaf=1.0), only=True)
        return rotation, tree._replace(table=class_rates(tree, prior, SMOOTHING_ROWS))

    jobs = min(jobs, max(_CELLS_AT_ONCE // max(len(shares) * len(standardiser.source), 1), 1))
    rotations, grown = zip(*parallel_map(fit_one, np.random.default_rng(seed).spawn(trees), jobs), strict=True)
    return RotatedTrees(np.array(dataset.levels, np.int64), prior, standardiser, list(rotations), list(grown))


def _draw_rotation(
    dataset: Dataset, standardiser: Standardiser, overall: Floats, group: int, random: np.random.Generator
) -> Rotation:
    """Each group's components come from a bootstrap sample of half the rows of some of the classes."""
    source = standardiser.source
    columns, present = random.permutation(np.unique(source)), np.flatnonzero(dataset.class_weights())
    blocks, components = [Rotation(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
    for start in range(0, len(columns), group):
        members = np.flatnonzero((source[:, None] == columns[start : start + group]).any(axis=1))
        chosen = random.random(dataset.classes) < 0.5
        if not chosen[present].any():
            chosen[random.choice(present)] = True
        rows = np.flatnonzero(chosen[dataset.labels])
        rows = random.choice(rows, (len(rows) + 1) // 2)
        shares = dataset.weights[rows] / dataset.weights[rows].sum()
        sample = Standardiser._make(part[members] for part in standardiser).inputs(dataset.values.T, rows)
        sample -= (sample @ shares)[:, None]
        # A trace of all rows keeps the directions in which the sample happens not to vary.
        variances, axes = np.linalg.eigh(gram(sample.T, shares) + 1e-3 * overall[np.ix_(members, members)])
        axes = axes.T[variances > 1e-12 * variances[-1]][::-1]
        numbers = components + np.arange(len(axes))
        blocks.append(Rotation(np.repeat(numbers, len(members)), np.tile(members, len(axes)), axes.ravel()))
        components += len(axes)
    return Rotation(*map(np.concatenate, zip(*blocks, strict=True)))
