"""CART (Breiman, Friedman, Olshen and Stone, 1984).

Where the event is rare, no split changes the likelier class, and pruning on errors alone leaves only the root.
So a leaf costs the mean of its errors and its squared error, and cross-validation scores the squared error.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset
from vinelang.learning.probability import class_prior, normalised
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth, Tree
from vinelang.learning.trees.single import SingleTree
from vinelang.learning.trees.tree import class_rates, counts_by_node, misclassified, pruned, squared_errors
from vinelang.learning.trees.walking import cheapest_subtree
from vinelang.parallel import parallel_map

SMOOTHING_ROWS = 2.0
_PENALTIES = 100
# In natural logarithms of the penalty.
_BLUR = 0.3


def fit_cart(dataset: Dataset, *, seed: int, jobs: int, min_leaf: int = 2, folds: int = 5) -> SingleTree:
    grower, prior, weights = Grower.of(dataset), class_prior(dataset), dataset.weights
    growth = Growth(gini=True, subsets=True, min_leaf=float(min_leaf))
    tree = grower.grow(weights, growth)
    if len(tree.column) > 1:
        costs = _leaf_costs(tree)
        penalties = np.geomspace(costs[0], 0.1 * min(costs[0], min_leaf), _PENALTIES)
        fold_of = _folds(dataset, folds, seed)

        def held_out_losses(fold: int) -> Floats:
            trial = grower.grow(weights * (fold_of != fold), growth)
            held_out = counts_by_node(trial, grower.sample, weights * (fold_of == fold))
            return _losses(trial, squared_errors(held_out, class_rates(trial, prior, SMOOTHING_ROWS)), penalties)

        losses = np.sum(list(parallel_map(held_out_losses, range(fold_of.max() + 1), jobs)), axis=0)
        # The curve is jagged, so each penalty is judged together with its neighbours.
        losses = _blurred(losses, _BLUR / np.log(penalties[0] / penalties[1]))
        tied = np.flatnonzero(losses <= losses.min() * (1 + 1e-9))
        tree = pruned(tree, grower.sample.levels, costs + penalties[tied[len(tied) // 2]])
    return SingleTree.from_counts(tree, grower.sample.levels, prior, SMOOTHING_ROWS)


def _blurred(curve: Floats, spread: float) -> Floats:
    reach = round(4 * spread)
    bell = np.exp(-((np.arange(-reach, reach + 1) / spread) ** 2) / 2)
    return np.convolve(np.pad(curve, reach, "edge"), bell / bell.sum(), "valid")


def _folds(dataset: Dataset, count: int, seed: int) -> Integers:
    units = dataset.units()
    mean_labels = np.bincount(units, dataset.labels) / np.bincount(units)
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(mean_labels)), mean_labels))
    return (np.argsort(shuffled) % count)[units]


def _leaf_costs(tree: Tree) -> Floats:
    """Each node's cost as a leaf, on the training rows."""
    return (misclassified(tree.table, tree.table) + squared_errors(tree.table, normalised(tree.table))) / 2


def _losses(tree: Tree, node_losses: Floats, penalties: Floats) -> Floats:
    """The loss of the subtree that each penalty per leaf leaves."""
    costs, splits = _leaf_costs(tree), np.empty(len(node_losses), np.bool_)
    losses = np.empty(len(penalties))
    for index, penalty in enumerate(penalties):
        sums = node_losses.copy()
        cheapest_subtree(tree, costs + penalty, sums, splits)
        losses[index] = sums[0]
    return losses
