"""The location and the scale of each variable alone. Variables are rows here: shape (p, n)."""

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import bare_kernel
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
    ordered, found = np.ascontiguousarray(np.sort(variables)), np.empty(len(variables))
    _robust_scales(ordered, kind == "qn", np.empty(3 * ordered.shape[1]), found)
    # Only a variable with very few distinct values leaves a robust scale at 0.
    if (failed := found == 0).any():
        found[failed] = (ordered[failed] - ordered[failed, :1]).std(axis=1, ddof=1)
    return found


def standardise(variables: Floats) -> tuple[Floats, Floats, Floats]:
    """The variables less their medians and over their MADs, then the medians and the MADs."""
    centre, spread = locations(variables, "median"), scales(variables, "mad")
    return np.ascontiguousarray((variables - centre[:, None]) / spread[:, None]), centre, spread


@bare_kernel
def _robust_scales(ordered: Floats, use_qn: bool, scratch: Floats, found: Floats) -> None:
    p, n = ordered.shape
    for j in range(p):
        # A heap of ties, such as the zero returns of a stale price, drags Qn and the MAD towards 0.
        # It is counted as a variance would count it: the other rows' scale, times the root of their share.
        start, ties = longest_tie(ordered[j])
        if ties < 5 or 10 * ties <= n or ties > n - 2:
            ties = 0
        count = n - ties
        for i in range(count):
            scratch[i] = ordered[j, i if i < start else i + ties]
        if use_qn:
            small_sample = _QN_SMALL_SAMPLES[count - 2] if count < 10 else count / (count + (1.4 if count % 2 else 3.8))
            scale = _QN_FACTOR * small_sample * quartile_distance(scratch[:count], scratch[n:])
        else:
            scale = MAD_FACTOR * median_deviation(scratch[:count])
        found[j] = scale * np.sqrt(count / n)
