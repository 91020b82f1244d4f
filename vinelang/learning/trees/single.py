"""One tree, as a classifier and as a list of rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Vocabulary
from vinelang.learning.stored import require, stored_floats, stored_integers, stored_prior
from vinelang.learning.trees.layout import Tree
from vinelang.learning.trees.tree import class_rates, column_gains, stored_trees, summed_outputs, tree_arrays

# What a path asks of a column: the bounds of a number, or a list of codes.
Condition = tuple[float, float] | list[int]


@dataclass(frozen=True, eq=False)
class SingleTree(BlockwiseClassifier):
    """The tree's table holds probabilities, and `sizes` the training weight of each node."""

    levels: Integers
    prior: Floats
    tree: Tree
    sizes: Floats

    @classmethod
    def from_counts(cls, tree: Tree, levels: Integers, prior: Floats, strength: float) -> Self:
        return cls(levels, prior, tree._replace(table=class_rates(tree, prior, strength)), tree.table.sum(axis=1))

    def block_probabilities(self, columns: Floats) -> Floats:
        return summed_outputs([self.tree], columns)

    def importance(self) -> Floats:
        return column_gains(self.tree, len(self.levels))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"levels": self.levels, "prior": self.prior, "sizes": self.sizes} | tree_arrays([self.tree])

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        tree, *others = stored_trees(arrays, levels, len(prior), 0.0, 1.0)
        require(not others, "nodes")
        return cls(levels, prior, tree, stored_floats(arrays, "sizes", (len(tree.column),), 0.0))

    def tables(self, vocabulary: Vocabulary) -> dict[str, pd.DataFrame]:
        """A rule per leaf, with its class, its training rows and the probability of each class."""
        leaves, rules = [], []
        for leaf, path in self._paths():
            leaves.append(leaf)
            rules.append(" and ".join(_spelt(column, path[column], vocabulary) for column in path) or "always")
        rates = self.tree.table[leaves]
        classes = [vocabulary.classes[label] for label in rates.argmax(axis=1)]
        parts = {"rule": rules, "class": classes, "rows": self.sizes[leaves]}
        parts |= {f"p({name})": rates[:, label] for label, name in enumerate(vocabulary.classes)}
        return {"rules": pd.DataFrame(parts, pd.RangeIndex(1, len(leaves) + 1, name="leaf"))}

    def _paths(self) -> Iterator[tuple[int, dict[int, Condition]]]:
        waiting: list[tuple[int, dict[int, Condition]]] = [(0, {})]
        while waiting:
            node, path = waiting.pop()
            if not self.tree.branches[node]:
                yield node, path
            column = int(self.tree.column[node])
            for branch in reversed(range(self.tree.branches[node])):
                narrowed = self._narrowed(path.get(column), node, branch)
                waiting.append((self.tree.first_child[node] + branch, path | {column: narrowed}))

    def _narrowed(self, before: Condition | None, node: int, branch: int) -> Condition:
        if levels := self.levels[self.tree.column[node]]:
            codes = np.flatnonzero(self.tree.routes[self.tree.first_route[node] :][:levels] == branch)
            return (codes if before is None else np.intersect1d(codes, before)).tolist()
        low, high = before or (-np.inf, np.inf)
        threshold = self.tree.threshold[node]
        return (max(low, threshold), high) if branch else (low, min(high, threshold))


def _spelt(column: int, condition: Condition, vocabulary: Vocabulary) -> str:
    name = vocabulary.columns[column]
    if isinstance(condition, list):
        levels = [vocabulary.levels[column][code] for code in condition]
        return f"{name} = {levels[0]}" if len(levels) == 1 else f"{name} in {{{', '.join(levels)}}}"
    low, high = condition
    if low == -np.inf:
        return f"{name} <= {high:.10g}"
    return f"{name} > {low:.10g}" if high == np.inf else f"{low:.10g} < {name} <= {high:.10g}"
