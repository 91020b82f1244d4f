"""A backtest: each portfolio's whole recipe refitted on a moving window, and held out of sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.allocation import performance, walk_forward
from vinelang.data import calendar
from vinelang.data.tidy import day, is_dated
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.parallel import parallel_map
from vinelang.results.portfolio import Portfolio, PortfolioSpec, simple_returns
from vinelang.results.result import Result, by_label, once, part
from vinelang.results.risk import RiskSpec
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = {
    "mean": ".4%",
    "sd": ".4%",
    "ir": ".2%",
    "annual_return": ".2%",
    "annual_volatility": ".2%",
    "sharpe": ".2f",
    "max_drawdown": ".1%",
    "turnover": ".0%",
    "tracking_error": ".2%",
    "beta": ".2f",
}
_EVENT_COLUMNS = ["date", "portfolio", "asset", "event", "detail"]


@dataclass(frozen=True, eq=False)
class Rebalancer:
    """The work of one rebalancing date, as plain data for the parallel map."""

    values: Floats
    simple: Floats
    names: tuple[str, ...]
    per_year: float
    window: int
    strategies: tuple[tuple[PortfolioSpec, RiskSpec], ...]

    def __call__(self, row: int) -> list[Floats | InputError]:
        """Each strategy's weights for period `row`, from the rows before it alone."""
        fits: dict[RiskSpec, Scatter] = {}
        outcomes: list[Floats | InputError] = []
        for spec, risk in self.strategies:
            try:
                outcomes.append(self._weights(row, spec, risk, fits))
            except InputError as error:
                outcomes.append(error)
        return outcomes

    def _weights(self, row: int, spec: PortfolioSpec, risk: RiskSpec, fits: dict[RiskSpec, Scatter]) -> Floats:
        rows = slice(row - min(self.window, risk.window or self.window), row)
        eligible = np.flatnonzero(~np.isnan(self.values[rows]).any(axis=0))
        if not len(eligible):
            raise InputError("every asset has a gap in the window", "use a shorter window")

        def estimate() -> Scatter:
            if risk not in fits:
                fits[risk] = risk.fit(self.values[rows, eligible], [self.names[each] for each in eligible])
            return fits[risk]

        weights = np.zeros(len(self.names))
        weights[eligible] = spec.weights(self.simple[rows, eligible], self.per_year, estimate)
        return weights


