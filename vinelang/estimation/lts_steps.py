"""The concentration step of FAST-LTS (Rousseeuw and Van Driessen 2006), on 16 subsets at once.

A step fits least squares to a subset, and takes the h rows nearest to that fit as the next subset.
Each lane holds one subset as weights of 0 and 1, so no loop branches on the data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Singles
from vinelang.estimation.compiled import bare_kernel
from vinelang.estimation.lanes import FITS_ONE_REGISTER, Vector, any_below, if_below, load, splat, store, vectors

# Sums that run side by side in the Gram matrix's loop: enough to hide the latency of a multiply-add,
# and few enough to stay in registers. The results are the same with either.
_BLOCK = 8 if FITS_ONE_REGISTER else 4
_HUGE = 1e30
_MOST_PASSES = 64


class Subsets(NamedTuple):
    """The data in single precision, and the state of each lane."""

    whitened: Floats  # (m, n): the design before rounding
    design: Singles  # (m, n)
    products: Singles  # (pairs of design rows, n), in the order of a packed lower triangle
    rows: NDArray[np.uint32]  # room for those that some lane has in its subset
    weights: Singles  # n vectors
    squares: Singles  # n vectors: the squared residuals
    gram: Singles  # a packed lower triangle of vectors
    coefficients: Singles  # m vectors
    previous: Singles  # m vectors: the coefficients of the step before
    cutoff: Singles  # one vector: the squared residual that bounds the subset
    objective: Singles  # one vector
    scratch: Singles  # 4 m vectors


def new_subsets(m: int, n: int) -> Subsets:
    pairs = (m * (m + 1) // 2 + _BLOCK - 1) // _BLOCK * _BLOCK
    design, products = np.empty((m, n), np.float32), np.zeros((pairs, n), np.float32)
    return Subsets(np.empty((m, n)), design, products, np.empty(n, np.uint32), *vectors(n, n, pairs, m, m, 1, 1, 4 * m))


@bare_kernel
def tabulate_products(subsets: Subsets) -> None:
    design, products = subsets.design, subsets.products
    pair = 0
    for a in range(len(design)):
        for b in range(a + 1):
            for i in range(design.shape[1]):
                products[pair, i] = design[a, i] * design[b, i]
            pair += 1


@bare_kernel
def sum_gram(subsets: Subsets) -> None:
    products, weights, gram, rows = subsets.products, subsets.weights, subsets.gram, subsets.rows
    count = 0
    for i in range(len(weights)):
        rows[count] = i
        count += any_below(splat(0.0), load(weights, i))
    for block in range(len(products) // _BLOCK):
        at = block * _BLOCK
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
        for place in range(count):
            i = rows[place]
            weight = load(weights, i)
            s0 += weight * splat(products[at, i])
            s1 += weight * splat(products[at + 1, i])
            s2 += weight * splat(products[at + 2, i])
            s3 += weight * splat(products[at + 3, i])
            if _BLOCK == 8:
                s4 += weight * splat(products[at + 4, i])
                s5 += weight * splat(products[at + 5, i])
                s6 += weight * splat(products[at + 6, i])
                s7 += weight * splat(products[at + 7, i])
        for offset, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            if offset < _BLOCK:
                store(gram, at + offset, total)


@bare_kernel
def solve_lanes(gram: Singles, coefficients: Singles) -> None:
    """Factor each lane's Gram matrix as L D L' in place, with 1 / D on the diagonal, and substitute."""
    k = len(coefficients) - 1
    scaled = coefficients  # Free until the substitution, so it holds the current row of L D.
    for a in range(k + 1):
        row = a * (a + 1) // 2
        pivot = diagonal = load(gram, row + a)
        for b in range(a):
            other = b * (b + 1) // 2
            rest = load(gram, row + b)
            for c in range(b):
                rest -= load(scaled, c) * load(gram, other + c)
            entry = rest * load(gram, other + b)
            store(scaled, b, rest)
            store(gram, row + b, entry)
            pivot -= rest * entry
        store(gram, row + a, if_below(splat(1e-6) * diagonal, pivot, splat(1.0) / pivot, splat(0.0)))
    for back in range(k):
        a = k - 1 - back
        rest = load(gram, k * (k + 1) // 2 + a)
        for b in range(a + 1, k):
            rest -= load(gram, b * (b + 1) // 2 + a) * load(coefficients, b)
        store(coefficients, a, rest)


@bare_kernel
def _square_residuals(design: Singles, coefficients: Singles, squares: Singles) -> None:
    k, n = len(design) - 1, len(squares)
    for block in range(n // 4):
        i = 4 * block
        r0, r1 = splat(design[k, i]), splat(design[k, i + 1])
        r2, r3 = splat(design[k, i + 2]), splat(design[k, i + 3])
        for a in range(k):
            coefficient = load(coefficients, a)
            r0 -= coefficient * splat(design[a, i])
            r1 -= coefficient * splat(design[a, i + 1])
            r2 -= coefficient * splat(design[a, i + 2])
            r3 -= coefficient * splat(design[a, i + 3])
        for offset, residual in enumerate((r0, r1, r2, r3)):
            store(squares, i + offset, residual * residual)
    for i in range(n - n % 4, n):
        residual = splat(design[k, i])
        for a in range(k):
            residual -= load(coefficients, a) * splat(design[a, i])
        store(squares, i, residual * residual)


@bare_kernel
def _count_below(squares: Singles, cutoff: Vector) -> Vector:
    n, one = len(squares), splat(1.0)
    c0 = c1 = c2 = c3 = zero = splat(0.0)
    for block in range(n // 4):
        c0 += if_below(load(squares, 4 * block), cutoff, one, zero)
        c1 += if_below(load(squares, 4 * block + 1), cutoff, one, zero)
        c2 += if_below(load(squares, 4 * block + 2), cutoff, one, zero)
        c3 += if_below(load(squares, 4 * block + 3), cutoff, one, zero)
    for i in range(n - n % 4, n):
        c0 += if_below(load(squares, i), cutoff, one, zero)
    return c0 + c1 + c2 + c3


@bare_kernel
def _find_cutoff(squares: Singles, h: int, slack: int, guess: Vector) -> Vector:
    """A value with h to h + slack squares below it, ties aside, by interpolating the counts in a bracket."""
    enough, too_many, aim = splat(h), splat(h + slack), splat(h + slack / 2)
    low, below_low = splat(0.0), splat(0.0)
    high, below_high = splat(_HUGE), splat(len(squares) + 1)
    for _ in range(_MOST_PASSES):
        count = _count_below(squares, guess)
        low, below_low = if_below(count, enough, guess, low), if_below(count, enough, count, below_low)
        high, below_high = if_below(count, enough, high, guess), if_below(count, enough, below_high, count)
        if not any_below(too_many, if_below(low, splat(0.9999) * high, below_high, enough)):
            break
        share = (aim - below_low) / (below_high - below_low)
        share = if_below(low, splat(1 / _HUGE), share * share * share, share)
        share = if_below(share, splat(0.8), if_below(share, splat(0.2), splat(0.2), share), splat(0.8))
        growth = (aim + splat(4.0)) / (count + splat(1.0))
        guess = if_below(high, splat(_HUGE), low + share * (high - low), guess * growth * growth)
    return high


@bare_kernel
def trim(subsets: Subsets, h: int, slack: int) -> None:
    """Make each lane's subset its h smallest squares, or up to `slack` more, and set the objective."""
    squares, weights = subsets.squares, subsets.weights
    cutoff = _find_cutoff(squares, h, slack, load(subsets.cutoff, 0))
    total = count = zero = splat(0.0)
    for i in range(len(squares)):
        square = load(squares, i)
        weight = if_below(square, cutoff, splat(1.0), zero)
        store(weights, i, weight)
        total += if_below(square, cutoff, square, zero)
        count += weight
    store(subsets.cutoff, 0, if_below(cutoff, splat(_HUGE), cutoff, splat(1.0)))
    store(subsets.objective, 0, total + (splat(h) - count) * cutoff)


@bare_kernel
def refit(subsets: Subsets, overshoot: float) -> None:
    """Set the squares. Fits creep one way, so going on by `overshoot` of the move saves steps."""
    coefficients, previous = subsets.coefficients, subsets.previous
    sum_gram(subsets)
    solve_lanes(subsets.gram, coefficients)
    for a in range(len(coefficients) - 1):
        fitted = load(coefficients, a)
        if overshoot > 0:
            fitted += splat(overshoot) * (fitted - load(previous, a))
        store(coefficients, a, fitted)
        store(previous, a, fitted)
    _square_residuals(subsets.design, coefficients, subsets.squares)
