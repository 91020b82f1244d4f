"""What a learner sees: numbers and level codes. Their names travel apart, for the tables that people read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is (n, k) with NaN for missing. A column with `levels` above 0 holds the codes 0 to levels - 1.

    `labels` count from 0 and stay below `classes`. A row of weight 2 counts as two rows.
    Rows with the same number in `groups` are held out together.
    """

    values: NDArray[np.float64]
    levels: tuple[int, ...]
    labels: NDArray[np.int64]
    classes: int
    weights: NDArray[np.float64]
    groups: NDArray[np.int64] | None = None

    def rows(self, index: NDArray[Any] | slice) -> Dataset:
        kept = np.arange(len(self.labels))[index]
        values, groups = self.values.T.take(kept, axis=1).T, None if self.groups is None else self.groups[kept]
        return Dataset(values, self.levels, self.labels[kept], self.classes, self.weights[kept], groups)

    def units(self) -> NDArray[np.int64]:
        """Each row's group, counted from 0 without gaps. With no groups, each row is one."""
        return np.arange(len(self.labels)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    def class_weights(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64)


@dataclass(frozen=True)
class Vocabulary:
    """The names of the columns, of each column's levels (none if it is numeric) and of the classes."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    classes: tuple[str, ...]
