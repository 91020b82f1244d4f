"""From a risk model to the correlation matrix on which a network is fitted, and back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter, checked_table, correlation_of, weighted_scatter
from vinelang.estimation.sparse.settings import Settings, Threshold

_FEWEST_ROWS = 3


def sample_scatter(x: Floats, names: Sequence[str] | None = None) -> Scatter:
    """The sample mean and covariance. The covariance may be singular, which the penalty mends."""
    x, _ = checked_table(x, names, _FEWEST_ROWS, "a network")
    return weighted_scatter(x.T)


@dataclass(frozen=True, eq=False)
class Reduction:
    """A covariance, as `loadings @ loadings.T` plus `correlation` scaled by `deviations`."""

    location: Floats
    loadings: Floats
    deviations: Floats
    correlation: Floats

    def restored(self, own: Floats) -> Floats:
        """The covariance with `own` in the place of `correlation`."""
        return own * np.outer(self.deviations, self.deviations) + self.loadings @ self.loadings.T


def reduce(scatter: Scatter, settings: Settings) -> Reduction:
    """Take out the leading principal components of the correlation matrix.

    Each leaves behind the mean variance of the other components (Tipping and Bishop 1999). Taken out whole, it
    would make the rest singular, and so tie every variable negatively to every other.
    """
    correlation, factors = _starting_correlation(scatter, settings), settings.factors
    deviations, p = np.sqrt(scatter.covariance.diagonal()), len(correlation)
    loadings = np.zeros((p, 0))
    if factors:
        values, vectors = np.linalg.eigh(correlation)
        if factors >= p or (rest := values[:-factors].mean()) < 1e-10:
            message = f"nothing is left of {counted(p, 'column')} after {counted(factors, 'factor')}"
            raise InputError(message, "take out fewer", about="factors")
        common = vectors[:, -factors:] * np.sqrt(np.maximum(values[-factors:] - rest, 0))
        own = correlation - common @ common.T
        loadings = common * deviations[:, None]
        deviations, correlation = deviations * np.sqrt(own.diagonal()), correlation_of(own)
    correlation = np.clip((correlation + correlation.T) / 2, -1, 1)
    np.fill_diagonal(correlation, 1)
    return Reduction(scatter.location, loadings, deviations, correlation)


def _starting_correlation(scatter: Scatter, settings: Settings) -> Floats:
    """A penalty takes the place of a vine's shrinking, which would blur the weaker edges."""
    unshrunk = getattr(scatter, "unshrunk", None)
    if unshrunk is None or isinstance(settings.rho, Threshold) or settings.rho == 0:
        return correlation_of(scatter.covariance)
    return unshrunk
