"""The trees past a truncation, kept as far as held-out rows bear them out.

Whitened by their truncated vine, the rows would be uncorrelated if it were the whole truth. The principal
axes of the whitened rows show what it misses, but with few rows their variances are mostly chance. So each
axis gets the variance that the axis of the same rank has on rows that took no part in finding it.
"""

from __future__ import annotations

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.correlation import truncated_correlation
from vinelang.estimation.trees import PartialVine

_FOLDS = 5
_NULL = 1e-10  # times the largest variance


def shrunk_vectors(centred: Floats, vine: PartialVine) -> Floats:
    """A square root, shape (p, p), of the covariance of `centred`, shape (p, n), shrunk towards the vine."""
    p, n = centred.shape
    # One more typical row, in case a heavily tied variable varies in one fold alone.
    floor = (centred**2).mean(axis=1)

    def principal_axes(sample: Floats) -> tuple[Floats, Floats, Floats]:
        spread = np.sqrt(((sample**2).sum(axis=1) + floor) / (sample.shape[1] + 1))
        root = spread[:, None] * np.linalg.cholesky(truncated_correlation(sample, vine))
        whitened = np.linalg.solve(root, sample)
        variances, axes = np.linalg.eigh(whitened @ whitened.T)
        return root, variances, axes

    held_out, folds = np.zeros(p), np.arange(n) % _FOLDS
    for fold in range(_FOLDS):
        root, variances, axes = principal_axes(centred[:, folds != fold])
        squares = ((axes.T @ np.linalg.solve(root, centred[:, folds == fold])) ** 2).sum(axis=1)
        held_out += _share_among_null_axes(squares, variances) / n
    root, variances, axes = principal_axes(centred)
    return root @ axes * np.sqrt(_share_among_null_axes(_increasing(held_out), variances))


def _share_among_null_axes(values: Floats, variances: Floats) -> Floats:
    """Axes that no row reaches come in an arbitrary rotation, so they must all be treated alike."""
    null = variances <= _NULL * variances[-1]
    return np.where(null, values[null].sum() / max(null.sum(), 1), values)


def _increasing(values: Floats) -> Floats:
    """The nearest increasing sequence, by pooling adjacent violators."""
    totals: list[float] = []
    counts: list[int] = []
    for total in values.tolist():
        count = 1
        while totals and totals[-1] * count > total * counts[-1]:
            total, count = total + totals.pop(), count + counts.pop()
        totals.append(total)
        counts.append(count)
    return np.repeat(np.divide(totals, counts), counts)
