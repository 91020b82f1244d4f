"""What a learner may assume of its data and settings. The kernels index by these values without looking."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from vinelang.errors import InputError, suggestion
from vinelang.learning.dataset import Dataset

TAN_SCORES = ("aic", "mdl", "entropy")
# Squares of values beyond this overflow.
LARGEST_VALUE = 1e150
_LEAST_WHOLE = {"k": 1, "trees": 1, "features": 1, "group": 1, "min_leaf": 1, "folds": 2}
_MOST_FRACTION = {"confidence": 0.5, "rate": 1.0}


def check_settings(settings: Mapping[str, object]) -> None:
    for name, value in settings.items():
        if name in _LEAST_WHOLE and (name, value) != ("features", None):
            if not isinstance(value, Integral) or int(value) < _LEAST_WHOLE[name]:
                raise InputError(f"`{name}` must be a whole number from {_LEAST_WHOLE[name]}, not {value}", about=name)
        elif name in _MOST_FRACTION:
            if not isinstance(value, Real) or not 0 < float(value) <= _MOST_FRACTION[name]:
                raise InputError(f"`{name}` must be above 0 and at most {_MOST_FRACTION[name]:g}", about=name)
        elif name == "score" and value not in TAN_SCORES:
            raise InputError(f"there is no score {value!r}", suggestion(str(value), TAN_SCORES, "scores"), about=name)


def admitted(dataset: Dataset) -> Dataset:
    """`dataset` in the kernels' types and without its rows of weight zero."""
    values, weights = np.asarray(dataset.values, np.float64), np.require(dataset.weights, np.float64, ["C", "W"])
    labels = np.require(dataset.labels, np.int64, ["C", "W"])
    if values.shape != (len(labels), len(dataset.levels)) or weights.shape != labels.shape:
        raise InputError("the values, levels, labels and weights differ in size")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("a weight is negative, infinite or missing", "leave those rows out", about="weights")
    if not weights.any():
        raise InputError("there is no row with a weight above zero to learn from", about="weights")
    if labels.min() < 0 or labels.max() >= dataset.classes:
        raise InputError(f"the labels must run from 0 to {dataset.classes - 1}")
    lows, highs = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    for place, (levels, low, high) in enumerate(zip(dataset.levels, lows, highs, strict=True), 1):
        if levels and (low < 0 or high >= levels):
            raise InputError(f"the codes of predictor {place} must run from 0 to {levels - 1}")
        if max(-low, high) > LARGEST_VALUE:
            raise InputError(f"predictor {place} has a value beyond {LARGEST_VALUE:g}", "make it missing, or rescale")
    dataset = replace(dataset, values=values, labels=labels, weights=weights)
    return dataset if weights.all() else dataset.rows(weights > 0)
