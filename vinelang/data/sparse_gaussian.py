"""Simulated normal rows whose inverse covariance is sparse."""

import numpy as np
from numpy.typing import NDArray

from vinelang.errors import InputError

Floats = NDArray[np.float64]

_SMALLEST_EIGENVALUE = 0.2


def sparse_correlation(p: int, degree: float, blocks: int, shape: str, rng: np.random.Generator) -> Floats:
    """Runs of columns form `blocks` independent groups. Within them a "chain" joins neighbours, and a "random"
    graph gives a column `degree` edges on average, of either sign.
    """
    if blocks > p:
        raise InputError(f"{p} columns cannot make {blocks} blocks", "ask for fewer blocks", about="blocks")
    block = np.arange(p) * blocks // p
    first, second = np.nonzero(np.triu(block[:, None] == block, 1))
    if shape == "chain":
        chosen = np.flatnonzero(second == first + 1)
        signs = np.ones(len(chosen))
    else:
        chosen = rng.permutation(len(first))[: round(degree * p / 2)]
        signs = rng.choice(np.array([-1.0, 1.0]), len(chosen))
    links = np.zeros((p, p))
    links[first[chosen], second[chosen]] = -signs * rng.uniform(0.6, 1, len(chosen))
    links += links.T
    if len(chosen):
        links *= (1 - _SMALLEST_EIGENVALUE) / -np.linalg.eigvalsh(links)[0]
    covariance = np.linalg.inv(np.eye(p) + links)
    deviations = np.sqrt(covariance.diagonal())
    return (covariance + covariance.T) / 2 / np.outer(deviations, deviations)


def spoilt(clean: Floats, share: float, kind: str, rng: np.random.Generator) -> Floats:
    """A copy with a `share` of the rows replaced: by a "crash" in every column, or by independent "noise"."""
    x, count = clean.copy(), round(share * len(clean))
    centre, spread = (-4, 1.5) if kind == "crash" else (0, 5)
    x[rng.permutation(len(x))[:count]] = rng.normal(centre, spread, (count, x.shape[1]))
    return x
