"""A sparse dependence network from rows of data, by way of any risk model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.estimation.sparse.path import Path, best_place, trace_path
from vinelang.estimation.sparse.problem import inverse, partial_correlations
from vinelang.estimation.sparse.reduction import Reduction, reduce, sample_scatter
from vinelang.estimation.sparse.resampling import Resampler
from vinelang.estimation.sparse.settings import Criterion, CrossValidation, Level, Settings, Stability, Threshold
from vinelang.estimation.sparse.solve import allowed_pairs, rho_grid, solve
from vinelang.estimation.sparse.thresholding import threshold

MOST_COLUMNS = 5_000


@dataclass(frozen=True, eq=False)
class Choice:
    """A rho with its sparse `precision`, on the scale of the correlation matrix, and what choosing it showed.

    `links` is nonzero on the edges. It holds partial correlations, or else the entries that passed a threshold.
    """

    rho: float
    precision: Floats
    links: Floats
    gap: float = np.nan
    iterations: int = 0
    figures: dict[str, Floats] = field(default_factory=dict)  # along the grid
    frequency: Floats | None = None
    path: Path | None = None  # as far as a criterion needed it
    shrinkage: float = 1.0


@dataclass(frozen=True, eq=False)
class NetworkFit(Scatter):
    """`covariance` has any factors added back. `rows` is how many rows the starting model is worth."""

    choice: Choice
    reduction: Reduction
    settings: Settings
    rows: float

    @property
    def grid(self) -> Floats:
        return rho_grid(self.reduction.correlation, self.rows, self.settings)

    @property
    def sparse_precision(self) -> Floats:
        """In the data's units, of what the factors leave."""
        return self.choice.precision / np.outer(self.reduction.deviations, self.reduction.deviations)

    @cached_property
    def path(self) -> Path:
        path = self.choice.path
        if path is None or len(path.figures["rho"]) < len(self.grid):
            path = trace_path(self.reduction.correlation, self.rows, self.grid, self.settings)
        return Path(path.figures | self.choice.figures, path.partials)


def level_rho(alpha: float, rows: float, p: int) -> float:
    """Proposition 1 of the slides, for variables of unit variance."""
    from scipy.special import stdtrit

    quantile = -stdtrit(rows - 2, alpha / (2 * p**2))
    return float(quantile / np.sqrt(rows - 2 + quantile**2))


def fit_network(
    x: Floats,
    settings: Settings = Settings(),  # noqa: B008
    estimate: Callable[[Floats], Scatter] = sample_scatter,
    *,
    start: Scatter | None = None,
    rows: float | None = None,
    jobs: int = 1,
) -> NetworkFit:
    """The network of the risk model that `estimate` makes of `x`, shape (n, p).

    `start` is `estimate(x)`, if that is at hand. `rows` is how many rows it is worth; by default, those that it kept.
    """
    require_width(x.shape[1])
    start = start or estimate(x)
    rows = max(3.0, rows or float(np.sum(getattr(start, "row_weights", len(x)))))
    reduction = reduce(start, settings)
    choice = _choose(reduction.correlation, rows, settings, Resampler(x, estimate, start, settings, jobs))
    covariance = reduction.restored(inverse(choice.precision))
    return NetworkFit(start.location, covariance, choice, reduction, settings, rows)


def require_width(p: int) -> None:
    if p > MOST_COLUMNS:
        raise InputError(f"a network takes at most {MOST_COLUMNS:,} columns, and there are {p:,}", "`select` fewer")


def _choose(correlation: Floats, rows: float, settings: Settings, resampler: Resampler) -> Choice:
    rule, p = settings.rho, len(correlation)
    if isinstance(rule, Threshold):
        precision, kept, shrinkage = threshold(correlation, rule, allowed_pairs(p, settings.zeros))
        return Choice(np.nan, precision, kept, shrinkage=shrinkage)
    grid = rho_grid(correlation, rows, settings)
    path, figures, frequency = None, {}, None
    match rule:
        case Criterion():
            path = trace_path(correlation, rows, grid, settings, until=rule.name)
            rho = float(grid[best_place(path, correlation, rows, settings, rule.name)])
        case CrossValidation():
            figures["cv"] = resampler.held_out_loss(grid, rule)
            rho = float(grid[figures["cv"].argmin()])
        case Stability():
            place, frequency, figures["instability"] = resampler.stable_choice(correlation, grid, rule)
            rho = float(grid[place])
        case Level():
            rho = level_rho(rule.alpha, rows, p)
        case _:
            rho = float(rule)
    solution = solve(correlation, rho, settings)
    links = partial_correlations(solution.precision)
    return Choice(rho, solution.precision, links, solution.gap, solution.iterations, figures, frequency, path)
