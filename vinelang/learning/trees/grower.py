"""Growing trees on one dataset, which is sorted once for all of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset
from vinelang.learning.trees import growing
from vinelang.learning.trees.layout import MISSING_KEY, ROW_BITS, Growth, Sample, Scratch, Segments, Tree
from vinelang.learning.trees.tree import blank_tree, compacted


class Grower:
    def __init__(self, sample: Sample, classes: int, keys: Integers) -> None:
        """`keys` has a row for each numeric column, which orders its values, and is used up."""
        self.sample, self.classes = sample, classes
        keys <<= ROW_BITS
        keys |= np.arange(len(sample.labels))
        keys.sort(axis=1)
        self._entries = keys

    @classmethod
    def of(cls, dataset: Dataset) -> Grower:
        levels = np.array(dataset.levels, np.int64)
        columns = np.require(dataset.values.T, requirements=["C", "W"])
        keys = np.empty((np.count_nonzero(levels == 0), len(dataset.labels)), np.int64)
        for ranks, column in zip(keys, np.flatnonzero(levels == 0), strict=True):
            ranks[:] = np.unique(columns[column], return_inverse=True)[1]
            ranks[np.isnan(columns[column])] = MISSING_KEY
        return cls(Sample(columns, levels, dataset.labels), dataset.classes, keys)

    @classmethod
    def of_singles(cls, bits: Integers, labels: Integers, classes: int) -> Grower:
        """For the bits of single-precision columns without gaps. They become the keys, which then hold the values."""
        for own in bits:
            signs = own >> 63
            own &= MISSING_KEY
            own ^= signs
            own -= signs
        return cls(Sample(np.empty((len(bits), 0)), np.zeros(len(bits), np.int64), labels), classes, bits)

    def grow(self, weights: Floats, growth: Growth, seed: int = 0, *, only: bool = False) -> Tree:
        """A tree on the rows of positive weight, with class weights in its table.

        The `only` tree has all the rows, and uses up the sorted columns in place of a copy.
        """
        rows = np.flatnonzero(inside := weights > 0)
        scratch, stack = self._scratch(weights), Segments(rows, weights[rows], self._entries)
        if not only:
            entries = np.empty((len(self._entries), len(rows) + 1), np.int64)
            for source, target in zip(self._entries, entries, strict=True):
                growing.keep_inside(source, target, inside)
            stack = Segments(np.append(rows, 0), np.append(stack.weights, 0.0), entries)
        tree = blank_tree(1024, self.classes)
        tree.table[0], tree.share[0] = np.bincount(self.sample.labels, weights, self.classes), 1.0
        frames = np.zeros((32, growing.GAPS + 1), np.int64)
        frames[0, growing.END], frames[0, growing.NEXT] = len(rows), -1
        state = np.array([1, 1, 0, seed % 2147483646 + 1])
        while (stop := growing.grow(self.sample, growth, tree, stack, frames, state, scratch)) != growing.DONE:
            if stop == growing.TREE_FULL:
                tree = Tree(*(_doubled(array) for array in tree))
            elif stop == growing.STACK_FULL and state[growing.FRAMES] == len(frames):
                frames = _doubled(frames)
            elif stop == growing.STACK_FULL:
                stack = Segments(*(_doubled(array, -1) for array in stack))
        return compacted(tree, self.sample.levels)

    def _scratch(self, weights: Floats) -> Scratch:
        levels = self.sample.levels
        widest = int(levels.max(initial=2))
        places = max(len(weights), widest)
        return Scratch(
            weight=np.empty(len(weights)),
            branch=np.empty(len(weights), np.int32),
            sorted_weight=np.empty(places),
            sorted_label=np.empty(places, np.int64),
            running=np.empty(places),
            cut=np.empty(places, np.int64),
            left=np.empty(places),
            class_left=np.empty(places),
            purity=np.empty(places),
            level_table=np.empty((widest, self.classes)),
            offset=np.empty(widest + 1, np.int64),
            cursor=np.empty(widest + 1, np.int64),
            sorted_as=np.cumsum(levels == 0) - 1,
            last_below=np.zeros(len(levels), np.int64),
            drawn=np.arange(len(levels)),
            gain=np.zeros(len(levels)),
            split_entropy=np.zeros(len(levels)),
            routes=np.empty((len(levels), widest), np.int32),
        )


def _doubled(array: NDArray[Any], axis: int = 0) -> NDArray[Any]:
    return np.concatenate([array, np.zeros_like(array)], axis)
