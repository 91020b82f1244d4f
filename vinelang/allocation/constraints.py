"""What a fully invested portfolio must obey. Each constraint compares a measure of the weights with a value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vinelang.allocation.terms import Sense
from vinelang.estimation.arrays import Floats, Integers

# A constraint that is missed by less than this holds.
TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Constraint:
    """`name` is how the user wrote it, and `option` where. Its value is a share, unless `is_share` denies it."""

    name: str
    option: str
    value: float
    sense: Sense = "<="
    is_share: bool = True
    is_adjustable: bool = True  # whether the user can write another value

    def measures(self, weights: Floats) -> Floats:
        raise NotImplementedError

    def excesses(self, weights: Floats) -> Floats:
        gaps = self.measures(weights) - self.value
        return np.abs(gaps) if self.sense == "==" else gaps if self.sense == "<=" else -gaps

    def holds(self, weights: Floats) -> bool:
        return bool((self.excesses(weights) <= TOLERANCE).all())

    def worst(self, weights: Floats) -> float:
        """The measure that is furthest on the wrong side of the value."""
        return float(self.measures(weights)[self.excesses(weights).argmax()])

    def among(self, assets: Integers) -> Self:
        """The same constraint when only these assets can be held."""
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class Bound(Constraint):
    """On every weight."""

    def measures(self, weights: Floats) -> Floats:
        return weights


@dataclass(frozen=True, eq=False, kw_only=True)
class Linear(Constraint):
    """On each of `rows @ weights`. With `per_group`, a row without any asset is no constraint."""

    rows: Floats
    per_group: bool = False

    def measures(self, weights: Floats) -> Floats:
        return self.rows @ weights

    def among(self, assets: Integers) -> Self:
        if len(assets) == self.rows.shape[1]:
            return self
        rows = self.rows[:, assets]
        return replace(self, rows=rows[rows.any(axis=1)] if self.per_group else rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class Turnover(Constraint):
    """On the share of the portfolio that is sold. `forced` is sold in any case, outside these assets."""

    held: Floats
    forced: float = 0.0

    def measures(self, weights: Floats) -> Floats:
        return np.array([self.forced + sold(self.held, weights)])

    def among(self, assets: Integers) -> Self:
        forced = self.forced + float(np.delete(self.held, assets).clip(0).sum())
        return replace(self, held=self.held[assets], forced=forced)


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskCap(Constraint):
    """On the volatility under each of several yearly covariance matrices."""

    covariances: tuple[Floats, ...]

    def measures(self, weights: Floats) -> Floats:
        return np.sqrt(np.array([weights @ each @ weights for each in self.covariances]).clip(0))


def sold(held: Floats, weights: Floats) -> float:
    """One-way turnover. Between fully invested portfolios, as much is bought."""
    return float(np.maximum(held - weights, 0).sum())


def bounds(low: float, high: float) -> list[Constraint]:
    return [
        Bound(name=f"min_weight={percent(low)}", option="min_weight", sense=">=", value=low),
        Bound(name=f"max_weight={percent(high)}", option="max_weight", value=high),
    ]


def box(constraints: Sequence[Constraint]) -> tuple[float, float]:
    """The least and the greatest weight that the bounds among `constraints` allow."""
    values = {each.sense: each.value for each in constraints if isinstance(each, Bound)}
    return values.get(">=", -np.inf), values.get("<=", np.inf)


def percent(share: float) -> str:
    return f"{100 * share + 0.0:.6g}%"
