"""The baselines: set the small entries of the correlation matrix, or of its inverse, to zero."""

import numpy as np

from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE
from vinelang.estimation.sparse.problem import NEGLIGIBLE, inverse, partial_correlations
from vinelang.estimation.sparse.settings import Threshold

_REPAIRED_EIGENVALUE = 0.05


def _inverse_of_any(correlation: Floats) -> Floats:
    pseudo = np.linalg.pinv(correlation, rtol=SMALLEST_EIGENVALUE, hermitian=True)
    return (pseudo + pseudo.T) / 2


def strengths(correlation: Floats, of: str) -> Floats:
    """What is compared with the threshold. A singular matrix gives the partials of its pseudo-inverse."""
    if of == "covariance":
        return correlation - np.eye(len(correlation))
    return partial_correlations(_inverse_of_any(correlation))


def threshold(correlation: Floats, rule: Threshold, allowed: Flags) -> tuple[Floats, Floats, float]:
    """The precision, the entries that were kept, and the factor by which they had to shrink.

    Thresholding can lose positive definiteness. Shrinking all entries alike restores it and keeps the zeros.
    """
    identity, entries = np.eye(len(correlation)), strengths(correlation, rule.of)
    kept = np.where(allowed & (np.abs(entries) > max(rule.beta, NEGLIGIBLE)), entries, 0.0)
    sign = 1 if rule.of == "covariance" else -1
    before, after = (1 + np.linalg.eigvalsh(sign * each)[0] for each in (entries, kept))
    floor = min(before, _REPAIRED_EIGENVALUE) if before > SMALLEST_EIGENVALUE else _REPAIRED_EIGENVALUE
    shrinkage = 1.0 if after >= floor / 2 else float((1 - _REPAIRED_EIGENVALUE) / (1 - after))
    matrix = identity + sign * shrinkage * kept
    if rule.of == "covariance":
        return inverse(matrix), kept, shrinkage
    # Scaled so that each variable keeps its variance.
    deviations = np.sqrt(inverse(matrix).diagonal())
    return matrix * np.outer(deviations, deviations), kept, shrinkage
