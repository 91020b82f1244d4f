"""Running a scikit-learn estimator that a host program passes in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE, Scatter, checked_table, refuse_singular


def fresh(estimator: Any, seed: int) -> Any:
    """An unfitted copy. Any `random_state` that was left open gets `seed`, so that results repeat."""
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


@contextmanager
def refusals_of(estimator: Any) -> Iterator[None]:
    """By scikit-learn's convention these errors are about the data or the settings. Others are bugs, and pass."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, FloatingPointError) as error:
        message = f"{type(estimator).__name__} failed: {' '.join(str(error).split())}"
        raise InputError(message, "change its settings, or the table") from error


def foreign_covariance(x: Floats, estimator: Any, seed: int, names: Sequence[str] | None = None) -> Scatter:
    """The `covariance_` that the estimator learns, and its `location_` or else the mean."""
    name = type(estimator).__name__
    x, names = checked_table(x, names, 2, name)
    with refusals_of(estimator):
        fitted = fresh(estimator, seed).fit(x.copy())
    covariance = np.asarray(getattr(fitted, "covariance_", ()), np.float64)
    location = np.asarray(getattr(fitted, "location_", x.mean(axis=0)), np.float64)
    if covariance.shape != (len(names),) * 2 or location.shape != (len(names),):
        raise InputError(f"{name} learns no `covariance_` of these columns", "pass a covariance estimator")
    if not (np.isfinite(covariance).all() and np.isfinite(location).all()):
        raise InputError(f"{name} gave missing or infinite values", "change its settings, or the table")
    covariance = (covariance + covariance.T) / 2
    refuse_singular(covariance, names, f"the covariance of {name} is not positive definite", floor=SMALLEST_EIGENVALUE)
    return Scatter(location, covariance)
