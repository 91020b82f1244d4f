"""The Gram matrix of a sparse design."""

from typing import Any

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import kernel


def sparse_gram(matrix: Any, weights: Floats) -> Floats:
    matrix.sort_indices()
    # Unsigned positions spare the kernel a test for negative ones.
    starts, columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    lower = np.zeros((matrix.shape[1],) * 2)
    _add_products(starts, columns, matrix.data, np.ascontiguousarray(weights), lower)
    return lower + np.tril(lower, -1).T


@kernel
def _add_products(starts: Any, columns: Any, entries: Floats, weights: Floats, lower: Floats) -> None:
    for row in range(len(weights)):
        if weights[row] != 0:
            for first in range(starts[row], starts[row + 1]):
                scaled, line = weights[row] * entries[first], lower[columns[first]]
                for second in range(starts[row], first + np.uint64(1)):
                    line[columns[second]] += scaled * entries[second]