class Backtest(Result):
    kind = Kind.BACKTEST

    def __init__(
        self,
        call: Invocation,
        portfolios: Sequence[Portfolio],
        *,
        window: int,
        every: int | str,
        cost: float,
        start: datetime | None,
        end: datetime | None,
    ) -> None:
        super().__init__(call, portfolios[0].table, portfolios)
        self._portfolios = by_label(portfolios, getattr(self.table.benchmark, "name", None))
        self._window, self._every, self._cost = window, every, cost
        self._values = self.table.numbers.dropna(how="all")
        self._periods = _tested_rows(self._values, window, start, end)
        self._dates = self._values.index[self._periods.start : self._periods.stop]
        if not is_dated(self._values):
            self._dates = pd.Index(self._dates + 1, name="date")
        self._rebalances = _rebalancing_periods(self._dates, every)
        for label, portfolio in self._portfolios.items():
            self._refuse_unfit(label, portfolio)

    def _refuse_unfit(self, label: str, portfolio: Portfolio) -> None:
        if portfolio.table is not self.table:
            message = f"`{label}` is built on another table than `{next(iter(self._portfolios))}`"
            raise InputError(message, "rebuild them all on one table with `on`", about=label)
        if any(isinstance(seen, Table) and self._overlaps(seen) for seen in portfolio.fits_read()):
            message = f"`{label}` holds a value read from a fit to the same data, so it would look ahead"
            raise InputError(message, "write that setting as a plain number or a choice", about=label)
        risk = portfolio.model.spec
        if portfolio.spec.needs_model:
            if (risk.window or 0) > self._window:
                message = f"the risk model of `{label}` needs {risk.window} periods, more than window={self._window}"
                raise InputError(message, f"use window={risk.window}, or a model without `window=`", about=label)
            risk.check(list(self._values.columns), list(self._values.columns))

    def _overlaps(self, seen: Table) -> bool:
        both_dated = is_dated(seen.frame) and is_dated(self._values)
        return seen.lineage == self.table.lineage and not (both_dated and seen.frame.index[-1] < self._dates[0])

    @once
    def _outcome(self) -> tuple[dict[str, walk_forward.History], pd.DataFrame]:
        values = self._values.to_numpy()
        simple = simple_returns(values, self.table)
        names = tuple(self._values.columns)
        strategies = tuple((each.spec, each.model.spec) for each in self._portfolios.values())
        if any(spec.needs_model and risk.compiled for spec, risk in strategies):
            self._output.expect_kernels()
        work = Rebalancer(values, simple, names, self.table.frequency.per_year, self._window, strategies)
        rows = [self._periods[period] for period in self._rebalances]
        choices = list(self._output.progress(parallel_map(work, rows, self._jobs), len(rows), "backtest"))

        histories, events = {}, []
        for label, outcomes in zip(self._portfolios, zip(*choices, strict=True), strict=True):
            by_period = dict(zip(self._rebalances, outcomes, strict=True))
            targets = {at: each for at, each in by_period.items() if not isinstance(each, InputError)}
            failures = {at: each for at, each in by_period.items() if isinstance(each, InputError)}
            if not targets:
                message = f"`{label}` fails in every window. For {day(self._dates[0])}: {failures[0].message}"
                raise InputError(message, *failures[0].hints, about=label)
            history = walk_forward.hold(simple[self._periods.start : self._periods.stop], targets, self._cost)
            histories[label] = history
            events += [(self._dates[at], label, None, "failed", error.message) for at, error in failures.items()]
            events += [(self._dates[at], label, names[asset], "stopped", "held as cash") for at, asset in history.stops]
        log = pd.DataFrame(events, columns=_EVENT_COLUMNS).sort_values("date", kind="stable", ignore_index=True)
        return histories, log

    def compute(self) -> None:
        self._outcome()

    @part
    def returns(self) -> pd.DataFrame:
        return pd.DataFrame({label: each.returns for label, each in self._outcome()[0].items()}, self._dates)

    @part
    def wealth(self) -> pd.DataFrame:
        return (1 + self.returns).cumprod()

    @part
    def weights(self) -> pd.DataFrame:
        held = np.stack([each.weights for each in self._outcome()[0].values()], axis=1)
        labels = [self._dates, list(self._portfolios), self._values.columns]
        index = pd.MultiIndex.from_product(labels, names=["date", "portfolio", "asset"])
        return pd.Series(held.ravel(), index, name="weight").reset_index()

    @part
    def events(self) -> pd.DataFrame:
        return self._outcome()[1]

    def _benchmark(self) -> Floats | None:
        if self.table.benchmark is None:
            return None
        tested = self._values.index[self._periods.start : self._periods.stop]
        return simple_returns(self.table.benchmark.loc[tested].to_numpy(), self.table)

    @part
    def summary(self) -> pd.DataFrame:
        benchmark = self._benchmark()
        measure = partial(performance.statistics, benchmark=benchmark, per_year=self.table.frequency.per_year)
        rows = [measure(each.returns, turnover=each.turnover) for each in self._outcome()[0].values()]
        if benchmark is not None:
            rows.append(measure(benchmark, turnover=None))
        return pd.DataFrame(rows, pd.Index(self._row_labels(), name="portfolio"))

    def _row_labels(self) -> list[str]:
        return [*self._portfolios, *([] if self.table.benchmark is None else [self.table.benchmark.name])]

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        return {
            "summary": (self._row_labels(), list(_FORMATS)),
            "returns": (None, list(self._portfolios)),
            "wealth": (None, list(self._portfolios)),
            "weights": (None, ["date", "portfolio", "asset", "weight"]),
            "events": (None, _EVENT_COLUMNS),
        }.get(part)

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _terms(self) -> str:
        unit = self.table.frequency.unit
        every = self._every if isinstance(self._every, str) else counted(self._every, unit).removeprefix("1 ")
        cost = f"cost {self._cost * 1e4:g}bp" if self._cost else "no costs"
        return f"Refitted every {every} on the {counted(self._window, unit)} before; {cost}"

    def report(self) -> Summary:
        tested = self._values.iloc[self._periods.start : self._periods.stop]
        body: list[str | Grid] = [f"On {self.table.describe(tested)}", self._terms()]
        body.append(Grid(self.summary.dropna(axis="columns", how="all"), _FORMATS))
        body.append(
            f"mean, sd and ir are per {self.table.frequency.unit}, on log returns; turnover is one-way, per year."
        )
        for (label, event), events in self.events.groupby(["portfolio", "event"], sort=False):
            first = events.iloc[0]
            if event == "failed":
                body.append(
                    f"{label} kept its holdings in {counted(len(events), 'failed window')}. "
                    f"The first, {day(first.date)}: {first.detail}"
                )
            else:
                body.append(
                    f"{label} held an asset as cash {counted(len(events), 'time')}, when it had no price; see `events`."
                )
        return Summary(f"Backtest of {counted(len(self._portfolios), 'portfolio')}", body)

    def draw_wealth(self, figure: Figure) -> None:
        from vinelang.display import charts

        rows = slice(self._periods.start - 1, self._periods.stop)  # wealth is 1 just before the first period
        dates = self._values.index[rows]
        paths = pd.DataFrame(np.vstack([np.ones(len(self._portfolios)), self.wealth]), dates, self.wealth.columns)
        index = None
        if (returns := self._benchmark()) is not None:
            index = pd.Series(np.nancumprod(np.append(1, 1 + returns)), dates, name=self._row_labels()[-1])
        charts.wealth(figure, paths, index, f"{self.table.origin}. {self._terms()}")


def _tested_rows(values: pd.DataFrame, window: int, start: datetime | None, end: datetime | None) -> range:
    """The rows that earn a return."""
    dates = values.index
    if (start or end) and not is_dated(values):
        raise InputError("`start` and `end` need a table with dates", "drop them", about="start" if start else "end")
    if window >= len(dates):
        message = f"a window of {window} periods leaves none to test: there are {len(dates)}"
        raise InputError(message, "use a shorter window", about="window")
    first = int(dates.searchsorted(start)) if start else window
    stop = int(dates.searchsorted(end, side="right")) if end else len(dates)
    if first < window:
        hints = (f"the earliest start for window={window} is {day(dates[window])}",)
        raise InputError(f"there are only {counted(first, 'period')} before the start", *hints, about="start")
    if first >= stop:
        hint = f"with window={window}, the dates that can be tested are {day(dates[window])} to {day(dates[-1])}"
        raise InputError("there is no period between the start and the end", hint, about="end" if end else "start")
    return range(first, stop)


def _rebalancing_periods(dates: pd.Index, every: int | str) -> list[int]:
    if isinstance(every, int):
        return list(range(0, len(dates), every))
    if not isinstance(dates, pd.DatetimeIndex):
        raise InputError(f"every={every} needs a table with dates", "give a count of periods", about="every")
    return [0, *(np.flatnonzero(np.diff(calendar.period_numbers(dates, every))) + 1).tolist()]
