"""The exponentially weighted covariance."""

from collections.abc import Sequence

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import (
    FEWEST_TIES,
    NEARLY_SINGULAR,
    USE_VINE,
    Scatter,
    checked_table,
    correlation_of,
    heaped,
    is_definite,
    refuse_heaps,
    refuse_singular,
    weighted_scatter,
)

_METHOD = "the EWMA covariance"
_SHORTEST_HALFLIFE = 0.1


def ewma(x: Floats, halflife: float, names: Sequence[str] | None = None) -> Scatter:
    """The last row of `x`, shape (n, p), is the newest. A row `halflife` rows older weighs half as much."""
    if not halflife >= _SHORTEST_HALFLIFE:
        raise InputError(f"a half-life of {halflife:g} rows is too short", "give a count of rows, such as 26")
    x, names = checked_table(x, names, x.shape[1] + 1, _METHOD)
    n, p = x.shape
    weights = np.exp2(np.arange(1 - n, 1) / halflife)
    # A value with half of the weight has a quarter of it in the last two half-lives, where no row weighs more than 1.
    ties = int(weights.sum() / 4)
    recent = x[-int(min(2 * halflife + 1, n)) :] if ties > FEWEST_TIES else x
    tied = np.flatnonzero(heaped(recent.T, max(ties, FEWEST_TIES))).tolist()
    refuse_heaps([names[column] for column in tied if _is_stale(x[:, column], weights)], _METHOD)
    scatter = weighted_scatter(x.T, weights)
    if not is_definite(correlation_of(scatter.covariance), NEARLY_SINGULAR):
        # The columns are at fault if equal weights fail too.
        refuse_singular(weighted_scatter(x.T).covariance, names, f"{_METHOD} is singular")
        raise InputError(
            f"a half-life of {halflife:g} rows leaves too few rows that count for {p} columns",
            "give a longer one",
            USE_VINE,
        )
    return scatter


def _is_stale(column: Floats, weights: Floats) -> bool:
    """Whether one repeated value holds most of the weight, as when a price has lately stopped moving."""
    _, groups, counts = np.unique(column, return_inverse=True, return_counts=True)
    return bool(((counts >= FEWEST_TIES) & (np.bincount(groups, weights) > weights.sum() / 2)).any())
