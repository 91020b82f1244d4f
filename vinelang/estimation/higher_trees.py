"""The trees past a truncation, kept as far as held-out rows bear them out.

Whitened by their truncated vine, the rows would be uncorrelated if it were the whole truth. The principal
axes of the whitened rows show what it misses, but with few rows their variances are mostly chance. So each
axis gets the variance that the axis of the same rank has on rows that took no part in finding it.
"""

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

    def whitened_by(sample: Floats) -> tuple[Floats, Floats]:
        spread = np.sqrt(((sample**2).sum(axis=1) + floor) / (sample.shape[1] + 1))
        root = spread[:, None] * np.linalg.cholesky(truncated_correlation(sample, vine))
        return root, np.asarray(np.linalg.solve(root, centred), np.float64)

    # Axes that no row reaches come in an arbitrary rotation, so they must all be treated alike.
    held_out, folds = np.zeros(p), np.arange(n) % _FOLDS
    for fold in range(_FOLDS):
        whitened = whitened_by(centred[:, folds != fold])[1]
        axes, tested = _principal_axes(whitened[:, folds != fold]), whitened[:, folds == fold]
        squares, null = ((axes.T @ tested) ** 2).sum(axis=1), p - axes.shape[1]
        held_out[null:] += squares
        held_out[:null] += max(np.vdot(tested, tested) - squares.sum(), 0) / max(null, 1)
    root, whitened = whitened_by(centred)
    axes, variances = _principal_axes(whitened), _increasing(held_out / n)
    null = p - axes.shape[1]
    rest = np.sqrt(variances[:null].sum() / max(null, 1))
    return rest * root + root @ axes * (np.sqrt(variances[null:]) - rest) @ axes.T


def _principal_axes(sample: Floats) -> Floats:
    """Those along which the sample varies, as columns in order of variance, from the smaller of its two products."""
    wide = len(sample) > sample.shape[1]
    variances, axes = np.linalg.eigh(sample.T @ sample if wide else sample @ sample.T)
    kept = variances > _NULL * variances[-1]
    return sample @ axes[:, kept] / np.sqrt(variances[kept]) if wide else axes[:, kept]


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
