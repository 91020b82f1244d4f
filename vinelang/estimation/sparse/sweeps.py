"""The kernel of dual block-coordinate descent. It runs in the precision of its arrays.

Each column's box-constrained QP is solved through its own dual, a lasso, on a gathered set of active variables.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import bare_kernel, bare_summing_kernel
from vinelang.estimation.order_statistics import kth_smallest

Reals = NDArray[Any]

_MOST_ROUNDS = 60
_LANES = 16


class Room(NamedTuple):
    """Scratch space for a sweep."""

    indices: Integers
    work: Reals
    space: Reals
    system: Floats


def new_room(p: int, dtype: Any) -> Room:
    size = p + _LANES
    indices = np.tile(np.arange(size), (4, 1))
    return Room(indices, np.zeros((6, size), dtype), np.empty(p * size, dtype), np.empty((p + 1, p)))


@bare_kernel
def _shuffle(order: Integers, count: int, state: int) -> int:
    """A fixed order converges many times slower when one factor, such as the market, moves all variables."""
    for at in range(count):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (state * (at + 1)) >> 32
        order[at] = order[other]
        order[other] = at
    return state


@bare_summing_kernel
def _combine(rows: Reals, which: Integers, weights: Reals, count: int, total: Reals) -> None:
    """`total` becomes the weighted sum of `count` rows, four at a time to save stores."""
    for i in range(len(total)):
        total[i] = 0
    for block in range(count // 4):
        at = 4 * block
        a, b, c, d = which[at], which[at + 1], which[at + 2], which[at + 3]
        wa, wb, wc, wd = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        for i in range(len(total)):
            total[i] += wa * rows[a, i] + wb * rows[b, i] + wc * rows[c, i] + wd * rows[d, i]
    for at in range(count - count % 4, count):
        a, wa = which[at], weights[at]
        for i in range(len(total)):
            total[i] += wa * rows[a, i]


@bare_summing_kernel
def _solve_definite(matrix: Floats, right: Floats, size: int) -> bool:
    """Cholesky's method, in place. False if the matrix is not positive definite."""
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for i in range(column):
                rest -= matrix[row, i] * matrix[column, i]
            if column < row:
                matrix[row, column] = rest / matrix[column, column]
            elif rest > 0:
                matrix[row, row] = np.sqrt(rest)
            else:
                return False
        rest = right[row]
        for i in range(row):
            rest -= matrix[row, i] * right[i]
        right[row] = rest / matrix[row, row]
    for back in range(size):
        row = size - 1 - back
        solved = right[row] / matrix[row, row]
        right[row] = solved
        for i in range(row):
            right[i] -= matrix[row, i] * solved
    return True


@bare_kernel
def _newton(gram: Reals, residual: Reals, bound: Reals, slopes: Reals, support: Integers, system: Floats) -> bool:
    """Go to the least point with the slopes' present signs, dropping each slope that reaches zero on the way."""
    count, step = len(gram), system[-1]
    while True:
        size = 0
        for a in range(count):
            if slopes[a] != 0:
                support[size], step[size] = a, residual[a] - np.copysign(bound[a], slopes[a])
                for column in range(size + 1):
                    system[size, column] = gram[a, support[column]]
                size += 1
        if not _solve_definite(system, step, size):
            return False
        length, blocking = 1.0, -1
        for row in range(size):
            a = int(support[row])
            if bound[a] > 0 and slopes[a] * (slopes[a] + length * step[row]) < 0:
                length, blocking = -slopes[a] / step[row], a
        for row in range(size):
            a = int(support[row])
            move = -slopes[a] if a == blocking else length * step[row]
            slopes[a] += move
            for i in range(count):
                residual[i] -= move * gram[a, i]
        if blocking < 0:
            return True


