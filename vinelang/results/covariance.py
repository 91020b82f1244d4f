"""The risk models of `covariance`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.results.risk import RiskSpec

# The module and function of each method. Only the one in use is imported, since some load Numba.
_ESTIMATORS = {
    "sample": ("scatter", "sample_covariance"),
    "ledoit_wolf": ("shrinkage", "ledoit_wolf"),
    "ewma": ("ewma", "ewma"),
    "mcd": ("mcd", "mcd"),
    "ogk": ("ogk", "ogk"),
    "foreign": ("foreign", "foreign_covariance"),
}


@dataclass(frozen=True, kw_only=True)
class CovarianceSpec(RiskSpec):
    method: str
    settings: tuple[tuple[str, Any], ...]
    seed: int

    @property
    def compiled(self) -> bool:
        return self.method in ("mcd", "ogk")

    def fit(self, values: Floats, names: Sequence[str], jobs: int = 1) -> Scatter:
        module, function = _ESTIMATORS[self.method]
        estimate = getattr(import_module(f"vinelang.estimation.{module}"), function)
        seed = {"seed": self.seed} if self.method in ("mcd", "foreign") else {}
        return estimate(values, names=names, **dict(self.settings), **seed)
