"""Trees on bootstrap samples: bagging (Breiman, 1996) and random forests (Breiman, 2001)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset
from vinelang.learning.probability import best_blend, blended, class_prior, normalised, row_sums
from vinelang.learning.stored import stored_floats, stored_integers, stored_prior
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth, Tree
from vinelang.learning.trees.tree import (
    class_rates,
    column_gains,
    counts_by_node,
    misclassified,
    pruned,
    stored_trees,
    summed_outputs,
    tree_arrays,
)
from vinelang.parallel import parallel_map

SMOOTHING_ROWS = 1.0
Member = Callable[[Grower, Floats, np.random.Generator], Tree]


@dataclass(frozen=True, eq=False)
class Committee(BlockwiseClassifier):
    """The mean of the trees' probabilities, with the share `blend` of the prior."""

    levels: Integers
    prior: Floats
    trees: list[Tree]
    blend: float

    def block_probabilities(self, columns: Floats) -> Floats:
        return blended(summed_outputs(self.trees, columns) / len(self.trees), self.prior, self.blend)

    def importance(self) -> Floats:
        return np.mean([column_gains(tree, len(self.levels)) for tree in self.trees], axis=0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"levels": self.levels, "prior": self.prior, "blend": np.array([self.blend])} | tree_arrays(self.trees)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        trees = stored_trees(arrays, levels, len(prior), 0.0, 1.0)
        return cls(levels, prior, trees, stored_floats(arrays, "blend", (1,), 0.0, 1.0)[0])


def fit_bagging(dataset: Dataset, *, seed: int, jobs: int, trees: int = 50) -> Committee:
    units = dataset.units()

    def reduced_error_tree(grower: Grower, weights: Floats, random: np.random.Generator) -> Tree:
        """Grown on two thirds of the rows, pruned on the others, and then filled with all."""
        pruning = random.random(units.max() + 1)[units] < 1 / 3
        tree = grower.grow(weights * ~pruning, Growth())
        held_out = counts_by_node(tree, grower.sample, weights * pruning)
        errors = misclassified(held_out, tree.table)
        return pruned(tree._replace(table=tree.table + held_out), grower.sample.levels, errors)

    return _fit_committee(dataset, reduced_error_tree, trees, seed, jobs)


def fit_random_forest(
    dataset: Dataset, *, seed: int, jobs: int, trees: int = 125, features: int | None = None
) -> Committee:
    columns = max(len(dataset.levels), 1)
    growth = Growth(min_leaf=1.0, features=int(min(features or np.log(columns) + 1, columns)))

    def random_tree(grower: Grower, weights: Floats, random: np.random.Generator) -> Tree:
        return grower.grow(weights, growth, int(random.integers(2**31)))

    return _fit_committee(dataset, random_tree, trees, seed, jobs)


def _fit_committee(dataset: Dataset, member: Member, size: int, seed: int, jobs: int) -> Committee:
    """The blend is chosen on the predictions of the trees that saw neither a row nor the rest of its group."""
    grower, prior, rows = Grower.of(dataset), class_prior(dataset), len(dataset.labels)
    units = dataset.units()
    count = units.max() + 1

    def fit_one(random: np.random.Generator) -> tuple[Tree, Floats]:
        draws = np.bincount(random.integers(count, size=count), minlength=count)[units]
        tree = member(grower, draws * dataset.weights, random)
        tree = tree._replace(table=class_rates(tree, prior, SMOOTHING_ROWS))
        return tree, summed_outputs([tree], grower.sample.columns, (draws == 0).astype(np.float64))

    trees, votes = [], np.zeros((rows, dataset.classes))
    for tree, unseen in parallel_map(fit_one, np.random.default_rng(seed).spawn(size), jobs):
        trees.append(tree)
        votes += unseen
    judged = row_sums(votes) > 0
    blend = best_blend(normalised(votes[judged]), dataset.labels[judged], dataset.weights[judged], prior)
    return Committee(grower.sample.levels, prior, trees, blend)
