"""Mahalanobis distances, and what the normal distribution says about them."""

import numpy as np
from scipy.special import chdtr, chdtri

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter, correlation_of


def distances(x: Floats, scatter: Scatter) -> Floats:
    """The distance of each row of `x`, shape (n, p), from the location, in the covariance's metric."""
    # Through the correlation matrix, so that columns in very different units cost no accuracy.
    root = np.linalg.cholesky(correlation_of(scatter.covariance))
    whitening = np.linalg.inv(root) / np.sqrt(np.diag(scatter.covariance))
    whitened = whitening @ (x - scatter.location).T
    return np.sqrt(np.einsum("ij,ij->j", whitened, whitened))


def cutoff(level: float, p: int) -> float:
    """The distance within which the share `level` of normal rows with `p` columns lies."""
    if not 0 < level < 1:
        raise InputError(f"a level of {level:g} is out of range", "give one between 0 and 1, such as 97.5%")
    return float(np.sqrt(chdtri(p, 1 - level)))


def consistency(share: float, p: int) -> float:
    """The factor that restores a normal covariance from that of its central `share`."""
    return 1.0 if share == 1 else share / float(chdtr(p + 2, cutoff(share, p) ** 2))
