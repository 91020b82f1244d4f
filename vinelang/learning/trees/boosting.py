"""AdaBoost on stumps (Freund and Schapire, 1997), in its form for many classes (Zhu, Zou, Rosset and Hastie, 2009)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset
from vinelang.learning.probability import class_prior, softmax
from vinelang.learning.stored import stored_integers, stored_prior
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth, Tree
from vinelang.learning.trees.tree import blank_tree, column_gains, compacted, stored_trees, summed_outputs, tree_arrays

_STUMP = Growth(subsets=True, min_leaf=0.0, depth=1)
_LARGEST_SCORE = 1e100


@dataclass(frozen=True, eq=False)
class AdditiveTrees(BlockwiseClassifier):
    """The trees' outputs add up to each class's log probability, but for a constant."""

    levels: Integers
    prior: Floats
    trees: list[Tree]

    def block_probabilities(self, columns: Floats) -> Floats:
        return softmax(summed_outputs(self.trees, columns))

    def importance(self) -> Floats:
        return np.sum([column_gains(tree, len(self.levels)) for tree in self.trees], axis=0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"levels": self.levels, "prior": self.prior} | tree_arrays(self.trees)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        return cls(levels, prior, stored_trees(arrays, levels, len(prior), -_LARGEST_SCORE, _LARGEST_SCORE))


def constant_tree(scores: Floats, levels: Integers) -> Tree:
    tree = blank_tree(1, len(scores))
    tree.table[0], tree.share[0] = scores, 1.0
    return compacted(tree, levels)


def fit_boosting(dataset: Dataset, *, seed: int, jobs: int, trees: int = 125) -> AdditiveTrees:
    """The scores start at the log prior, so that the first stumps are not spent on the base rate."""
    grower, prior, labels = Grower.of(dataset), class_prior(dataset), dataset.labels
    rivals, total = np.count_nonzero(dataset.class_weights()) - 1, dataset.weights.sum()
    stumps = [constant_tree(np.log(prior), grower.sample.levels)]
    weights = dataset.weights / prior[labels]
    for _ in range(trees):
        weights *= total / weights.sum()
        stump = grower.grow(weights, _STUMP)
        if len(stump.column) == 1:
            break
        stump = stump._replace(table=np.eye(dataset.classes)[stump.table.argmax(axis=1)])
        right = summed_outputs([stump], grower.sample.columns)[np.arange(len(labels)), labels]
        hits, misses = (weights * right).sum(), (weights * (1 - right)).sum()
        # Half a row more, shared as by chance, keeps the vote of a faultless stump finite.
        vote = np.log((rivals * hits + 0.5) / (misses + 0.5))
        if vote <= 0:
            break
        stumps.append(stump._replace(table=vote * stump.table))
        if not misses:
            break
        weights *= np.exp(-vote * right)
    return AdditiveTrees(grower.sample.levels, prior, stumps)
