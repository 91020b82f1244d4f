"""Robust regression and covariance estimation on plain arrays.

Nothing is imported here, so that `settings` and `scatter` load without Numba. The scikit-learn estimators
`VineCovariance`, `MCDCovariance`, `OGKCovariance` and `SparseCovariance` load on first use.
"""

from importlib import import_module
from typing import Any

_ESTIMATORS = ("MCDCovariance", "OGKCovariance", "VineCovariance")


def __getattr__(name: str) -> Any:
    if name == "SparseCovariance":
        return import_module(f"{__name__}.sparse.scikit").SparseCovariance
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.scikit"), name)
