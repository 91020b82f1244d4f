"""Risk against a benchmark that the assets can replicate, where returns less the benchmark's are singular."""

import numpy as np

from vinelang.estimation.arrays import Floats

# The share of the benchmark's variance that a replica may leave unexplained.
_RESIDUE = 1e-3


def replica(returns: Floats, benchmark: Floats) -> tuple[Floats, float] | None:
    """The weights that reproduce the benchmark and the variance that they miss, if there are any."""
    if len(returns) <= returns.shape[1] + 1:
        return None
    centred = returns - returns.mean(axis=0)
    weights = np.linalg.lstsq(centred, benchmark)[0]
    missed = float(np.var(benchmark - centred @ weights, ddof=1))
    return (weights, missed) if missed <= _RESIDUE * benchmark.var() else None


def covariance_against(covariance: Floats, weights: Floats, missed: float) -> Floats:
    """The covariance of each asset's return less that of a replica with these `weights`."""
    shared = covariance @ weights
    return covariance - shared - shared[:, None] + weights @ shared + missed
