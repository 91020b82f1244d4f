"""The group lasso on a quadratic model of the loss. Its cost does not depend on the number of rows."""

import math

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import summing_kernel


@summing_kernel
def penalty(point: Floats, starts: Integers, prices: Floats) -> float:
    total = 0.0
    for group in range(len(prices)):
        total += prices[group] * _length(point, starts[group], starts[group + 1])
    return total


@summing_kernel
def _length(point: Floats, start: int, end: int) -> float:
    total = 0.0
    for at in range(start, end):
        total += point[at] * point[at]
    return math.sqrt(total)


@summing_kernel
def sweep(
    hessian: Floats,
    bounds: Floats,
    starts: Integers,
    prices: Floats,
    point: Floats,
    slope: Floats,
    most: int,
    enough: float,
) -> bool:
    """Shrink each group in turn, `most` times or until none moves by `enough`, and say whether that was reached.

    `bounds` are the largest eigenvalues of the groups' blocks. `slope`, the model's gradient, moves with `point`.
    """
    wanted = np.empty(len(point))
    for _ in range(most):
        largest = 0.0
        for group in range(len(prices)):
            start, end, bound = starts[group], starts[group + 1], bounds[group]
            for at in range(start, end):
                wanted[at] = point[at] - slope[at] / bound
            length = _length(wanted, start, end)
            kept = 1 - prices[group] / (bound * length) if bound * length > prices[group] else 0.0
            for at in range(start, end):
                change = kept * wanted[at] - point[at]
                if change != 0:
                    point[at] = kept * wanted[at]
                    largest = max(largest, abs(change) * math.sqrt(bound))
                    for other in range(len(point)):
                        slope[other] += change * hessian[at, other]
        if largest < enough:
            return True
    return False


@summing_kernel
def newton_system(
    hessian: Floats, starts: Integers, prices: Floats, point: Floats, slope: Floats
) -> tuple[Integers, Floats, Floats]:
    """The coordinates in which the penalty is smooth, and the equations of a Newton step in them."""
    active, owners, lengths = np.empty(len(point), np.int64), np.empty(len(point), np.int64), np.empty(len(prices))
    size = 0
    for group in range(len(prices)):
        lengths[group] = _length(point, starts[group], starts[group + 1])
        if lengths[group] > 0 or prices[group] == 0:
            for at in range(starts[group], starts[group + 1]):
                active[size], owners[size] = at, group
                size += 1
    system, side = np.empty((size, size)), np.empty(size)
    for row in range(size):
        at, group = active[row], owners[row]
        length = lengths[group] if lengths[group] > 0 else 1.0
        pull = prices[group] / length
        side[row] = -slope[at] - pull * point[at]
        for column in range(size):
            system[row, column] = hessian[at, active[column]]
            if owners[column] == group:
                system[row, column] -= pull * (point[at] / length) * (point[active[column]] / length)
        system[row, row] += pull + 1e-10 * hessian[at, at]  # two groups may span the same columns
    return active[:size], system, side


@summing_kernel
def advance(hessian: Floats, starts: Integers, prices: Floats, point: Floats, slope: Floats, step: Floats) -> None:
    """Move along `step`, no further than to where a group passes zero, and only if that lowers the model."""
    size = len(point)
    share, bend, trial = 1.0, np.zeros(size), np.empty(size)
    for group in range(len(prices)):
        along = square = 0.0
        for at in range(starts[group], starts[group + 1]):
            along += point[at] * step[at]
            square += point[at] * point[at]
        if prices[group] > 0 and -along > square:
            share = min(share, -square / along)
    linear = quadratic = 0.0
    for at in range(size):
        for other in range(size):
            bend[at] += hessian[at, other] * step[other]
        linear += slope[at] * step[at]
        quadratic += bend[at] * step[at] / 2
    before = penalty(point, starts, prices)
    for _ in range(12):
        for at in range(size):
            trial[at] = point[at] + share * step[at]
        if share * linear + share * share * quadratic + penalty(trial, starts, prices) <= before * (1 + 1e-15):
            for at in range(size):
                point[at] = trial[at]
                slope[at] += share * bend[at]
            return
        share /= 2
