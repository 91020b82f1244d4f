from itertools import combinations
from math import comb

import numpy as np
import pytest

from vinelang.estimation.marginals import SCALES, scales
from vinelang.estimation.order_statistics import kth_smallest, median_deviation, quartile_distance


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("n", [2, 3, 4, 7, 10, 51, 200])
def test_order_statistics_equal_brute_force(n, decimals):
    values = np.random.default_rng(n).standard_t(2, n).round(decimals)
    ordered = np.sort(values)
    distances = sorted(abs(a - b) for a, b in combinations(values, 2))
    assert quartile_distance(ordered, np.empty(2 * n)) == distances[comb(n // 2 + 1, 2) - 1]
    assert median_deviation(ordered) == np.median(np.abs(values - np.median(values)))
    assert [kth_smallest(values.copy(), k) for k in range(n)] == ordered.tolist()


@pytest.mark.parametrize("kind", SCALES)
@pytest.mark.parametrize("stale", [0, 0.2, 0.45])
def test_scales_estimate_the_standard_deviation_despite_ties(kind, stale):
    variables = np.random.default_rng(0).normal(0, 2, (200, 400))
    variables[:, : int(400 * stale)] = 0
    assert scales(variables, kind).mean() == pytest.approx(2 * np.sqrt(1 - stale), rel=0.02)
