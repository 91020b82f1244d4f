"""From counts and scores to probabilities that can be used as they stand."""

from bisect import bisect_left
from functools import reduce

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset

_BLENDS = np.geomspace(0.002, 1.0, 120)
_LARGEST_SHIFT = 10.0


def class_prior(dataset: Dataset) -> Floats:
    """Half a row is added to each class, so that an absent one stays possible."""
    counts = dataset.class_weights() + 0.5
    return counts / counts.sum()


def row_sums(table: Floats) -> Floats:
    """NumPy is slow to reduce along a short last axis."""
    return reduce(np.add, table.T[1:], table[:, 0].copy())


def normalised(table: Floats) -> Floats:
    return np.divide(table.T, row_sums(table), order="C").T


def softmax(scores: Floats) -> Floats:
    """By rows."""
    return normalised(np.exp(np.subtract(scores.T, reduce(np.maximum, scores.T), order="C")).T)


def blended(probabilities: Floats, prior: Floats, blend: float) -> Floats:
    return (1 - blend) * probabilities + blend * prior


def best_blend(held_out: Floats, labels: Integers, weights: Floats, prior: Floats) -> float:
    """The share of the prior that gives held-out predictions their least log loss."""
    own, base = held_out[np.arange(len(labels)), labels], prior[labels]
    # One imagined row, whose class got no vote, keeps a small faultless sample from ruling out surprises.
    imagined = weights.mean() if len(weights) else 1.0

    def fit(place: int) -> float:
        return float(weights @ np.log(blended(own, base, _BLENDS[place])) + imagined * np.log(_BLENDS[place]))

    # The fit is concave in the blend, so the best is the first that the next does not beat.
    return float(_BLENDS[bisect_left(range(len(_BLENDS) - 1), True, key=lambda place: fit(place) >= fit(place + 1))])


def shifted(probabilities: Floats, shift: float) -> Floats:
    """Two classes' probabilities, with `shift` added to the log odds of the second."""
    return normalised(probabilities * [1, np.exp(shift)])


def balancing_shift(chances: Floats, weights: Floats, rate: float) -> float:
    """What to add to the log odds of `chances`, so that their weighted mean is `rate`."""
    from scipy import optimize, special

    log_odds = special.logit(np.clip(chances, 1e-15, 1 - 1e-15))
    low, high = -_LARGEST_SHIFT, _LARGEST_SHIFT

    def excess(shift: float) -> float:
        return float(np.average(special.expit(log_odds + shift), weights=weights)) - rate

    return optimize.brentq(excess, low, high, xtol=1e-8) if excess(low) < 0 < excess(high) else 0.0


def entropy_mass(counts: Floats) -> Floats:
    """The entropy along the first axis, in nats, times the total there."""
    return _x_log_x(counts.sum(axis=0)) - _x_log_x(counts).sum(axis=0)


def information(table: Floats) -> float:
    """The mutual information of a two-way table of counts, in nats, times its total."""
    return max(0.0, float(entropy_mass(table.sum(axis=1)) - entropy_mass(table).sum()))


def _x_log_x(x: Floats) -> Floats:
    return x * np.log(np.maximum(x, 1e-300))
