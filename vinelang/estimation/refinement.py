"""The refinement that turns the published vine into the default one.

Rows that are harmless to every low tree can still bend the matrix as a whole. So:

1. Screen: blank the single bad cells, and set aside the rows that lie far out in some telling direction.
2. Fit the vine to the other rows.
3. Reweight: fill the blanks from the fit, weigh all rows by their distances under it, refit the edges
   by weighted least squares, and repeat a few times.

Variables are rows here, and standardised: shape (p, n).
"""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from vinelang.estimation import marginals
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.batches import Regressor, spread_rows
from vinelang.estimation.cells import bad_cells, fill_cells
from vinelang.estimation.correlation import definite_correlation, truncated_correlation, vine_correlation
from vinelang.estimation.higher_trees import shrunk_vectors
from vinelang.estimation.scatter import correlation_of
from vinelang.estimation.settings import rows_needed
from vinelang.estimation.trees import PartialVine

FEWEST_ROWS = 5

_SCREEN_CUTOFF = 3.0  # in MADs from the median
_ROWS_PER_VARIABLE = 3  # fewer do not pin down a direction that involves every variable
_ENOUGH_ROWS, _ENOUGH_ROWS_PER_VARIABLE = 5000, 50
_STALE_SHARE = 0.2
_PURSUIT_STARTS = 64
_PURSUIT_STEPS = 5
_REWEIGHTINGS = 4
# Weights start to fall, and to fade, at these quantiles of a normal row's squared distance.
_FULL_WEIGHT_LEVEL = 0.75
_FADE_LEVEL = 0.995
# With many variables the quantiles crowd together, far closer than the rows of real returns do.
_EARLIEST_FALL = 1.5  # times the median squared distance
_EARLIEST_FADE = 3.0
_FADE_LENGTH = 0.5  # as a share of where it starts


class Refined(NamedTuple):
    """`filled` is the variables with their bad cells replaced. `spread` is right up to a common factor.

    `unshrunk` is the correlation matrix of the weighted rows, if `correlation` was shrunk from it.
    """

    matrix: Integers
    filled: Floats
    weights: Floats
    spread: Floats
    correlation: Floats
    unshrunk: Floats | None


def refine(
    variables: Floats, trees: int, regressor: Regressor, fit: Callable[[Floats], PartialVine], shrink: bool
) -> Refined:
    """`fit` gives a sample's vine of `trees` trees. With `shrink`, later trees are shrunk instead of cut."""
    bad = bad_cells(variables)
    blanked = np.where(bad, 0.0, variables)
    rows = _screen(blanked, trees, regressor)
    return _reweight(variables, bad, rows, fit(_thinned(blanked.compress(rows, axis=1), regressor.seed)), shrink)


def _thinned(variables: Floats, seed: int) -> Floats:
    """Enough rows for a regression that only says where the reweighting starts."""
    enough = max(_ENOUGH_ROWS, _ENOUGH_ROWS_PER_VARIABLE * len(variables))
    return variables.take(spread_rows(variables, enough, seed), axis=1)


