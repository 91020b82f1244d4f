"""A table as the robust estimators work on it: free of the units and of the order of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from vinelang.estimation import checks, marginals
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.scatter import (
    FEWEST_TIES,
    NEARLY_SINGULAR,
    SMALLEST_EIGENVALUE,
    Scatter,
    heaped,
    refuse_heaps,
    refuse_singular,
    weighted_scatter,
)

# The share of its variance, by a scale that allows for ties, that a heavily tied column must keep.
_LEAST_VARIANCE = 0.4


def by_medians(variables: Floats) -> tuple[Floats, Floats, Floats]:
    """`variables`, shape (p, n), less their medians and over their spreads; then the medians and spreads.

    A spread is the MAD, or the mean deviation where ties leave the MAD at 0, as for an indicator.
    """
    centre = marginals.locations(variables, "median")
    centred = variables - centre[:, None]
    sizes = np.abs(centred)
    spread = marginals.locations(sizes, "median") / NormalDist().inv_cdf(0.75)
    spread = np.where(spread > 0, spread, np.maximum(sizes.mean(axis=1), 1e-300))
    centred /= spread[:, None]
    return centred, centre, spread


def canonical_order(variables: Floats) -> Integers:
    """An order of standardised variables, shape (p, n), that their values alone decide."""
    # Single precision hides the rounding errors that a change of units brings.
    keys = [row.tobytes() for row in np.abs(variables).astype(">f4")]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Standardised:
    """`variables`, shape (p, n), are in canonical order: column j of the table is at `position[j]`.

    `centre`, `spread` and `names` are in the table's order.
    """

    variables: Floats
    position: Integers
    centre: Floats
    spread: Floats
    names: Sequence[str]

    @classmethod
    def of(cls, x: Floats, names: Sequence[str]) -> Standardised:
        variables, centre, spread = by_medians(np.ascontiguousarray(x.T))
        order = canonical_order(variables)
        return cls(variables[order], np.argsort(order), centre, spread, names)

    def in_table_order(self, matrix: Floats) -> Floats:
        return matrix[np.ix_(self.position, self.position)]

    def bounded_covariance(self) -> Floats:
        """In the table's order. Far rows weigh less, so that one cannot make the columns look dependent."""
        sizes = np.einsum("ij,ij->j", self.variables, self.variables) / (2 * len(self.variables))
        return self.in_table_order(weighted_scatter(self.variables, 1 / np.maximum(sizes, 1)).covariance)

    def scatter(self, weights: Floats, method: str, floor: float = SMALLEST_EIGENVALUE) -> Scatter:
        """Of the weighted variables, unless the weights leave some direction without variance."""
        scatter = weighted_scatter(self.variables, weights)
        cause = f"{method} is singular on the {np.count_nonzero(weights)} most central rows"
        refuse_singular(self.in_table_order(scatter.covariance), self.names, cause, floor=floor)
        return scatter

    def reweighted(self, weights: Floats, factor: float, method: str) -> tuple[Floats, Floats]:
        """The final location and covariance, in the table's order and units."""
        scatter = self.scatter(weights, method, NEARLY_SINGULAR)
        # Tied rows look central, so trimming can leave little else of a column.
        n = len(weights)
        shrunk = heaped(self.variables, max(FEWEST_TIES, min(n // 3, 10), n // 10))
        if shrunk.any():
            tied = self.variables[shrunk]
            variances = np.minimum(marginals.scales(tied, "qn") ** 2, tied.var(axis=1))
            shrunk[shrunk.copy()] = factor * np.diag(scatter.covariance)[shrunk] < _LEAST_VARIANCE * variances
            refuse_heaps(checks.named(self.names, shrunk[self.position]), method)
        return (
            self.centre + self.spread * scatter.location[self.position],
            factor * self.in_table_order(scatter.covariance) * np.outer(self.spread, self.spread),
        )
