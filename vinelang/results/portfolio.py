"""A portfolio: a mandate applied to the rows and the risk model of one window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.allocation.constraints import sold
from vinelang.allocation.mandate import Evidence
from vinelang.display.summary import Grid, Summary, glimpse
from vinelang.errors import InputError, counted, listing
from vinelang.estimation.arrays import Floats
from vinelang.results.mandates import PortfolioSpec, refuse_standing_clashes
from vinelang.results.result import Result, once, part
from vinelang.results.risk import RiskModel
from vinelang.results.windows import Market, Window
from vinelang.runtime.calls import Invocation
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ORDER_COLUMNS = ["held", "target", "trade", "amount"]


class Allocation(Result):
    """What a portfolio and a frontier share. Figures take weights of shape (p,) or (points, p), and are yearly."""

    def __init__(self, call: Invocation, model: RiskModel, spec: PortfolioSpec) -> None:
        super().__init__(call, model.table, [model])
        self.model = model
        self.spec = spec
        self._model_is_given = "using" in call.given
        self._rebuild()

    def _rebuild(self) -> None:
        self.model = self.model.on(self.table)
        is_limited = self.model.spec.window is not None or self.model.spec.end is not None
        columns = self.table.columns
        self.mandate = self.spec.mandate(self.table, self.model.assets() if is_limited else columns)
        self.held = self.spec.held(self.table)
        refuse_standing_clashes(self.mandate, columns)

    @once
    def _window(self) -> Window:
        columns, sample = self.table.frame.columns, self.model.sample().frame
        assets = np.arange(len(columns)) if sample.shape[1] == len(columns) else columns.get_indexer(sample.columns)
        market = Market.of(self.table, sample.index)
        return Window(market, slice(None), assets, self.model.fit, self._jobs)

    @once
    def _evidence(self) -> Evidence:
        if self.spec.max_turnover is not None and self.held is None:
            hint = "give `holdings=`; or name this portfolio and backtest it, which keeps holdings of its own"
            raise InputError("`max_turnover` needs holdings to count from", hint, about="max_turnover")
        if lacking := [name for name, size in (self.spec.fixed or {}).items() if size and name not in self._names()]:
            raise InputError(f"the window has gaps in {listing(lacking)}", "use a window in which they have prices")
        if self.mandate.needs_model and self.model.spec.compiled:
            self._output.expect_kernels()
        return self._window().evidence(self.mandate, self.model.spec)

    def _names(self) -> Sequence[str]:
        return self._window().names

    def _mean(self, weights: Floats) -> Floats:
        if self.mandate.expected is not None:
            return weights @ self.mandate.means(self._evidence())
        return weights @ self._window().returns.mean(axis=0) * self.table.frequency.per_year

    def _spread(self, weights: Floats, relative: bool) -> Floats:
        outcomes = self._window().active_returns() if relative else self._window().returns
        if len(outcomes) < 2:
            return weights.sum(axis=-1) * np.nan
        return (outcomes @ weights.T).std(axis=0, ddof=1) * self.table.frequency.per_year**0.5

    def _model_spread(self, weights: Floats, relative: bool) -> Floats:
        variance = (weights @ self._window().covariance(self.model.spec, relative) * weights).sum(axis=-1)
        return np.sqrt(np.maximum(variance, 0) * self.table.frequency.per_year)

    def _shows_model(self) -> bool:
        return self.mandate.needs_model or self._model_is_given

    def _basis(self) -> list[str]:
        return [*[f"Risk model: {self.model.spec.description}"] * self._shows_model(), *self.model.basis()]


class Portfolio(Allocation):
    kind = Kind.PORTFOLIO

    @once
    def _weights(self) -> Floats:
        return self.mandate.weights(self._evidence(), self.held)

    def compute(self) -> None:
        self._weights()

    @part
    def weights(self) -> pd.Series:
        return self.model.by_asset(self._weights(), "weight")

    def _all_weights(self) -> Floats:
        return self.weights.reindex(self.table.frame.columns, fill_value=0.0).to_numpy()

    @once
    def _book(self) -> pd.DataFrame:
        """A row for each asset that may be held or is. Without holdings, everything is bought."""
        columns, target = self.table.frame.columns, self._all_weights()
        held = np.zeros(len(columns)) if self.held is None else self.held
        trade = np.where(np.abs(target - held) < 1e-12, 0.0, target - held)
        total = sum(self.spec.holdings.values()) if self.spec.holdings else 1.0
        book = dict(zip(_ORDER_COLUMNS, (held, target, trade, trade * total), strict=True))
        return pd.DataFrame(book, pd.Index(columns, name="asset"))[columns.isin(self._names()) | (held != 0)]

    @part
    def trades(self) -> pd.Series:
        return self._book()["trade"]

    @part
    def orders(self) -> pd.DataFrame:
        return self._book()[self._book()["trade"] != 0].sort_values("trade", kind="stable")

    @part
    def turnover(self) -> float:
        return 0.0 if self.held is None else sold(self.held, self._all_weights())

    @part
    def risk_contributions(self) -> pd.Series:
        shares = self._weights() * (self._window().covariance(self.model.spec, self.spec.relative) @ self._weights())
        return self.model.by_asset(shares / (shares.sum() or np.nan) + 0.0, "risk_contribution")

    @part
    def expected_return(self) -> float:
        return float(self._mean(self._weights()))

    @part
    def volatility(self) -> float:
        return float(self._spread(self._weights(), False))

    @part
    def model_volatility(self) -> float:
        return float(self._model_spread(self._weights(), False))

    @part
    def tracking_error(self) -> float:
        return np.nan if self.table.benchmark is None else float(self._spread(self._weights(), True))

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        if part == "orders":
            return None, _ORDER_COLUMNS
        return (self.model.assets(),) if part in ("weights", "risk_contributions") else None

    def as_frame(self) -> pd.DataFrame:
        return self.weights.to_frame()

    def report(self) -> Summary:
        held = self.as_frame().join(self.risk_contributions) if self._shows_model() else self.as_frame()
        held = held[held["weight"] != 0].sort_values("weight", ascending=False, kind="stable")
        body: list[str | Grid] = [*self._basis(), self._figures(), *self._binding_limits()]
        body.append(f"Holds {len(held)} of {counted(len(self.weights), 'asset')}")
        body.append(glimpse(held, dict.fromkeys(held, ".2%"), whole=30))
        if self.spec.holdings is not None:
            body.append(f"{counted(len(self.orders), 'trade')}; one-way turnover {self.turnover:.2%}")
            in_money = sum(self.spec.holdings.values()) > 2
            formats = {"held": ".2%", "target": ".2%", "trade": "+.2%", "amount": "+,.2f"}
            if len(self.orders):
                body.append(glimpse(self.orders if in_money else self.orders.drop(columns="amount"), formats, whole=30))
        return Summary(f"Portfolio: {self.spec.description}", body)

    def _figures(self) -> str:
        if np.isnan(self.table.frequency.per_year):
            return "No yearly figures: the table has no dates, and `returns` no `per_year=`"
        mean = "mean return" if self.spec.expected is None else "expected return"
        figures = f"Per year: {mean} {self.expected_return:.2%}, volatility {self.volatility:.2%}"
        if self.spec.relative:
            figures += f", tracking error {self.tracking_error:.2%}"
        if self._shows_model():
            figures += f" over all rows and {self._model_spread(self._weights(), self.spec.relative):.2%} in the model"
        return figures

    def _binding_limits(self) -> list[str]:
        binding = [
            each.name
            for each in self.mandate.constraints(self._evidence(), self.held)
            if each.option not in ("min_weight", "target") and each.name != "max_weight=100%"
            if (each.excesses(self._weights()) > -1e-6).any()
        ]
        return [f"At their limits: {listing(binding)}"] if binding else []

    def draw_weights(self, figure: Figure) -> None:
        from vinelang.display import charts

        held = self.weights[self.weights != 0]
        charts.bars(figure, held, f"Weights: {self.spec.description}", self.model.basis()[0], percent=True)

    def draw_risk_contributions(self, figure: Figure) -> None:
        from vinelang.display import allocation_charts

        held = self.weights != 0
        subtitle = f"{self.spec.description}, under {self.model.spec.description}. {self.model.basis()[0]}"
        allocation_charts.risk_shares(figure, self.weights[held], self.risk_contributions[held], subtitle)

    def draw_trades(self, figure: Figure) -> None:
        from vinelang.display import charts

        trades = self.orders["trade"] if len(self.orders) else self.trades
        charts.bars(figure, trades, f"Trades: {self.spec.description}", self.model.basis()[0], percent=True)
