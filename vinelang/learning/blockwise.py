"""What the learners share in predicting: checked input, taken a block of rows at a time."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.admission import LARGEST_VALUE
from vinelang.learning.classifiers import Classifier

# No class is ever impossible, however far a row lies from its training rows.
LEAST_PROBABILITY = 1e-9


class BlockwiseClassifier(Classifier):
    """Blocks bound the memory, and let Ctrl-C through between kernels."""

    levels: Integers
    prior: Floats

    @abstractmethod
    def block_probabilities(self, columns: Floats) -> Floats:
        """`columns` is (k, m), the caller's to change. It holds nothing but valid codes, moderate numbers and NaN."""

    def block_rows(self) -> int:
        return 8192

    def probabilities(self, values: Floats) -> Floats:
        if values.ndim != 2 or values.shape[1] != len(self.levels):
            raise InputError(f"the model takes {counted(len(self.levels), 'column')}, not the shape {values.shape}")
        found = np.empty((len(values), len(self.prior)))
        step = max(1, self.block_rows())
        for start in range(0, len(values), step):
            found[start : start + step] = self.block_probabilities(self._columns(values[start : start + step]))
        found += LEAST_PROBABILITY
        return found / found.sum(axis=1, keepdims=True)

    def _columns(self, values: Floats) -> Floats:
        columns = np.array(values.T, np.float64, order="C").clip(-LARGEST_VALUE, LARGEST_VALUE)
        levels = self.levels[:, None]
        columns[(levels > 0) & ((columns < 0) | (columns >= levels))] = np.nan
        return columns
