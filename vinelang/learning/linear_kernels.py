"""Passes over the rows of a sparse design. A row of weight 0 costs nothing, so a fold needs no copy."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import kernel, summing_kernel


class Rows(NamedTuple):
    """A CSR matrix. Unsigned positions spare the kernels a test for negative ones."""

    starts: Any
    columns: Any
    entries: Floats
    width: int

    @classmethod
    def of(cls, matrix: Any) -> Rows:
        matrix.sort_indices()
        columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.uint64), columns, matrix.data, matrix.shape[1])

    def gram(self, weights: Floats) -> Floats:
        """X' diag(weights) X."""
        lower = np.zeros((self.width, self.width))
        _add_products(self.starts, self.columns, self.entries, np.ascontiguousarray(weights), lower)
        return lower + np.tril(lower, -1).T


@kernel
def _add_products(starts: Any, columns: Any, entries: Floats, weights: Floats, lower: Floats) -> None:
    for row in range(len(weights)):
        if weights[row] != 0:
            for first in range(starts[row], starts[row + 1]):
                scaled, line = weights[row] * entries[first], lower[columns[first]]
                for second in range(starts[row], first + np.uint64(1)):
                    line[columns[second]] += scaled * entries[second]


@summing_kernel
def logistic_pass(
    rows: Rows, coefficients: Floats, offset: Floats, events: Floats, weights: Floats, gradient: Floats, slopes: Floats
) -> float:
    """The weighted log loss. Fills in its `gradient`, and its second derivative at each row in `slopes`."""
    starts, columns, entries = rows.starts, rows.columns, rows.entries
    loss = 0.0
    gradient[:] = 0
    for row in range(len(weights)):
        weight = weights[row]
        if weight == 0:
            continue
        score = offset[row]
        for at in range(starts[row], starts[row + 1]):
            score += entries[at] * coefficients[columns[at]]
        odds = math.exp(-abs(score))
        larger = 1 / (1 + odds)
        loss += weight * (max(score, 0.0) - events[row] * score - math.log(larger))
        slopes[row] = weight * max(odds * larger * larger, 1e-12)
        residual = weight * ((larger if score > 0 else odds * larger) - events[row])
        for at in range(starts[row], starts[row + 1]):
            gradient[columns[at]] += residual * entries[at]
    return loss
