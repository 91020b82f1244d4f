"""What a learner sees: numbers and level codes. Their names travel apart, for the tables that people read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is (n, k) with NaN for missing. A column with `levels` above 0 holds the codes 0 to levels - 1.

    `labels` count from 0 and stay below `classes`. A row of weight 2 counts as two rows.
    """

    values: NDArray[np.float64]
    levels: tuple[int, ...]
    labels: NDArray[np.int64]
    classes: int
    weights: NDArray[np.float64]

    def rows(self, index: NDArray[Any] | slice) -> Dataset:
        return replace(self, values=self.values[index], labels=self.labels[index], weights=self.weights[index])

    def class_weights(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64)


@dataclass(frozen=True)
class Vocabulary:
    """The names of the columns, of each column's levels (none if it is numeric) and of the classes."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    classes: tuple[str, ...]
