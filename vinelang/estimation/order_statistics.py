"""Kernels for order statistics: selection, and the Qn and MAD of sorted columns."""

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.compiled import bare_kernel

_SECANT_STEPS = 8


@bare_kernel
def kth_smallest(values: Floats, k: int) -> float:
    """Quickselect without branches on the data. `k` counts from 0, and `values` are reordered."""
    low, high = 0, len(values)
    while True:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _move_to_front(values[low:high], pivot) + low
        if split == low:
            split += _move_to_front(values[low:high], np.nextafter(pivot, np.inf))
            if k < split or split == low:
                return pivot
        if k < split:
            high = split
        else:
            low = split


@bare_kernel
def _move_to_front(values: Floats, limit: float) -> int:
    count = np.uint64(0)
    for i in range(len(values)):
        value = values[i]
        values[i] = values[count]
        values[count] = value
        count += np.uint64(value < limit)
    return np.int64(count)  # type: ignore[return-value]


@bare_kernel
def _pairs_within(ordered: Floats, distance: float) -> int:
    pairs = left = 0
    for right in range(len(ordered)):
        while ordered[right] - ordered[left] > distance:
            left += 1
        pairs += right - left
    return pairs


@bare_kernel
def quartile_distance(ordered: Floats, bracketed: Floats) -> float:
    """The order statistic of the pairwise distances behind Qn (Rousseeuw and Croux 1993).

    Narrows a bracket on the distance until few pairs are left in it, and selects among those.
    `bracketed` is room for twice as many values as `ordered`.
    """
    n = len(ordered)
    rank = (n // 2 + 1) * (n // 2) // 2
    low, high = 0.0, ordered[-1] - ordered[0]
    up_to_low, up_to_high = _pairs_within(ordered, low), n * (n - 1) // 2
    if up_to_low >= rank:
        return 0.0
    guess, last, last_pairs, attempts = (ordered[3 * n // 4] - ordered[n // 4]) / 3, low, up_to_low, 0
    while up_to_high - up_to_low > 2 * n:
        attempts += 1
        if attempts > _SECANT_STEPS or not low < guess < high:
            guess = (low + high) / 2
        if not low < guess < high:
            return high
        pairs = _pairs_within(ordered, guess)
        if pairs < rank:
            low, up_to_low = guess, pairs
        else:
            high, up_to_high = guess, pairs
        # A little past the rank, to bring in the end that is further from it.
        aim = rank + (n // 2 if up_to_high - rank > rank - up_to_low else -n // 2)
        guess, last, last_pairs = guess + (guess - last) * (aim - pairs) / (pairs - last_pairs), guess, pairs
    count = start = 0
    for right in range(n):
        while ordered[right] - ordered[start] > high:
            start += 1
        left = start
        while ordered[right] - ordered[left] > low:
            bracketed[count] = ordered[right] - ordered[left]
            count += 1
            left += 1
    return kth_smallest(bracketed[:count], rank - up_to_low - 1)


@bare_kernel
def median_deviation(ordered: Floats) -> float:
    n = len(ordered)
    median = (ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    # The deviations grow both ways from the middle, so merging the two sides takes them in order.
    left, right, previous, latest = n // 2 - 1, n // 2, 0.0, 0.0
    for _ in range(n // 2 + 1):
        if right == n or (left >= 0 and median - ordered[left] < ordered[right] - median):
            previous, latest, left = latest, median - ordered[left], left - 1
        else:
            previous, latest, right = latest, ordered[right] - median, right + 1
    return latest if n % 2 else (previous + latest) / 2


@bare_kernel
def longest_tie(ordered: Floats) -> tuple[int, int]:
    """The start and the length of the longest run of equal values."""
    best_start = best_length = start = 0
    for i in range(len(ordered)):
        if ordered[i] != ordered[start]:
            start = i
        if i - start >= best_length:
            best_start, best_length = start, i - start + 1
    return best_start, best_length