def _screen(variables: Floats, trees: int, regressor: Regressor) -> Flags:
    """The rows to fit the vine to: those near the median along axes, residuals and skewed directions."""
    p, n = variables.shape
    enough = min((n + 1) // 2, _ROWS_PER_VARIABLE * p)
    fewest = max(enough, rows_needed(regressor.estimator, trees), FEWEST_ROWS)
    outlyingness = np.abs(variables).max(axis=0)
    # Along a stale variable the tied rows are a tight cluster, beside which all others would look far out.
    lively = variables[_stale_shares(variables) == 0]
    if len(lively) > 1 and n >= _ROWS_PER_VARIABLE * p:
        skewed = _skewed_projections(lively, _central(variables, outlyingness, fewest))
        projections = np.vstack([_residuals(lively, regressor), skewed])
        outlyingness = np.maximum(outlyingness, _outlyingness(projections))
    return _central(variables, outlyingness, fewest)


def _stale_shares(variables: Floats) -> Floats:
    """The share of the rows on which each variable sits at its median, or 0 if that is small."""
    shares = (variables == 0).mean(axis=1)
    return shares * (shares >= _STALE_SHARE)


def _central(variables: Floats, outlyingness: Floats, fewest: int) -> Flags:
    rows = outlyingness <= max(_SCREEN_CUTOFF, np.partition(outlyingness, fewest - 1)[fewest - 1])
    return rows | _only_variation(variables, rows)


def _only_variation(variables: Floats, rows: Flags) -> Flags:
    """The rows to take back because, without them, some heavily tied variable would be constant."""
    differs = variables != variables[:, [rows.argmax()]]
    return differs[~(differs & rows).any(axis=1)].any(axis=0)


def _outlyingness(projections: Floats) -> Floats:
    centred = projections - marginals.locations(projections, "median")[:, None]
    # The floor keeps an exact linear relation from turning rounding errors into outliers.
    spread = np.maximum(marginals.scales(projections, "mad"), 1e-7)
    return np.abs(centred / spread[:, None]).max(axis=0)


def _residuals(variables: Floats, regressor: Regressor) -> Floats:
    """Of each variable on all the others. These show rows that break a relation most rows obey."""
    p = len(variables)
    problems = (np.arange(p)[:, None] + np.arange(1, p + 1)) % p
    directions = np.eye(p)
    slopes = regressor.coefficients(_thinned(variables, regressor.seed), problems)[:, 1:]
    np.put_along_axis(directions, problems[:, :-1], -slopes, 1)
    return directions @ variables


def _skewed_projections(variables: Floats, rows: Flags) -> Floats:
    """Along directions of greatest skewness. These show a tight cluster, which attracts regressions."""
    centred = variables - variables[:, rows].mean(axis=1, keepdims=True)
    whitened = _whitener(centred[:, rows].std(axis=1), definite_correlation(centred[:, rows])) @ centred
    sample = whitened[:, rows]
    directions = sample.T[:: -(-sample.shape[1] // _PURSUIT_STARTS)]
    for _ in range(_PURSUIT_STEPS):
        directions = (directions @ sample) ** 2 @ sample.T
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    return directions @ whitened


def _whitener(spread: Floats, correlation: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(correlation)) / spread


def _reweight(variables: Floats, bad: Flags, rows: Flags, vine: PartialVine, shrink: bool) -> Refined:
    p = len(variables)
    filled = np.where(bad, 0.0, variables)
    centre = marginals.locations(filled[:, rows], "median")
    if shrink:
        spread, correlation = _refit(filled[:, rows] - centre[:, None], vine, shrink)
    else:
        spread, correlation = marginals.scales(filled[:, rows], "qn"), vine_correlation(vine)
    # Rows on which nothing moved, such as holidays, say nothing about how far out a typical row lies.
    moving = variables.any(axis=0)
    # A stale variable's moves are judged by their own size, or its variance would fall with every round.
    stretch = (1 - _stale_shares(variables)) ** -0.5
    for _ in range(_REWEIGHTINGS):
        whitener = _whitener(spread * stretch, correlation)
        fill_cells(filled, variables, bad, centre, whitener)
        distances = ((whitener @ (filled - centre[:, None])) ** 2).sum(axis=0)
        typical = float(marginals.locations(distances[None, rows & moving], "median")[0])
        weights = _weights(distances, typical, p)
        weights[_only_variation(filled, weights > 0)] = 1
        rows = weights > 0
        centre = filled @ weights / weights.sum()
        weighted = (filled - centre[:, None]) * np.sqrt(weights / weights.mean())
        spread, correlation = _refit(weighted[:, rows], vine, shrink)
    unshrunk = correlation_of(weighted @ weighted.T) if shrink else None
    return Refined(vine.matrix, filled, weights, spread, correlation, unshrunk)


def _refit(centred: Floats, vine: PartialVine, shrink: bool) -> tuple[Floats, Floats]:
    """The spreads and the correlation matrix that least squares on the vine's edges gives."""
    spread = np.sqrt((centred**2).mean(axis=1))
    if shrink:
        return spread, definite_correlation(shrunk_vectors(centred, vine))
    if vine.trees < len(centred) - 1:
        return spread, truncated_correlation(centred, vine)
    return spread, definite_correlation(centred)


def _weights(distances: Floats, typical: float, p: int) -> Floats:
    """1 up to the typical squared distance, then its inverse, which suits heavy tails, then a fade to 0."""
    median = _chi_square_quantile(0.5, p)
    relative = distances / max(median, typical)
    fade = max(_chi_square_quantile(_FADE_LEVEL, p) / median, _EARLIEST_FADE)
    full = max(_chi_square_quantile(_FULL_WEIGHT_LEVEL, p) / median, _EARLIEST_FALL)
    return np.clip(1 - (relative / fade - 1) / _FADE_LENGTH, 0, 1) / np.maximum(relative / full, 1)


@cache
def _chi_square_quantile(level: float, p: int) -> float:
    """Wilson and Hilferty's approximation, which spares importing SciPy."""
    variance = 2 / (9 * p)
    return p * (1 - variance + NormalDist().inv_cdf(level) * variance**0.5) ** 3
