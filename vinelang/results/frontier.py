"""The efficient frontier: the least risk for each mean return that a mandate allows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.results.mandates import PortfolioSpec
from vinelang.results.portfolio import Allocation
from vinelang.results.result import once, part
from vinelang.results.risk import RiskModel
from vinelang.runtime.calls import Invocation
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = {"expected_return": ".2%", "volatility": ".2%", "model_volatility": ".2%", "sharpe": ".2f", "assets": "d"}
_RELATIVE_FORMATS = {"tracking_error": ".2%", "model_tracking_error": ".2%"}


class Frontier(Allocation):
    kind = Kind.FRONTIER

    def __init__(self, call: Invocation, model: RiskModel, spec: PortfolioSpec, points: int) -> None:
        self._points = pd.RangeIndex(1, points + 1, name="point")
        self._formats = _FORMATS | (_RELATIVE_FORMATS if spec.relative else {})
        super().__init__(call, model, spec)

    def _rebuild(self) -> None:
        super()._rebuild()
        if np.isnan(self.table.frequency.per_year):
            hint = "add a date column, or `per_year=` to `returns`"
            raise InputError("a frontier's figures are yearly, so it needs dates", hint)

    @once
    def _weights(self) -> Floats:
        return self.mandate.frontier(self._evidence(), self.held, len(self._points))

    def compute(self) -> None:
        self._weights()

    @part
    def weights(self) -> pd.DataFrame:
        return pd.DataFrame(self._weights(), self._points, self._names())

    @part
    def summary(self) -> pd.DataFrame:
        weights = self._weights()
        mean, volatility = self._mean(weights), self._spread(weights, False)
        sharpe = (mean - self.spec.riskfree) / volatility
        held = np.count_nonzero(weights.round(6), axis=1)  # anything smaller is the solver's rounding
        figures = [mean, volatility, self._model_spread(weights, False), sharpe, held]
        if self.spec.relative:
            figures += [self._spread(weights, True), self._model_spread(weights, True)]
        return pd.DataFrame(dict(zip(self._formats, figures, strict=True)), self._points)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        return None, list(self._formats) if part == "summary" else self.model.assets()

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def report(self) -> Summary:
        note = "Figures are yearly; `volatility` counts all rows, crises included."
        return Summary(f"Frontier: {self.spec.description}", [*self._basis(), Grid(self.summary, self._formats), note])

    def draw_frontier(self, figure: Figure) -> None:
        from vinelang.display import allocation_charts

        risk = "tracking_error" if self.spec.relative else "volatility"
        curve = self.summary[["expected_return", risk, f"model_{risk}"]]
        alone = np.eye(len(self._names()))
        assets = pd.DataFrame({"mean": self._mean(alone), "risk": self._spread(alone, self.spec.relative)})
        subtitle = f"Under {self.model.spec.description}. {self.model.basis()[0]}"
        allocation_charts.frontier(figure, curve, assets.set_axis(self._names()), risk.replace("_", " "), subtitle)

    def draw_weights(self, figure: Figure) -> None:
        from vinelang.display import allocation_charts

        by_mean = self.weights.set_axis(self.summary["expected_return"])
        allocation_charts.stacked_weights(figure, {"": by_mean}, "Weights along the frontier", self.model.basis()[0])
