"""The robust covariances as scikit-learn estimators. Each is a thin wrapper over a plain function."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from vinelang.estimation import parameters
from vinelang.estimation.arrays import Floats
from vinelang.estimation.mcd import McdFit, mcd
from vinelang.estimation.ogk import ogk
from vinelang.estimation.scatter import ReweightedScatter, precision_of
from vinelang.estimation.settings import LTS, MM, OLS, CVine, DVine, Estimator, Selected, Structure
from vinelang.estimation.vine import VineFit, fit_vine

_STRUCTURES: dict[str, Structure] = {"selected": Selected(), "d": DVine(), "c": CVine()}
_ESTIMATORS: dict[str, Estimator] = {"lts": LTS(), "mm": MM(), "ols": OLS()}


class _RobustCovariance(EmpiricalCovariance):  # type: ignore[misc]
    """After `fit`: `location_`, `covariance_`, `precision_`, and `row_weights_`, 0 for a row set aside.

    As throughout scikit-learn, `mahalanobis` gives squared distances and `score` a normal log-likelihood.
    """

    store_precision = True

    def fit(self, X: Any, y: object = None) -> Self:
        """`X` has shape (n, p), and `y` is ignored."""
        x = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        fit = self._estimate(x, getattr(self, "feature_names_in_", None))
        self.location_, self.covariance_, self.row_weights_ = fit.location, fit.covariance, fit.row_weights
        self.precision_ = precision_of(fit.covariance)
        return self

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> ReweightedScatter | VineFit:
        raise NotImplementedError


class VineCovariance(_RobustCovariance):
    """The robust vine of `fit_vine`, whose edges become `edges_`.

    `structure` is "selected", "D" or "C", and `estimator` is "lts", "mm" or "ols". Either may also be an
    object from `vinelang.estimation.settings`.
    """

    def __init__(
        self,
        structure: str | Structure = "selected",
        estimator: str | Estimator = "lts",
        *,
        refine: bool = True,
        truncate: int | str | None = None,
        scale: str = "qn",
        location: str = "median",
        random_state: int | None = 0,
        n_jobs: int = 1,
    ) -> None:
        self.structure = structure
        self.estimator = estimator
        self.refine = refine
        self.truncate = truncate
        self.scale = scale
        self.location = location
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> VineFit:
        fit = fit_vine(
            x,
            parameters.named(self, "structure", _STRUCTURES, Structure),
            parameters.named(self, "estimator", _ESTIMATORS, Estimator),
            refine=parameters.flag(self, "refine"),
            truncate=None if self.truncate in (None, "auto") else parameters.count(self, "truncate"),
            scale=parameters.typed(self, "scale", str, "a name"),
            location=parameters.typed(self, "location", str, "a name"),
            seed=parameters.seed(self),
            names=names,
            jobs=parameters.jobs(self),
        )
        self.edges_ = fit.edges
        return fit


class MCDCovariance(_RobustCovariance):
    """The reweighted minimum covariance determinant of `mcd`, whose objective becomes `raw_logdet_`."""

    def __init__(self, breakdown: float = 0.5, *, random_state: int | None = 0) -> None:
        self.breakdown = breakdown
        self.random_state = random_state

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> McdFit:
        breakdown = parameters.typed(self, "breakdown", Real, "a number from 0 to 0.5")
        fit = mcd(x, breakdown, seed=parameters.seed(self), names=names)
        self.raw_logdet_ = fit.raw_logdet
        return fit


class OGKCovariance(_RobustCovariance):
    """The reweighted estimate of `ogk`. `scale` is "tau", "mad" or "qn"."""

    def __init__(self, scale: str = "tau") -> None:
        self.scale = scale

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> ReweightedScatter:
        return ogk(x, parameters.typed(self, "scale", str, "a name"), names=names)
