"""C4.5, release 8 (Quinlan, 1993 and 1996)."""

from statistics import NormalDist

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.learning.dataset import Dataset
from vinelang.learning.probability import class_prior
from vinelang.learning.trees import raising
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth, Sample, Tree
from vinelang.learning.trees.single import SingleTree
from vinelang.learning.trees.tree import compacted, misclassified, pruned

SMOOTHING_ROWS = 3.0


def fit_c45(dataset: Dataset, *, seed: int, jobs: int, confidence: float = 0.25, min_leaf: int = 2) -> SingleTree:
    grower = Grower.of(dataset)
    tree = grower.grow(dataset.weights, Growth(gain_ratio=True, min_leaf=float(min_leaf)), only=True)
    tree = _pessimistically_pruned(tree, grower.sample, dataset.weights, float(confidence))
    return SingleTree.from_counts(tree, grower.sample.levels, class_prior(dataset), SMOOTHING_ROWS)


def _pessimistically_pruned(tree: Tree, sample: Sample, weights: Floats, confidence: float) -> Tree:
    # First go the subtrees that correct no training row.
    tree = pruned(tree, sample.levels, misclassified(tree.table, tree.table) + 1e-6)
    nodes, rows = len(tree.column), len(weights)
    if nodes == 1:
        return tree
    work = raising.Pruning(
        confidence=confidence,
        z=-NormalDist().inv_cdf(confidence),
        rows=np.arange(rows),
        weights=weights.copy(),
        moved_weights=np.empty(rows),
        errors=np.empty(nodes),
        moved_table=np.empty_like(tree.table),
        nodes=np.empty(nodes, np.int64),
        waiting=np.empty(nodes, np.int64),
        waiting_weight=np.empty(nodes),
    )
    frames, depth = np.zeros((nodes, 5), np.int64), 1
    frames[0, raising.END] = rows
    while depth:
        depth = raising.prune(sample, tree, frames, depth, work)
    tree = compacted(tree, sample.levels)
    # Raising moved rows between branches.
    sizes = tree.table.sum(axis=1)
    tree.share[1:] = np.minimum(sizes[1:] / np.repeat(sizes, tree.branches), 1.0)
    return tree
