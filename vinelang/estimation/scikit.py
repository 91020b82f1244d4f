"""The robust covariances as scikit-learn estimators. Each is a thin wrapper over a plain function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import validate_data

from vinelang.errors import InputError, suggestion
from vinelang.estimation.arrays import Floats
from vinelang.estimation.mcd import McdFit, mcd
from vinelang.estimation.ogk import ogk
from vinelang.estimation.scatter import ReweightedScatter, precision_of
from vinelang.estimation.settings import LTS, MM, OLS, CVine, DVine, Estimator, Selected, Structure
from vinelang.estimation.vine import VineFit, fit_vine
from vinelang.parallel import available_cores

Setting = TypeVar("Setting")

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
        _require("refine", self.refine, bool | np.bool_, "True or False")
        _require("scale", self.scale, str, "a name")
        _require("location", self.location, str, "a name")
        fit = fit_vine(
            x,
            _setting("structure", self.structure, _STRUCTURES, Structure),
            _setting("estimator", self.estimator, _ESTIMATORS, Estimator),
            refine=self.refine,
            truncate=None if self.truncate in (None, "auto") else _count("truncate", self.truncate, 0),
            scale=self.scale,
            location=self.location,
            seed=_seed(self.random_state),
            names=names,
            jobs=available_cores() if self.n_jobs == -1 else _count("n_jobs", self.n_jobs or 1, 1),
        )
        self.edges_ = fit.edges
        return fit


class MCDCovariance(_RobustCovariance):
    """The reweighted minimum covariance determinant of `mcd`, whose objective becomes `raw_logdet_`."""

    def __init__(self, breakdown: float = 0.5, *, random_state: int | None = 0) -> None:
        self.breakdown = breakdown
        self.random_state = random_state

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> McdFit:
        _require("breakdown", self.breakdown, Real, "a number from 0 to 0.5")
        fit = mcd(x, self.breakdown, seed=_seed(self.random_state), names=names)
        self.raw_logdet_ = fit.raw_logdet
        return fit


class OGKCovariance(_RobustCovariance):
    """The reweighted estimate of `ogk`. `scale` is "tau", "mad" or "qn"."""

    def __init__(self, scale: str = "tau") -> None:
        self.scale = scale

    def _estimate(self, x: Floats, names: Sequence[str] | None) -> ReweightedScatter:
        _require("scale", self.scale, str, "a name")
        return ogk(x, self.scale, names=names)


def _require(parameter: str, value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"`{parameter}` cannot be {value!r}", f"give {wanted}")


def _count(parameter: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{parameter}` cannot be {value!r}", f"give a whole number of at least {least}")
    return int(value)


def _seed(random_state: int | None) -> int:
    return 0 if random_state is None else _count("random_state", random_state, 0)


def _setting(parameter: str, value: str | Setting, by_name: Mapping[str, Setting], kind: Any) -> Setting:
    if not isinstance(value, str):
        _require(parameter, value, kind, "a name, or an object from `vinelang.estimation.settings`")
        return value
    if value.lower() not in by_name:
        raise InputError(f"`{parameter}` cannot be {value!r}", suggestion(value, by_name, "choices"))
    return by_name[value.lower()]