@bare_summing_kernel
def _lasso(
    gram: Reals, residual: Reals, bound: Reals, slopes: Reals, order: Integers, system: Floats, slack: float
) -> bool:
    """Coordinate descent on a unit-diagonal `gram`, helped by exact steps where it crawls."""
    count = len(gram)
    state, patience = count, 8 + count // 4
    for passes in range(1, 20 * patience):
        state = _shuffle(order, count, state)
        largest = 0.0
        for at in range(count):
            a = np.uint64(order[at])
            free = slopes[a] + residual[a]
            slope = free - min(max(free, -bound[a]), bound[a])
            move = slope - slopes[a]
            if move != 0:
                slopes[a] = slope
                largest = max(largest, abs(move))
                for i in range(gram.shape[1]):
                    residual[i] -= move * gram[a, i]
        if largest <= slack:
            break
        if passes % patience == 0 and not _newton(gram, residual, bound, slopes, order, system):
            return False
    return True


@bare_summing_kernel
def sweep(
    target: Reals,
    bounds: Reals,
    dual: Reals,
    slopes: Reals,
    pivots: Reals,
    room: Room,
    slack: float,
    stride: float,
    seed: int,
) -> float:
    """Update every column of `dual` once, keeping it within `bounds` of `target`. Both have a unit diagonal.

    Row j of `slopes` is the regression of variable j on the others, and `pivots[j]` its residual variance.
    Each lasso is solved to within `slack`, and a `stride` above 1 over-relaxes the update. Returns the squared
    size of the changes, relative to the pivots; that is NaN once `dual` is no longer positive definite.
    """
    p = len(target)
    indices, work, space, system = room
    columns, order, active, places = indices[0], indices[1], indices[2], indices[3]
    own, bound, residual, fitted, excess = work[0], work[1], work[2], work[3, :p], work[4, :p]
    work[5, 0] = stride
    step = work[5, 0]
    _shuffle(columns, p, seed)
    change = 0.0
    for turn in range(p):
        j = columns[turn]
        count = 0
        for i in range(p):
            active[count] = i
            count += slopes[j, i] != 0
        for _ in range(_MOST_ROUNDS):
            width = -(-count // _LANES) * _LANES
            gram = space[: count * width].reshape(count, width)
            for a in range(count, width):
                active[a] = 0
            for a in range(count):
                row = np.uint64(active[a])
                own[a], bound[a] = slopes[j, row], bounds[j, row]
                for i in range(width):
                    gram[a, i] = dual[row, np.uint64(active[i])]
            _combine(gram, places, own, count, residual[:width])
            for a in range(count):
                residual[a] = target[j, active[a]] - residual[a]
            if not _lasso(gram, residual, bound, own, order, system, slack):
                return np.nan
            kept = 0
            for a in range(count):
                slopes[j, active[a]] = own[a]
                active[kept], own[kept] = active[a], own[a]
                kept += own[a] != 0
            count = kept
            _combine(dual, active, own, count, fitted)

            for i in range(p):
                excess[i] = abs(target[j, i] - fitted[i]) - bounds[j, i]
            excess[j] = 0
            for a in range(count):
                excess[active[a]] = 0
            worst = 0.0
            for i in range(p):
                if excess[i] > 0:
                    worst = max(worst, excess[i])
                    active[count] = i
                    count += 1
            if worst <= slack:
                break
            # Most violations vanish once the worst are let in.
            if count - kept > 8 + kept // 2:
                for a in range(kept, count):
                    system[-1, a - kept] = -excess[active[a]]
                cut = -kth_smallest(system[-1, : count - kept], 7 + kept // 2)
                violators, count = count, kept
                for a in range(kept, violators):
                    active[count] = active[a]
                    count += excess[active[a]] >= cut
        pivot = 1.0
        for a in range(kept):
            pivot -= own[a] * fitted[active[a]]
        if not pivot > 0:
            return np.nan
        pivots[j] = pivot
        # A violation too small for another round still enters the next sweep's active set.
        for a in range(kept, count):
            i = active[a]
            slopes[j, i] = np.copysign(excess[i], target[j, i] - fitted[i])
        for a in range(kept):
            i = active[a]
            fitted[i] = target[j, i] - np.copysign(bounds[j, i], own[a])
        fitted[j] = 1
        moved = work[5, 1]
        for i in range(p):
            old = dual[j, i]
            new = min(max(old + step * (fitted[i] - old), target[j, i] - bounds[j, i]), target[j, i] + bounds[j, i])
            moved += (new - old) * (new - old) / pivots[i]
            dual[j, i] = fitted[i] = new
        for i in range(p):
            dual[i, j] = fitted[i]
        change += moved / pivot
    return change
