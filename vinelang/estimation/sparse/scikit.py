"""Covariance selection as a scikit-learn estimator."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from vinelang.errors import InputError
from vinelang.estimation import parameters
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import ReweightedScatter, Scatter
from vinelang.estimation.sparse import settings
from vinelang.estimation.sparse.network import fit_network
from vinelang.estimation.sparse.problem import inverse
from vinelang.estimation.sparse.reduction import sample_scatter

_RULES = {
    **{name: settings.Criterion(name) for name in settings.CRITERIA},
    "cv": settings.CrossValidation(),
    "stability": settings.Stability(),
    "level": settings.Level(),
}
_SOLVERS = {"coordinate": settings.Coordinate(), "nesterov": settings.Nesterov()}


class SparseCovariance(EmpiricalCovariance):  # type: ignore[misc]
    """A covariance with a sparse inverse, fitted on the correlation scale so that units do not matter.

    `rho` is a number, "aic", "bic", "ebic", "cv", "stability" or "level", and `solver` is "coordinate" or "nesterov".
    Either may also be an object from `vinelang.estimation.sparse.settings`. `base` is the covariance estimator to
    start from, by default the sample covariance. `zeros` are pairs of columns, by name or position, that get no edge.

    After `fit`: `location_`, `covariance_`, `precision_`, `rho_`, `gap_`, `n_iter_`, and `edges_`, a list of
    (first, second, partial correlation) by position.
    """

    store_precision = True

    def __init__(
        self,
        rho: str | settings.Rule = "ebic",
        *,
        base: Any = None,
        solver: str | settings.Solver = "coordinate",
        diagonal: bool = False,
        tolerance: float = 1e-4,
        zeros: Sequence[tuple[int | str, int | str]] = (),
        factors: int = 0,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.rho = rho
        self.base = base
        self.solver = solver
        self.diagonal = diagonal
        self.tolerance = tolerance
        self.zeros = zeros
        self.factors = factors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """`X` has shape (n, p), and `y` is ignored."""
        x = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        chosen = settings.Settings(
            rho=float(self.rho) if isinstance(self.rho, Real) else parameters.named(self, "rho", _RULES, settings.Rule),
            solver=parameters.named(self, "solver", _SOLVERS, settings.Solver),
            diagonal=parameters.flag(self, "diagonal"),
            tolerance=parameters.typed(self, "tolerance", Real, "a number"),
            zeros=tuple(map(self._positions, self.zeros)),
            factors=parameters.count(self, "factors"),
            seed=parameters.seed(self),
        )
        fit = fit_network(x, chosen, self._estimate, jobs=parameters.jobs(self))
        self.location_, self.covariance_ = fit.location, fit.covariance
        self.precision_ = inverse(fit.covariance) if self.factors else fit.sparse_precision
        self.rho_, self.gap_, self.n_iter_ = fit.choice.rho, fit.choice.gap, fit.choice.iterations
        links = fit.choice.links
        self.edges_ = [(a, b, float(links[a, b])) for a, b in np.argwhere(np.triu(links)).tolist()]
        return self

    def _estimate(self, x: Floats) -> Scatter:
        if self.base is None:
            return sample_scatter(x, getattr(self, "feature_names_in_", None))
        fitted = clone(self.base).fit(x)
        if hasattr(fitted, "row_weights_"):
            return ReweightedScatter(fitted.location_, fitted.covariance_, fitted.row_weights_)
        return Scatter(fitted.location_, fitted.covariance_)

    def _positions(self, pair: Any) -> tuple[int, int]:
        known: dict[Any, int] = {at: at for at in range(self.n_features_in_)}
        known |= {name: at for at, name in enumerate(getattr(self, "feature_names_in_", ()))}
        found = [known.get(column, -1) for column in pair] if np.iterable(pair) else []
        if len(found) != 2 or len(set(found) - {-1}) != 2:
            raise InputError(
                f"`zeros` cannot hold {pair!r}", "give pairs of two different columns, by name or position"
            )
        return found[0], found[1]
