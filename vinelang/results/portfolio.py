"""A portfolio: a rule that turns a risk model into weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.allocation.minimum_variance import mean_range, minimum_variance, require_room
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.results.result import Result, once, part
from vinelang.results.risk import RiskModel
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def require_returns(table: Table) -> None:
    if table.holds is None:
        hint = "put `returns` before this statement; if they are returns already, `returns given=simple`"
        raise InputError("a portfolio needs a table of returns", hint)
    if table.holds == "change":
        raise InputError("changes in level cannot be invested in", "take `returns` with kind=simple or kind=log")


def simple_returns(values: Floats, table: Table) -> Floats:
    """Wealth compounds simple returns, whatever kind the estimator saw."""
    return np.expm1(values) if table.holds == "log" else values


@dataclass(frozen=True, kw_only=True)
class PortfolioSpec:
    """How to choose weights, as plain data. A numeric `target` is a yearly mean of simple returns."""

    description: str
    objective: str
    target: float | str | None
    min_weight: float
    max_weight: float

    @property
    def needs_model(self) -> bool:
        return self.objective != "equal"

    def weights(self, returns: Floats, per_year: float, estimate: Callable[[], Scatter]) -> Floats:
        """`returns` are the simple returns from which `estimate` makes the risk model."""
        count = returns.shape[1]
        require_room(count, self.min_weight, self.max_weight)
        if not self.needs_model:
            return np.full(count, 1 / count)
        means, target = None, 0.0
        if self.target == "equal":
            means = estimate().location
            target = float(means.mean())
        elif isinstance(self.target, int | float):
            means, target = returns.mean(axis=0) * per_year, self.target
            low, high = mean_range(means, self.min_weight, self.max_weight)
            if not low - 1e-12 <= target <= high + 1e-12:
                hint = f"these assets can give {low:.2%} to {high:.2%} a year"
                raise InputError(f"no portfolio has a mean return of {target:.2%} a year", hint, about="target")
        return minimum_variance(
            estimate().covariance, means=means, target=target, min_weight=self.min_weight, max_weight=self.max_weight
        )


class Portfolio(Result):
    kind = Kind.PORTFOLIO

    def __init__(self, call: Invocation, model: RiskModel, spec: PortfolioSpec) -> None:
        super().__init__(call, model.table, [model])
        self.model = model
        self.spec = spec
        self._rebuild()

    def _rebuild(self) -> None:
        self.model = self.model.on(self.table)
        require_returns(self.table)
        if isinstance(self.spec.target, int | float) and np.isnan(self.table.frequency.per_year):
            raise InputError(
                "a yearly target needs dates", "add a date column, or `per_year=` to `returns`", about="target"
            )
        require_room(self.table.frame.shape[1], min(0, self.spec.min_weight), self.spec.max_weight)

    @once
    def _returns(self) -> Floats:
        return simple_returns(self.model.sample().frame.to_numpy(), self.table)

    @once
    def _weights(self) -> Floats:
        return self.spec.weights(self._returns(), self.table.frequency.per_year, self.model.fit)

    def compute(self) -> None:
        self._weights()

    @part
    def weights(self) -> pd.Series:
        return self.model.by_asset(self._weights(), "weight")

    @part
    def risk_contributions(self) -> pd.Series:
        shares = self._weights() * (self.model.fit().covariance @ self._weights())
        return self.model.by_asset(shares / shares.sum() + 0.0, "risk_contribution")

    @part
    def expected_return(self) -> float:
        return float((self._returns() @ self._weights()).mean() * self.table.frequency.per_year)

    @part
    def volatility(self) -> float:
        return float(pd.Series(self._returns() @ self._weights()).std() * self.table.frequency.per_year**0.5)

    @part
    def model_volatility(self) -> float:
        variance = self._weights() @ self.model.fit().covariance @ self._weights()
        return float((variance * self.table.frequency.per_year) ** 0.5)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        return (self.model.assets(),) if part in ("weights", "risk_contributions") else None

    def as_frame(self) -> pd.DataFrame:
        return self.weights.to_frame()

    def report(self) -> Summary:
        held = self.as_frame()
        body: list[str | Grid] = [*self.model.basis()]
        figures = f"Per year: mean return {self.expected_return:.2%}, volatility {self.volatility:.2%}"
        if self.spec.needs_model:
            body.insert(0, f"Risk model: {self.model.spec.description}")
            figures += f" over all rows and {self.model_volatility:.2%} in the model"
            held = held.join(self.risk_contributions)
        if np.isnan(self.table.frequency.per_year):
            figures = "No yearly figures: the table has no dates, and `returns` no `per_year=`"
        held = held[held["weight"] != 0].sort_values("weight", ascending=False, kind="stable")
        body += [figures, f"Holds {len(held)} of {counted(len(self.weights), 'asset')}"]
        return Summary(f"Portfolio: {self.spec.description}", [*body, Grid(held, dict.fromkeys(held, ".2%"))])

    def draw_weights(self, figure: Figure) -> None:
        from vinelang.display import charts

        held = self.weights[self.weights != 0]
        charts.bars(figure, held, f"Weights: {self.spec.description}", self.model.basis()[0], percent=True)
