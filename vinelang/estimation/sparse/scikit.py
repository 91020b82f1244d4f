"""Covariance selection as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from vinelang.errors import InputError, suggestion
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import ReweightedScatter, Scatter
from vinelang.estimation.sparse import settings
from vinelang.estimation.sparse.network import fit_network
from vinelang.estimation.sparse.problem import inverse
from vinelang.estimation.sparse.reduction import sample_scatter
from vinelang.parallel import available_cores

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
            rho=float(self.rho) if isinstance(self.rho, Real) else self._setting("rho", settings.Rule, _RULES),
            solver=self._setting("solver", settings.Solver, _SOLVERS),
            diagonal=bool(self._setting("diagonal", bool | np.bool_)),
            tolerance=self._setting("tolerance", Real),
            zeros=tuple(map(self._positions, self.zeros)),
            factors=self._setting("factors", Integral),
            seed=self._setting("random_state", Integral | None) or 0,
        )
        jobs = self._setting("n_jobs", Integral | None) or 1
        fit = fit_network(x, chosen, self._estimate, jobs=available_cores() if jobs < 0 else jobs)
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

    def _setting(self, parameter: str, kind: Any, by_name: dict[str, Any] | None = None) -> Any:
        value = getattr(self, parameter)
        if by_name and isinstance(value, str):
            if value not in by_name:
                raise InputError(f"`{parameter}` cannot be {value!r}", suggestion(value, by_name, "choices"))
            return by_name[value]
        if not isinstance(value, kind):
            raise InputError(f"`{parameter}` cannot be {value!r}", "see `help(SparseCovariance)` for what it takes")
        return value

    def _positions(self, pair: Any) -> tuple[int, int]:
        known: dict[Any, int] = {at: at for at in range(self.n_features_in_)}
        known |= {name: at for at, name in enumerate(getattr(self, "feature_names_in_", ()))}
        found = [known.get(column, -1) for column in pair] if np.iterable(pair) else []
        if len(found) != 2 or len(set(found) - {-1}) != 2:
            raise InputError(
                f"`zeros` cannot hold {pair!r}", "give pairs of two different columns, by name or position"
            )
        return found[0], found[1]
