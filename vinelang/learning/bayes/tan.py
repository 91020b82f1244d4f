"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.bayes.discretising import bin_codes, supervised_cuts
from vinelang.learning.blockwise import BlockwiseClassifier
from vinelang.learning.classifiers import Arrays
from vinelang.learning.dataset import Dataset, Vocabulary
from vinelang.learning.moments import class_counts, codes_of
from vinelang.learning.probability import class_prior, entropy_mass, information, softmax
from vinelang.learning.stored import cut_up, require, stored_floats, stored_integers, stored_prior

# Two columns whose joint table would be larger are never linked.
MOST_CELLS = 1_000_000
SMOOTHING_ROWS = 5.0
_CELLS_PER_BLOCK = 4_000_000


@dataclass(frozen=True, eq=False)
class TreeAugmentedBayes(BlockwiseClassifier):
    """A column's states are its levels or bins. `order` lists parents before children, and a root's parent is -1.

    `rates[j]` is (classes, parent's states, own states), with zeros for a level that never occurred. `links` is each
    column's mutual information with its parent given the class, and `gains` that with the class given its parent.
    """

    levels: Integers
    prior: Floats
    cuts: list[Floats]
    order: Integers
    parents: Integers
    rates: list[Floats]
    links: Floats
    gains: Floats

    def block_rows(self) -> int:
        states = sum(rates.shape[2] for rates in self.rates)
        return min(super().block_rows(), _CELLS_PER_BLOCK // max(states * len(self.prior), 1))

    def block_probabilities(self, columns: Floats) -> Floats:
        """Messages pass from the leaves to the roots, which sums exactly over whatever is missing."""
        scores = np.tile(np.log(self.prior)[:, None], columns.shape[1])
        from_children: dict[int, Floats] = {}
        for column in self.order[::-1]:
            rates, parent = self.rates[column], self.parents[column]
            codes = _states(columns[column], self.levels[column], self.cuts[column])
            unknown = ~np.append(rates.any(axis=(0, 1)), False)[codes]
            possible = (codes == np.arange(rates.shape[2])[:, None]) | unknown
            message = rates @ (possible * from_children.pop(column, 1.0))
            if parent in from_children:
                message *= from_children[parent]
            largest = np.maximum(message.max(axis=1), 1e-300)
            scores += np.log(largest)
            if parent >= 0:
                from_children[parent] = message / largest[:, None]
        return softmax(scores.T)

    def importance(self) -> Floats:
        return self.gains

    def arrays(self) -> dict[str, NDArray[Any]]:
        return vars(self) | {
            "cut_counts": np.array([len(cuts) for cuts in self.cuts], np.int64),
            "cuts": np.concatenate([np.empty(0), *self.cuts]),
            "rates": np.concatenate([np.empty(0), *(rates.ravel() for rates in self.rates)]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        levels, prior = stored_integers(arrays, "levels", (None,)), stored_prior(arrays)
        cut_counts = stored_integers(arrays, "cut_counts", levels.shape)
        cuts = cut_up(stored_floats(arrays, "cuts", (int(cut_counts.sum()),)), cut_counts)
        require(all((np.diff(own) > 0).all() for own in cuts), "cuts")
        order = stored_integers(arrays, "order", levels.shape)
        require((np.sort(order) == np.arange(len(levels))).all(), "order")
        parents = stored_integers(arrays, "parents", levels.shape, -1, len(levels) - 1)
        places = np.argsort(order)
        require(((parents < 0) | (places[parents] < places)).all(), "parents")
        states = np.where(levels, levels, cut_counts + 1)
        shapes = [
            (len(prior), int(states[up]) if up >= 0 else 1, int(own)) for up, own in zip(parents, states, strict=True)
        ]
        sizes = [classes * given * own for classes, given, own in shapes]
        flat = cut_up(stored_floats(arrays, "rates", (sum(sizes),), 0.0, 1.0), np.array(sizes, np.int64))
        rates = [cells.reshape(shape) for cells, shape in zip(flat, shapes, strict=True)]
        links, gains = (stored_floats(arrays, name, levels.shape, 0.0) for name in ("links", "gains"))
        return cls(levels, prior, cuts, order, parents, rates, links, gains)

    def tables(self, vocabulary: Vocabulary) -> dict[str, pd.DataFrame]:
        """The links between predictors, and by class the probability of each value given the parent's."""
        names = vocabulary.columns
        linked = [column for column in np.argsort(-self.links, kind="stable") if self.parents[column] >= 0]
        edges = pd.DataFrame(
            [(names[self.parents[column]], names[column], self.links[column]) for column in linked],
            columns=["parent", "child", "information"],
        )
        keys, rows = [("(prior)", "", "")], [self.prior]
        for column, parent in enumerate(self.parents):
            conditions = {0: ""}
            if parent >= 0:
                conditions = {state: f"{names[parent]}: {name}" for state, name in self._named(parent, vocabulary)}
            for given, condition in conditions.items():
                for state, value in self._named(column, vocabulary):
                    keys.append((names[column], condition, value))
                    rows.append(self.rates[column][:, given, state])
        index = pd.MultiIndex.from_tuples(keys, names=["column", "given", "value"])
        return {"edges": edges, "tables": pd.DataFrame(rows, index, list(vocabulary.classes))}

    def _named(self, column: int, vocabulary: Vocabulary) -> list[tuple[int, str]]:
        """The states that occurred."""
        names = list(vocabulary.levels[column]) or ["any"]
        if cuts := [f"{cut:.10g}" for cut in self.cuts[column]]:
            names = [f"<= {cuts[0]}", *(f"({low}, {high}]" for low, high in pairwise(cuts)), f"> {cuts[-1]}"]
        return [(int(state), names[state]) for state in np.flatnonzero(self.rates[column].any(axis=(0, 1)))]


class _Counter:
    """A dataset in states, and its tables of counts. Each table takes the rows where its columns are known."""

    def __init__(self, dataset: Dataset, cuts: list[Floats]) -> None:
        self._dataset = dataset
        self.sizes = [levels or len(own) + 1 for levels, own in zip(dataset.levels, cuts, strict=True)]
        self._codes = [_states(*column) for column in zip(dataset.values.T, dataset.levels, cuts, strict=True)]
        self.singles = [class_counts(dataset, *column) for column in zip(self._codes, self.sizes, strict=True)]

    def pair(self, first: int, second: int) -> Floats:
        """(classes, first's states, second's states)."""
        shape = (self.sizes[first] + 1, self.sizes[second] + 1)
        counts = class_counts(self._dataset, self._codes[first] * shape[1] + self._codes[second], shape[0] * shape[1])
        return counts.reshape(-1, *shape)[:, :-1, :-1]


def fit_tan(dataset: Dataset, *, seed: int, jobs: int, score: str = "aic") -> TreeAugmentedBayes:
    levels, total = np.array(dataset.levels, np.int64), dataset.weights.sum()
    cuts = [np.empty(0) if count else supervised_cuts(dataset, column) for column, count in enumerate(levels)]
    counter = _Counter(dataset, cuts)
    parameter_cost = {"aic": 1.0, "mdl": max(np.log(total), 0.0) / 2, "entropy": 0.0}[score]
    free = [np.count_nonzero(counts.any(axis=0)) - 1 for counts in counter.singles]
    classes = np.count_nonzero(dataset.class_weights())
    links, worth = np.zeros((2, len(levels), len(levels)))
    for first, second in combinations([column for column, count in enumerate(free) if count > 0], 2):
        if counter.sizes[first] * counter.sizes[second] * dataset.classes <= MOST_CELLS:
            link = links[first, second] = _conditional_information(counter.pair(first, second))
            worth[first, second] = link - parameter_cost * classes * free[first] * free[second]
    relevance = np.array([information(counts) for counts in counter.singles])
    order, parents = _spanning_forest(worth + worth.T - 1e-10 * total, relevance)

    rates, gains = [], np.zeros(len(levels))
    for column, parent in enumerate(parents):
        counts = counter.singles[column][:, None] if parent < 0 else counter.pair(parent, column)
        smoothed = counter.singles[column] + 0.5 * counter.singles[column].any(axis=0)
        own = (smoothed / np.maximum(smoothed.sum(axis=1, keepdims=True), 0.5))[:, None]
        # A thin row of the table leans on the column's rates without its parent.
        leaning = (counts + SMOOTHING_ROWS * own) / (counts.sum(axis=2, keepdims=True) + SMOOTHING_ROWS)
        rates.append(own if parent < 0 else leaning)
        gains[column] = _conditional_information(counts.transpose(1, 0, 2)) / total
    own_links = np.where(parents < 0, 0.0, (links + links.T)[np.arange(len(levels)), parents]) / total
    return TreeAugmentedBayes(levels, class_prior(dataset), cuts, order, parents, rates, own_links, gains)


def _states(values: Floats, levels: int, cuts: Floats) -> Integers:
    return codes_of(values, levels) if levels else bin_codes(values, cuts)


def _conditional_information(counts: Floats) -> float:
    """Between the last two axes given the first, in nats, times the total."""
    by_second = counts.transpose(1, 0, 2)
    return max(0.0, float(entropy_mass(by_second.sum(axis=2)).sum() - entropy_mass(by_second).sum()))


def _spanning_forest(worth: Floats, relevance: Floats) -> tuple[Integers, Integers]:
    """Prim's algorithm on the links of positive worth. Each tree's root is its most relevant column."""
    order, parents = np.empty(len(worth), np.int64), np.full(len(worth), -1)
    offers, outside = np.zeros(len(worth)), np.ones(len(worth), np.bool_)
    for place in range(len(worth)):
        keys = offers if offers[outside].any() else relevance
        joining = order[place] = np.argmax(np.where(outside, keys, -1.0))
        outside[joining] = False
        better = outside & (worth[joining] > offers)
        offers[better], parents[better] = worth[joining, better], joining
    return order, parents
