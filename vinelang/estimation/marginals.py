"""The location and the scale of each variable alone. Variables are rows here: shape (p, n)."""

from __future__ import annotations

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import kernel
from vinelang.estimation.order_statistics import longest_tie, median_deviation, quartile_distance

SCALES = ("qn", "mad", "sd")
LOCATIONS = ("median", "mean")

# Factors that make each scale consistent at the normal distribution. Qn's small-sample factors,
# for n = 2 to 9 and then by formula, are those of Croux and Rousseeuw (1992).
MAD_FACTOR = 1.482602218505602
_QN_FACTOR = 2.219144465985076
_QN_SMALL_SAMPLES = (0.399, 0.994, 0.512, 0.844, 0.611, 0.857, 0.669, 0.872)


def locations(variables: Floats, kind: str) -> Floats:
    if kind == "mean":
        return variables.mean(axis=1)
    ordered, n = np.sort(variables), variables.shape[1]
    return (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / 2


def scales(variables: Floats, kind: str) -> Floats:
    """Estimates of the standard deviations. One is zero only if its variable is constant."""
    if kind == "sd":
        return variables.std(axis=1, ddof=1)
    return _robust_scales(np.ascontiguousarray(np.sort(variables)), kind == "qn")


def standardise(variables: Floats) -> tuple[Floats, Floats, Floats]:
    """The variables less their medians and over their MADs, then the medians and the MADs."""
    centre, spread = locations(variables, "median"), scales(variables, "mad")
    return np.ascontiguousarray((variables - centre[:, None]) / spread[:, None]), centre, spread


@kernel
def _robust_scales(ordered: Floats, use_qn: bool) -> Floats:
    p, n = ordered.shape
    result = np.empty(p)
    untied = np.empty(n)
    for j in range(p):
        # A heap of ties, such as the zero returns of a stale price, drags Qn and the MAD towards 0.
        # It is counted as a variance would count it: the other rows' scale, times the root of their share.
        start, ties = longest_tie(ordered[j])
        if ties < 5 or 10 * ties <= n or ties > n - 2:
            ties = 0
        count = n - ties
        for i in range(count):
            untied[i] = ordered[j, i if i < start else i + ties]
        values = untied[:count]
        scale = _qn(values) if use_qn else MAD_FACTOR * median_deviation(values)
        # Only a variable with very few distinct values leaves a robust scale at 0.
        result[j] = scale * np.sqrt(count / n) if scale > 0 else _deviation(ordered[j])
    return result


@kernel
def _qn(ordered: Floats) -> float:
    n = len(ordered)
    small_sample = _QN_SMALL_SAMPLES[n - 2] if n < 10 else n / (n + (1.4 if n % 2 else 3.8))
    return _QN_FACTOR * small_sample * quartile_distance(ordered)


@kernel
def _deviation(values: Floats) -> float:
    total = squares = 0.0
    for value in values:
        total += value - values[0]
        squares += (value - values[0]) ** 2
    return np.sqrt((squares - total * total / len(values)) / (len(values) - 1))
