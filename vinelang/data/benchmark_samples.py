"""Simulated samples with outliers. Each comes with the covariance that an estimator should find."""

import numpy as np
from numpy.typing import NDArray

from vinelang.errors import InputError, suggestion

Floats = NDArray[np.float64]

SCENARIOS = ("clean", "t3", "point", "crash", "cells")


def barrow_wheel(
    n: int, p: int, rng: np.random.Generator, *, thickness: float = 0.05, axle_width: float = 0.1
) -> tuple[Floats, Floats]:
    """A flat normal wheel with 1 / p of the rows along its axle (Zhu 2014, Definition 2.5.1).

    Returns the sample, shape (n, p), and the sample covariance of the wheel's own rows.
    """
    if p < 2 or n - n // p <= p:
        raise InputError(
            f"a barrow wheel cannot have {n} rows and {p} columns",
            "give at least 2 columns, and several times as many rows",
        )
    on_axle = _some_rows(n, n // p, rng)
    count = int(on_axle.sum())
    x = rng.standard_normal((n, p))
    x[:, 0] *= thickness
    x[on_axle] *= axle_width
    x[on_axle, 0] = np.sqrt(rng.chisquare(p - 1, count)) * rng.choice([-1, 1], count)
    # The reflection that takes the first axis to the space diagonal.
    mirror = np.eye(p)[0] - p**-0.5
    x -= np.outer(x @ mirror, 2 * mirror / (mirror @ mirror))
    x /= x.std(axis=0, ddof=1)
    return x, np.cov(x[~on_axle], rowvar=False)


def contaminated(n: int, p: int, rng: np.random.Generator, scenario: str = "clean") -> tuple[Floats, Floats]:
    """A sample, shape (n, p), from a random three-factor correlation matrix, and that matrix.

    clean: normal. t3: multivariate t with 3 degrees of freedom, of which the matrix is the scatter.
    point: 20% of rows in a tight cluster, 3 sqrt(p) standard deviations along the thinnest direction.
    crash: 10% of rows N(-4, 1.5^2) in every column. cells: 5% of cells set to 8 or -8.
    """
    if scenario not in SCENARIOS:
        raise InputError(f"`{scenario}` is not a scenario", suggestion(scenario, SCENARIOS, "scenarios"))
    truth = _factor_correlation(p, rng)
    x = rng.standard_normal((n, p)) @ np.linalg.cholesky(truth).T
    if scenario == "t3":
        x /= np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    elif scenario == "point":
        variances, directions = np.linalg.eigh(truth)
        rows = _some_rows(n, n // 5, rng)
        x[rows] = 0.3 * x[rows] + 3 * np.sqrt(p * variances[0]) * directions[:, 0]
    elif scenario == "crash":
        x[_some_rows(n, n // 10, rng)] = rng.normal(-4, 1.5, (n // 10, p))
    elif scenario == "cells":
        cells = rng.random((n, p)) < 0.05
        x[cells] = rng.choice([-8.0, 8.0], cells.sum())
    return x, truth


def _some_rows(n: int, count: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    return rng.permutation(n) < count


def _factor_correlation(p: int, rng: np.random.Generator) -> Floats:
    loadings = rng.normal(0, 0.5, (p, 3))
    loadings[:, 0] += 0.7
    covariance = loadings @ loadings.T + np.diag(rng.uniform(0.3, 1, p))
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)
