"""A backtest: each portfolio's whole recipe refitted on a moving window, and held out of sample."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.allocation import bootstrap, performance
from vinelang.data import calendar
from vinelang.data.tidy import is_dated
from vinelang.display.long_names import with_short_labels
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted, day, listing
from vinelang.results.mandates import require_dates
from vinelang.results.portfolio import Portfolio
from vinelang.results.rebalancing import RESUMED, Rebalancer, Record, Strategy, walk
from vinelang.results.result import Result, by_label, once, part
from vinelang.results.schedule import Schedule
from vinelang.results.windows import Market
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Summarised, Table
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
_GAPS = {"sharpe_gap": "sharpe", "volatility_gap": "annual_volatility"}
_GAP_COLUMNS = [f"{gap}{end}" for gap in _GAPS for end in ("", "_low", "_high")]
_EVENT_COLUMNS = ["date", "portfolio", "asset", "event", "detail"]
_FALL_COLUMNS = ["portfolio", "peak", "trough", "recovery", "depth", "periods"]
_DEEPEST_FALLS = 5
_MOST_ASSETS_DRAWN = 30


class Backtest(Result):
    kind = Kind.BACKTEST

    def __init__(
        self,
        call: Invocation,
        portfolios: Sequence[Portfolio],
        schedule: Schedule,
        *,
        cost: float,
        riskfree: float,
        seed: int,
    ) -> None:
        super().__init__(call, portfolios[0].table, portfolios)
        self._portfolios = by_label(portfolios, getattr(self.table.benchmark, "name", None))
        self._schedule, self._cost, self._riskfree, self._seed = schedule, cost, riskfree, seed
        if riskfree:
            require_dates(self.table, "riskfree")
        self._values = self.table.numbers.dropna(how="all")
        rows = self._values.index
        self._tested = schedule.tested_rows(rows)
        labels = rows if is_dated(self._values) else pd.Index(rows + 1, name="date")
        self._marks = labels[self._tested.start - 1 : self._tested.stop]  # wealth is 1 at the first of these
        self._dates = self._marks[1:]
        self._rebalances = schedule.rebalances(self._dates)
        self._strategies = [self._strategy(label, each) for label, each in self._portfolios.items()]

    def _strategy(self, label: str, portfolio: Portfolio) -> Strategy:
        if portfolio.table is not self.table:
            message = f"`{label}` is built on another table than `{next(iter(self._portfolios))}`"
            raise InputError(message, "rebuild them all on one table with `on`", about=label)
        if any(isinstance(seen, Table) and self._overlaps(seen) for seen in portfolio.fits_read()):
            message = f"`{label}` holds a value read from a fit to the same data, so it would look ahead"
            raise InputError(
                message, "keep fits out of its settings, and out of the columns and filters of its table", about=label
            )
        if any(isinstance(seen, Summarised) and self._was_summarised(seen) for seen in portfolio.fits_read()):
            raise InputError(
                f"`{label}` holds a statistic of the tested periods, such as a mean, so it would look ahead",
                "take it from earlier rows alone, as in `mean(AAPL[date < 2005-01-01])`, or write a plain number",
                "without `expected=`, each window uses its own mean returns",
                about=label,
            )
        columns, risk, window = list(self._values.columns), portfolio.model.spec, self._schedule.window
        mandate = portfolio.spec.mandate(self.table, columns)
        if mandate.needs_model:
            if (risk.window or 0) > window:
                message = f"the risk model of `{label}` needs {risk.window} periods, more than window={window}"
                raise InputError(message, f"use window={risk.window}, or a model without `window=`", about=label)
            risk.check(columns, columns)
        return Strategy(mandate, risk, portfolio.held)

    def _caveats(self) -> list[str]:
        """Where the test is not what its heading would suggest."""
        unit, found = self.table.frequency.unit, []
        if self.table.benchmark is not None:
            known = self.table.benchmark.loc[self._values.index[self._tested]].count()
            if known < len(self._dates):
                found.append(
                    f"{self.table.benchmark.name} has only {known:,} of these {counted(len(self._dates), unit)}; "
                    "its row, ir, beta and tracking_error count those alone"
                )
        if is_dated(self._values) and (holes := self._marks[calendar.holes(self._marks)]).size:
            dates = listing([day(each) for each in holes], 3)
            found.append(f"The table has no rows just before {dates}; that time earns nothing")
        found += [
            f"{label} is fitted to the last {counted(each.risk.window, unit)} of each window"
            for label, each in zip(self._portfolios, self._strategies, strict=True)
            if each.mandate.needs_model and each.risk.window and each.risk.window < self._schedule.window
        ]
        return found

    def _first_unseen(self) -> Any:
        return self._values.index[self._tested.start - self._schedule.lag]

    def _overlaps(self, seen: Table) -> bool:
        is_earlier = is_dated(seen.frame) and is_dated(self._values) and seen.frame.index[-1] < self._first_unseen()
        return seen.lineage == self.table.lineage and not is_earlier

    def _was_summarised(self, seen: Summarised) -> bool:
        if is_dated(self._values):
            return isinstance(seen.rows, pd.DatetimeIndex) and seen.rows.max() >= self._first_unseen()
        is_ours = seen.table.lineage == self.table.lineage and seen.rows.dtype.kind == "i"
        return is_ours and seen.rows.max() >= self._first_unseen()

    @once
    def _market(self) -> Market:
        return Market.of(self.table, self._values.index)

    @once
    def _records(self) -> dict[str, Record]:
        if any(mandate.needs_model and risk.compiled for mandate, risk, _ in self._strategies):
            self._output.expect_kernels()
        work = Rebalancer.of(self._market(), self._strategies, self._schedule.window, self._schedule.expanding)
        stops = [self._tested[period] - self._schedule.lag for period in self._rebalances]
        decisions = self._output.progress(work.decisions(stops, self._workers), len(stops), "backtest")
        walked = walk(work, self._tested, self._rebalances, decisions, self._cost)
        records = dict(zip(self._portfolios, walked, strict=True))
        for label, record in records.items():
            if len(record.failures) == len(stops):
                first = record.failures[0]
                message = f"`{label}` fails in every window. For {day(self._dates[0])}: {first.message}"
                raise InputError(message, *first.hints, about=label)
        return records

    def compute(self) -> None:
        self._records()

    @part
    def returns(self) -> pd.DataFrame:
        return pd.DataFrame({label: each.account.earned for label, each in self._records().items()}, self._dates)

    @part
    def wealth(self) -> pd.DataFrame:
        return (1 + self.returns).cumprod()

    @part
    def turnover(self) -> pd.DataFrame:
        return pd.DataFrame({label: each.account.turnover for label, each in self._records().items()}, self._dates)

    @part
    def weights(self) -> pd.DataFrame:
        held = np.stack([each.account.weights for each in self._records().values()], axis=1)
        labels = [self._dates, list(self._portfolios), self._values.columns]
        index = pd.MultiIndex.from_product(labels, names=["date", "portfolio", "asset"])
        return pd.Series(held.ravel(), index, name="weight").reset_index()

    @part
    def events(self) -> pd.DataFrame:
        names = self._values.columns
        events = [
            (self._dates[period], label, None if asset is None else names[asset], event, detail)
            for label, record in self._records().items()
            for period, asset, event, detail in record.events()
        ]
        return pd.DataFrame(events, columns=_EVENT_COLUMNS).sort_values("date", kind="stable", ignore_index=True)

    def _labels(self) -> list[str]:
        return [*self._portfolios, *([] if self.table.benchmark is None else [self.table.benchmark.name])]

    @once
    def _compared(self) -> pd.DataFrame:
        """The returns of the portfolios, and then of the benchmark."""
        benchmark = self._market().simple_benchmark[self._tested.start : self._tested.stop]
        labels = self._labels()
        return pd.DataFrame(np.column_stack([self.returns, benchmark])[:, : len(labels)], self._dates, labels)

    @part
    def summary(self) -> pd.DataFrame:
        returns, per_year = self._compared().to_numpy(), self.table.frequency.per_year
        benchmark = None if self.table.benchmark is None else returns[:, -1]
        records = list(self._records().values())
        turnovers = [*(each.account.turnover for each in records), None]
        rows = [
            performance.statistics(column, benchmark, turnover, per_year, self._riskfree)
            for column, turnover in zip(returns.T, turnovers, strict=False)
        ]
        for row, failed in zip(rows, [*(len(each.failures) for each in records), 0], strict=False):
            row["failed"] = failed
        intervals = bootstrap.gap_intervals(returns - (self._riskfree and self._riskfree / per_year), self._seed)
        for (gap, figure), interval in zip(_GAPS.items(), intervals, strict=True):
            for row, (low, high) in zip(rows[1:], interval.T * per_year**0.5, strict=True):
                row |= {gap: row[figure] - rows[0][figure], f"{gap}_low": low, f"{gap}_high": high}
        return pd.DataFrame(rows, pd.Index(self._labels(), name="portfolio"), [*_FORMATS, "failed", *_GAP_COLUMNS])

    @part
    def yearly(self) -> pd.DataFrame:
        if not is_dated(self._values):
            raise InputError("`yearly` needs a table with dates", "use `returns`, which counts periods")
        return (1 + self._compared()).groupby(self._dates.year.rename("year")).prod(min_count=1) - 1

    @part
    def drawdowns(self) -> pd.DataFrame:
        marks = self._marks
        falls = [
            (label, marks[peak + 1], marks[trough + 1], None if end is None else marks[end + 1], depth, periods)
            for label, returns in self._compared().fillna(0).items()
            for peak, trough, end, depth, periods in performance.deepest_falls(returns.to_numpy(), _DEEPEST_FALLS)
        ]
        frame = pd.DataFrame(falls, columns=_FALL_COLUMNS)
        return frame.astype({"recovery": marks.dtype if is_dated(self._values) else float})

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        if part == "summary":
            return self._labels(), [*_FORMATS, "failed", *_GAP_COLUMNS]
        columns = {
            "weights": ["date", "portfolio", "asset", "weight"],
            "events": _EVENT_COLUMNS,
            "yearly": self._labels(),
            "drawdowns": _FALL_COLUMNS,
        }
        return None, columns.get(part, list(self._portfolios))

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _terms(self) -> str:
        cost = f"cost {self._cost * 1e4:g}bp" if self._cost else "no costs"
        riskfree = f"; risk-free rate {self._riskfree:.2%}" if self._riskfree else ""
        return f"{self._schedule.describe(self.table.frequency.unit)}; {cost}{riskfree}"

    def report(self) -> Summary:
        tested = self._values.iloc[self._tested.start : self._tested.stop]
        body: list[str | Grid] = [
            f"On {self.table.describe(tested)}",
            self._terms(),
            *self._caveats(),
            Grid(with_short_labels(self.summary, 24)[list(_FORMATS)].dropna(axis="columns", how="all"), _FORMATS),
            f"mean, sd and ir are per {self.table.frequency.unit}, on log returns; turnover is one-way, per year.",
            *self._comparison(),
            *self._incidents(),
        ]
        return Summary(f"Backtest of {counted(len(self._portfolios), 'portfolio')}", body)

    def _comparison(self) -> list[str | Grid]:
        others = with_short_labels(self.summary, 24).iloc[1:].dropna(subset=_GAP_COLUMNS)
        if others.empty:
            return []
        shown = {}
        for gap, form in zip(_GAPS, ("+.2f", "+.2%"), strict=True):
            ends = zip(others[gap], others[f"{gap}_low"], others[f"{gap}_high"], strict=True)
            shown[gap] = [
                f"{value:{form}} ({low:{form}} to {high:{form}}){' *' * (low * high > 0)}" for value, low, high in ends
            ]
        return [
            "",
            f"Against {self._labels()[0]}, with {bootstrap.LEVEL:.0%} block-bootstrap intervals; "
            "without a *, the gap may be noise:",
            Grid(pd.DataFrame(shown, others.index)),
        ]

    def _incidents(self) -> Iterator[str]:
        for (label, event), events in self.events.groupby(["portfolio", "event"], sort=False):
            first, assets = events.iloc[0], listing(events["asset"].dropna().unique().tolist(), 5)
            instance = f"The first, {day(first.date)}: {first.detail}"
            yield {
                "failed": f"{label} kept its holdings in {counted(len(events), 'failed window')}. {instance}",
                "stopped": f"{label} turned {assets} to cash for want of a price; see `events`.{self._resumed(events)}",
                "excluded": f"{label} left out {assets} in {counted(events['date'].nunique(), 'window')}. {instance}",
                "ruined": f"{label} lost everything on {day(first.date)}.",
            }[event]

    @staticmethod
    def _resumed(stops: pd.DataFrame) -> str:
        names = listing(stops["asset"][stops["detail"] == RESUMED].unique().tolist(), 5)
        return names and f" The prices of {names} come back later, and the move across the gap is not counted."

    def _paths(self) -> tuple[pd.DataFrame, pd.Series | None]:
        """Wealth from 1 at the start: of the portfolios, and of the benchmark."""
        growth = np.vstack([np.ones(len(self._labels())), 1 + self._compared().fillna(0)])
        paths = pd.DataFrame(growth.cumprod(axis=0), self._marks, self._labels())
        return paths[list(self._portfolios)], None if self.table.benchmark is None else paths.iloc[:, -1]

    def _subtitle(self) -> str:
        return f"On {self.table.origin}. {self._terms()}"

    def draw_wealth(self, figure: Figure) -> None:
        from vinelang.display import charts

        charts.wealth(figure, *self._paths(), self._subtitle())

    def draw_drawdown(self, figure: Figure) -> None:
        from vinelang.display import charts

        charts.drawdown(figure, *self._paths(), self._subtitle())

    def draw_weights(self, figure: Figure) -> None:
        from vinelang.display import allocation_charts

        books = {
            label: pd.DataFrame(each.account.weights, self._dates, self._values.columns)
            for label, each in self._records().items()
        }
        title, attributes = "Weights over time", next(iter(self._portfolios.values())).spec.attributes
        if len(self._values.columns) > _MOST_ASSETS_DRAWN and attributes and attributes.find("GICS"):
            sectors = attributes.attribute("GICS")
            groups = np.array([str(sectors.by_asset.get(name, sectors.missing or "Unknown")) for name in self._values])
            books = {label: book.T.groupby(groups).sum().T for label, book in books.items()}
            title += f", by {sectors.name}"
        allocation_charts.stacked_weights(figure, books, title, self._subtitle())
