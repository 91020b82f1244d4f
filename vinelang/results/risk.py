"""A risk model: a location and a covariance, estimated from a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.data.plausibility import wandering_columns
from vinelang.data.samples import Sample, complete_sample
from vinelang.data.tidy import is_dated, names_of
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, listing
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter, correlation_of, precision_of
from vinelang.results.result import Result, once, part
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import BLANK, Table
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class RiskSpec:
    """How to estimate, as plain data that any worker can apply to any rows."""

    description: str
    window: int | None = None
    end: datetime | None = None

    @property
    def compiled(self) -> bool:
        """Whether a fit runs Numba kernels."""
        return False

    def check(self, columns: Sequence[str], used: Sequence[str]) -> None:
        """Refuse a table with these columns, of which `used` would be fitted."""

    def fit(self, values: Floats, names: Sequence[str], jobs: int = 1) -> Scatter:
        raise NotImplementedError


class RiskModel(Result):
    kind = Kind.RISK_MODEL

    def __init__(self, call: Invocation, table: Table, spec: RiskSpec) -> None:
        super().__init__(call, table)
        self.spec = spec
        self._rebuild()

    def _rebuild(self) -> None:
        if self.table is BLANK:
            return
        values = self.table.numbers
        if self.table.holds is None and is_dated(values) and (prices := wandering_columns(values)):
            raise InputError(
                f"the values of {listing(prices, 4)} wander like prices, whose covariance means little",
                "put `returns` before this statement, or `returns kind=change` for yields",
            )
        limited = self.spec.window is not None or self.spec.end is not None
        columns = self.table.columns
        self.spec.check(columns, self.assets() if limited else columns)

    @once
    def sample(self) -> Sample:
        return complete_sample(self.table.numbers, self.spec.window, self.spec.end)

    def assets(self) -> list[str]:
        frame = self.sample().frame
        return [*self.table.columns] if frame is self.table.numbers else names_of(frame)

    @once
    def fit(self) -> Scatter:
        values = self.sample().frame.to_numpy()
        if self.spec.compiled:
            self._output.expect_kernels()
        return self.spec.fit(values, self.assets(), self._jobs)

    def compute(self) -> None:
        self.fit()

    def by_asset(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, pd.Index(self.assets(), name="asset"), name=name)

    def _square(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(self.assets(), name="asset"), self.assets())

    @part
    def location(self) -> pd.Series:
        return self.by_asset(self.fit().location, "location")

    @part
    def covariance(self) -> pd.DataFrame:
        return self._square(self.fit().covariance)

    @part
    def correlation(self) -> pd.DataFrame:
        return self._square(correlation_of(self.fit().covariance))

    @part
    def precision(self) -> pd.DataFrame:
        return self._square(precision_of(self.fit().covariance))

    @part
    def condition(self) -> float:
        return float(np.linalg.cond(self.fit().covariance))

    @part
    def logdet(self) -> float:
        return float(np.linalg.slogdet(self.fit().covariance).logabsdet)

    @part
    def rows(self) -> int:
        return len(self.sample().frame)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        if part in ("covariance", "correlation", "precision"):
            return self.assets(), self.assets()
        return (self.assets(),) if part == "location" else None

    def as_frame(self) -> pd.DataFrame:
        return self.covariance

    def basis(self) -> list[str]:
        """What the model was built on."""
        return [f"On {self.table.describe(self.sample().frame)}", *self.sample().notes]

    def report(self) -> Summary:
        correlation = correlation_of(self.fit().covariance)
        figures = f"Condition number {self.condition:,.1f}; log determinant {self.logdet:.2f}"
        if len(correlation) > 1:
            figures += f"; mean correlation {correlation[np.triu_indices(len(correlation), 1)].mean():.2f}"
        return Summary(f"Risk model: {self.spec.description}", [*self.basis(), figures, *self._details()])

    def draw_correlation(self, figure: Figure) -> None:
        from vinelang.display.risk_charts import heat_map

        heat_map(figure, self.correlation, f"Correlations: {self.spec.description}", self.basis()[0])

    def _details(self) -> list[str | Grid]:
        spread = self.by_asset(np.sqrt(np.diag(self.fit().covariance)), "sd")
        return [Grid(pd.concat([self.location, spread], axis="columns"), most_rows=10)]
