"""Classifiers, their tuning and validation. The scikit-learn classes load on first use, since that takes a second."""

from importlib import import_module

_HOMES = {
    "C45": "scikit_learners",
    "GroupLassoLogistic": "scikit_linear",
    "RotationForest": "scikit_learners",
    "TAN": "scikit_learners",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> type:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
