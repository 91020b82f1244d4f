"""How far an estimated covariance lies from the true one. Neither measure depends on its size."""

import numpy as np

from vinelang.estimation.arrays import Floats


def shape_error(estimate: Floats, truth: Floats) -> float:
    """sum(e - log e - 1) over the eigenvalues e of truth^-1 estimate, scaled to a product of 1."""
    whitener = np.linalg.inv(np.linalg.cholesky(truth))
    logs = np.log(np.linalg.eigvalsh(whitener @ estimate @ whitener.T))
    return float(np.expm1(logs - logs.mean()).sum())


def thin_angle(estimate: Floats, truth: Floats) -> float:
    """Degrees between the two directions of least variance."""
    first, second = (np.linalg.eigh(matrix).eigenvectors[:, 0] for matrix in (estimate, truth))
    return float(np.degrees(np.arccos(min(1.0, abs(float(first @ second))))))
