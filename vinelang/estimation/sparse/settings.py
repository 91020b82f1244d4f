"""The settings of a network, as plain data."""

from dataclasses import dataclass

from vinelang.errors import InputError
from vinelang.estimation.settings import require_choice

CRITERIA = ("aic", "bic", "ebic")


def _require_range(name: str, value: float, low: float, high: float = 1e300) -> None:
    if not low <= value <= high:
        wanted = f"from {low:g} " + ("up" if high == 1e300 else f"to {high:g}")
        raise InputError(f"`{name}` cannot be {value!r}", f"give a number {wanted}", about=name)


@dataclass(frozen=True)
class Criterion:
    """The rho on the path with the least AIC, BIC or extended BIC (Foygel and Drton 2010), whose weight is `gamma`."""

    name: str = "ebic"
    gamma: float = 0.5

    def __post_init__(self) -> None:
        require_choice("rho", self.name, CRITERIA)
        _require_range("gamma", self.gamma, 0, 1)


@dataclass(frozen=True)
class CrossValidation:
    """The rho with the best held-out likelihood, over folds of consecutive rows."""

    folds: int = 5

    def __post_init__(self) -> None:
        _require_range("folds", self.folds, 2)


@dataclass(frozen=True)
class Stability:
    """The smallest rho down to which the edges of subsamples disagree by at most `limit` (Liu et al. 2010)."""

    by: str = "rows"
    samples: int = 20
    limit: float = 0.05

    def __post_init__(self) -> None:
        require_choice("by", self.by, ("rows", "variables"))
        _require_range("samples", self.samples, 2)
        _require_range("limit", self.limit, 0, 0.5)


@dataclass(frozen=True)
class Level:
    """The rho at which independent groups of normal variables are joined with probability at most `alpha`."""

    alpha: float = 0.05

    def __post_init__(self) -> None:
        _require_range("alpha", self.alpha, 1e-12, 1)


@dataclass(frozen=True)
class Threshold:
    """No penalty: keep the correlations (`of` "covariance") or partial correlations ("precision") above `beta`."""

    beta: float
    of: str = "covariance"

    def __post_init__(self) -> None:
        _require_range("beta", self.beta, 0, 1)
        require_choice("of", self.of, ("covariance", "precision"))


@dataclass(frozen=True)
class Coordinate:
    """Dual block-coordinate descent."""


@dataclass(frozen=True)
class Nesterov:
    """At most `iterations` accelerated steps, on the "dual" or on the smoothed "primal"."""

    iterations: int = 20_000
    form: str = "dual"

    def __post_init__(self) -> None:
        _require_range("iterations", self.iterations, 1)
        require_choice("form", self.form, ("dual", "primal"))


Rule = float | Criterion | CrossValidation | Stability | Level | Threshold
Solver = Coordinate | Nesterov


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`zeros` are pairs of column positions that get no edge."""

    rho: Rule = Criterion()
    solver: Solver = Coordinate()
    diagonal: bool = False
    tolerance: float = 1e-4
    zeros: tuple[tuple[int, int], ...] = ()
    factors: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.rho, int | float):
            _require_range("rho", self.rho, 0, 1e6)
        _require_range("tolerance", self.tolerance, 1e-12)
        _require_range("factors", self.factors, 0)
