"""The robust vine covariance of Zhu (2014), chapters 2 and 3, as published or refined."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation import checks, marginals, refinement
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.batches import Regressor
from vinelang.estimation.correlation import vine_correlation, vine_of
from vinelang.estimation.scatter import Scatter, correlation_of, refuse_gaps
from vinelang.estimation.settings import (
    LTS,
    Estimator,
    Search,
    Selected,
    Structure,
    require_choice,
    require_searchable,
    rows_needed,
)
from vinelang.estimation.standardised import canonical_order
from vinelang.estimation.structures import tree_edges, vine_matrix
from vinelang.estimation.trees import PartialVine, fit_trees, select_trees

_ROWS_PER_COLUMN_FOR_ALL_TREES = 5
_FEW_TREES = 5


class Edge(NamedTuple):
    """The partial correlation of two columns given others. Trees count from 1 and columns from 0."""

    tree: int
    first: int
    second: int
    given: tuple[int, ...]
    partial: float


@dataclass(frozen=True, eq=False)
class VineFit(Scatter):
    """`matrix` is the whole regular vine, of which the first `trees` trees were fitted.

    `partials[r, c]` belongs to the edge at `matrix[r, c]`. Later trees hold 0, unless the refinement
    shrank them instead. `unshrunk` is then the correlation matrix before that, which may be singular.
    A row of weight 0 was set aside.
    """

    matrix: Integers
    partials: Floats
    trees: int
    row_weights: Floats
    unshrunk: Floats | None

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(
            Edge(tree, min(a, b), max(a, b), tuple(sorted(given)), float(self.partials[-tree, column]))
            for tree in range(1, self.trees + 1)
            for column, (a, b, *given) in enumerate(tree_edges(self.matrix, tree).tolist())
        )


def fit_vine(
    x: Floats,
    structure: Structure = Selected(),  # noqa: B008
    estimator: Estimator = LTS(),  # noqa: B008
    *,
    refine: bool = True,
    truncate: int | None = None,
    scale: str = "qn",
    location: str = "median",
    seed: int = 0,
    names: Sequence[str] | None = None,
    jobs: int = 1,
) -> VineFit:
    """Estimate the location and the covariance of the rows of `x`, shape (n, p).

    `truncate` is the number of trees to fit; None keeps all while n >= 5 p, and else a few,
    past which the refinement shrinks the partial correlations instead of setting them to 0.
    As published, `scale` and `location` are taken from each whole column. Refined, they are taken from
    the rows that keep some weight, and `scale` sets the size of the matrix but not its shape.
    """
    x = np.asarray(x, dtype=np.float64)
    names = checks.column_names(x, names)
    require_choice("scale", scale, marginals.SCALES)
    require_choice("location", location, marginals.LOCATIONS)
    plan = structure.search if isinstance(structure, Selected) else vine_matrix(structure, names)
    if isinstance(plan, Search):
        require_searchable(plan, len(names))
    trees = _trees_to_fit(x, estimator, truncate)
    refuse_gaps(x, names)
    checks.refuse_flat_columns(x, names)
    variables, medians, units = marginals.standardise(x.T)
    # Bounded, so that one wild row cannot make two columns look alike.
    bounded = np.clip(variables, -10, 10)
    checks.refuse_duplicates(correlation_of(bounded @ bounded.T), names)

    # All work is done with the columns in an order that the data alone decides.
    order = canonical_order(variables)
    position = np.argsort(order)
    variables = variables[order]
    regressor = Regressor(estimator, seed, jobs)

    def fit_to(sample: Floats) -> PartialVine:
        if isinstance(plan, Search):
            return select_trees(sample, trees, regressor, plan)
        return fit_trees(sample, _relabel(plan, position), trees, regressor)

    if refine:
        shrink = truncate is None and trees < len(variables) - 1
        refined = refinement.refine(variables, trees, regressor, fit_to, shrink)
        chosen, filled, weights, spread, correlation, unshrunk = refined
        root = np.asarray(np.linalg.cholesky(correlation), np.float64)
        vine = vine_of(root, chosen, len(variables) - 1 if shrink else trees)
        kept = filled[:, weights > 0]
        # Scaling each column apart would turn the thin directions, on which a portfolio loads.
        deviations = spread * np.exp(np.log(marginals.scales(kept, scale) / spread).mean())
    else:
        vine = fit_to(variables)
        kept, weights, correlation, unshrunk = variables, np.ones(len(x)), vine_correlation(vine), None
        deviations = marginals.scales(kept, scale)
    deviations = deviations * units[order]
    return VineFit(
        location=medians + units * marginals.locations(kept, location)[position],
        covariance=(correlation * np.outer(deviations, deviations))[np.ix_(position, position)],
        matrix=_relabel(vine.matrix, order),
        partials=vine.partials,
        trees=trees,
        row_weights=weights,
        unshrunk=None if unshrunk is None else unshrunk[np.ix_(position, position)],
    )


def _trees_to_fit(x: Floats, estimator: Estimator, truncate: int | None) -> int:
    n, p = x.shape
    checks.require_rows(x, refinement.FEWEST_ROWS, "a vine")
    if truncate is None:
        plenty = n >= _ROWS_PER_COLUMN_FOR_ALL_TREES * p
        return min(p - 1, p if plenty else min(_FEW_TREES, max(1, n // _ROWS_PER_COLUMN_FOR_ALL_TREES)))
    if truncate < 0:
        raise InputError(f"a vine cannot be truncated at {truncate} trees", "use `truncate=auto`")
    trees = min(truncate, p - 1)
    checks.require_rows(x, rows_needed(estimator, trees), f"a vine of {trees} trees", "or use `truncate=auto`")
    return trees


def _relabel(matrix: Integers, labels: Integers) -> Integers:
    return np.where(matrix < 0, -1, labels[matrix])
