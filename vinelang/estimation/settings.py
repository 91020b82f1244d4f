"""The choices that a vine takes: its structure, and the regression on its edges. Columns count from 0."""

from collections.abc import Collection
from dataclasses import dataclass

from vinelang.errors import InputError, suggestion


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"`{name}` cannot be {value!r}", suggestion(str(value), choices, "choices"), about=name)


def require_breakdown(breakdown: float) -> None:
    if not 0 <= breakdown <= 0.5:
        raise InputError(f"a breakdown of {breakdown:g} is out of range", "give one from 0 to 0.5")


@dataclass(frozen=True)
class OLS:
    """Ordinary least squares."""


@dataclass(frozen=True)
class LTS:
    """Reweighted least trimmed squares, which withstands the share `breakdown` of bad rows."""

    breakdown: float = 0.5

    def __post_init__(self) -> None:
        require_breakdown(self.breakdown)


@dataclass(frozen=True)
class MM:
    """An S-estimate of breakdown 0.5, then a bisquare fit with this `efficiency` at normal errors."""

    efficiency: float = 0.95

    def __post_init__(self) -> None:
        if not 0.5 <= self.efficiency < 1:
            raise InputError(f"an efficiency of {self.efficiency:g} is out of range", "give one from 0.5 to below 1")


@dataclass(frozen=True)
class DVine:
    """Every tree is a path. The first runs through the columns in `order`."""

    order: tuple[int, ...] | None = None


@dataclass(frozen=True)
class CVine:
    """Every tree is a star. The roots follow `order`."""

    order: tuple[int, ...] | None = None


@dataclass(frozen=True)
class RVine:
    """Any regular vine, as the rows of its lower-triangular matrix (Zhu 2014, Definition 3.3.3)."""

    matrix: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Greedy:
    """Each tree is the maximum spanning tree of the absolute partial correlations."""


@dataclass(frozen=True)
class Beam:
    """Follow the `width` best partial vines at once."""

    width: int = 100


@dataclass(frozen=True)
class Exact:
    """The vine of smallest determinant (Zhu 2014, Formulation 3.4.1)."""


Search = Greedy | Beam | Exact

# Seven columns have 2.6 million regular vines, and eight have 661 million.
MOST_EXACT_COLUMNS = 7


def require_searchable(search: Search, p: int) -> None:
    if isinstance(search, Exact) and p > MOST_EXACT_COLUMNS:
        raise InputError(
            f"an exact search takes at most {MOST_EXACT_COLUMNS} columns, and there are {p}",
            "use `search=beam(100)`, or fewer columns",
        )
    if isinstance(search, Beam) and search.width < 1:
        raise InputError(f"a beam cannot have a width of {search.width}", "give 1 or more")


@dataclass(frozen=True)
class Selected:
    """The structure is chosen from the data."""

    search: Search = Greedy()


Estimator = OLS | LTS | MM
Structure = DVine | CVine | RVine | Selected


def rows_needed(estimator: Estimator, predictors: int) -> int:
    k = predictors + 1
    return k + 1 if isinstance(estimator, OLS) else 2 * k + 1
