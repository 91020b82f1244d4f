"""What the learners share in predicting: checked input, taken a block of rows at a time."""

from abc import abstractmethod

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.admission import LARGEST_VALUE
from vinelang.learning.classifiers import Classifier
from vinelang.learning.probability import normalised

# No class is ever impossible, however far a row lies from its training rows.
LEAST_PROBABILITY = 1e-9
_CELLS_PER_BLOCK = 2_000_000


class BlockwiseClassifier(Classifier):
    """Blocks bound the memory, and let Ctrl-C through between kernels."""

    levels: Integers
    prior: Floats

    @abstractmethod
    def block_probabilities(self, columns: Floats) -> Floats:
        """`columns` is (k, m), the caller's to change. It holds nothing but valid codes, moderate numbers and NaN."""

    def block_rows(self) -> int:
        return max(_CELLS_PER_BLOCK // max(len(self.levels), 1), 1024)

    def probabilities(self, values: Floats) -> Floats:
        if values.ndim != 2 or values.shape[1] != len(self.levels):
            raise InputError(f"the model takes {counted(len(self.levels), 'column')}, not the shape {values.shape}")
        found = np.empty((len(values), len(self.prior)), order="F")
        step = max(1, self.block_rows())
        for start in range(0, len(values), step):
            found[start : start + step] = self.block_probabilities(self._columns(values[start : start + step]))
        found += LEAST_PROBABILITY
        return normalised(found)

    def _columns(self, values: Floats) -> Floats:
        columns = np.clip(values.T, -LARGEST_VALUE, LARGEST_VALUE, dtype=np.float64, order="C")
        for column in np.flatnonzero(self.levels):
            codes = columns[column]
            codes[(codes < 0) | (codes >= self.levels[column])] = np.nan
        return columns
