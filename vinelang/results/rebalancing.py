"""The walk through a backtest: windows are fitted in parallel, and each account trades on them in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vinelang.allocation.mandate import Evidence, Mandate
from vinelang.allocation.walk_forward import Account
from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.parallel import Cluster, parallel_map
from vinelang.results.risk import RiskSpec
from vinelang.results.windows import Market, Window

# Windows that wait for their account hold a covariance each, so only so many per thread are fitted ahead.
_WAITING_WINDOWS = 16
RESUMED = "held as cash; its price comes back later, and the move across the gap is not counted"


class Strategy(NamedTuple):
    mandate: Mandate
    risk: RiskSpec
    held: Floats | None


class Event(NamedTuple):
    period: int
    asset: int | None
    event: str
    detail: str


class Decision(NamedTuple):
    """Weights; or the evidence for them, if they depend on the holdings; or why there are none."""

    outcome: Floats | Evidence | InputError
    excluded: dict[int, str]


@dataclass(frozen=True, eq=False)
class Rebalancer:
    """The work of one rebalancing date, as plain data for the parallel map."""

    market: Market
    strategies: Sequence[Strategy]
    window: int
    expanding: bool
    unbroken: Integers  # for each row and asset, how many returns in a row end there

    @classmethod
    def of(cls, market: Market, strategies: Sequence[Strategy], window: int, expanding: bool) -> Rebalancer:
        rows = np.arange(len(market.values))[:, None]
        last_gap = np.maximum.accumulate(np.where(np.isnan(market.values), rows, -1), axis=0)
        return cls(market, strategies, window, expanding, rows - last_gap)

    def __call__(self, stop: int) -> list[Decision]:
        """Each strategy's decision from the rows before `stop` alone."""
        windows: dict[tuple[int, bool], Window] = {}
        decisions = []
        for mandate, risk, _ in self.strategies:
            # A fixed mix estimates nothing, so its assets need only a price.
            length = 1 if mandate.fixed is not None and mandate.risk is None else risk.window or self.window
            shape = min(length, self.window), self.expanding and risk.window is None
            if shape not in windows:
                windows[shape] = self._window(stop, *shape)
            decisions.append(self._decide(windows[shape], mandate, risk))
        return decisions

    def _window(self, stop: int, length: int, expanding: bool) -> Window:
        unbroken = self.unbroken[stop - 1]
        eligible = np.flatnonzero(unbroken >= length)
        if expanding and len(eligible):
            length = int(unbroken[eligible].min())
        return Window(self.market, slice(stop - length, stop), eligible)

    def _decide(self, window: Window, mandate: Mandate, risk: RiskSpec) -> Decision:
        excluded: dict[int, str] = {}
        if mandate.fixed is not None:
            absent = np.setdiff1d(np.flatnonzero(mandate.fixed), window.assets)
            excluded = dict.fromkeys(absent.tolist(), "it has no price, so the other holdings take its share")
        try:
            if not len(window.assets):
                raise InputError("every asset has a gap in the window", "use a shorter window")
            try:
                evidence = window.evidence(mandate, risk)
            except InputError:
                stale = window.stale(mandate)
                if len(stale) in (0, len(window.assets)):
                    raise
                excluded |= stale
                evidence = window.without(list(stale)).evidence(mandate, risk)
            return Decision(self.weights(mandate, evidence) if mandate.max_turnover is None else evidence, excluded)
        except InputError as error:
            return Decision(error.with_traceback(None), excluded)

    def weights(self, mandate: Mandate, evidence: Evidence, held: Floats | None = None) -> Floats:
        weights = np.zeros(len(self.market.names))
        weights[evidence.assets] = mandate.weights(evidence, held)
        return weights

    def decisions(self, stops: Sequence[int], jobs: int | Cluster) -> Iterator[list[Decision]]:
        waits = any(each.mandate.max_turnover is not None for each in self.strategies)
        batch = _WAITING_WINDOWS * (jobs if isinstance(jobs, int) else jobs.threads()) if waits else len(stops)
        for first in range(0, len(stops), batch):
            yield from parallel_map(self, stops[first : first + batch], jobs)


@dataclass(eq=False)
class Record:
    """What became of one strategy."""

    account: Account
    failures: dict[int, InputError]
    exclusions: list[Event]

    def events(self) -> list[Event]:
        account = self.account
        return [
            *self.exclusions,
            *(Event(period, None, "failed", error.message) for period, error in self.failures.items()),
            *(
                Event(period, asset, "stopped", RESUMED if account.resumes(period, asset) else "held as cash")
                for period, asset in account.stops
            ),
            *([] if account.ruined_in is None else [Event(account.ruined_in, None, "ruined", "all wealth is lost")]),
        ]


def walk(
    work: Rebalancer, tested: range, rebalances: Sequence[int], decisions: Iterable[list[Decision]], cost: float
) -> list[Record]:
    """Trade on the `decisions`, one for each of the `rebalances`, which count periods from the first tested row."""
    returns = work.market.simple[tested.start : tested.stop]
    records = [Record(Account(returns, cost, each.held), {}, []) for each in work.strategies]
    for made, period, until in zip(decisions, rebalances, [*rebalances[1:], len(tested)], strict=True):
        for (outcome, excluded), strategy, record in zip(made, work.strategies, records, strict=True):
            record.exclusions += [Event(period, asset, "excluded", cause) for asset, cause in excluded.items()]
            if isinstance(outcome, Evidence):
                try:
                    outcome = work.weights(strategy.mandate, outcome, record.account.held)
                except InputError as error:
                    outcome = error.with_traceback(None)
            if isinstance(outcome, InputError):
                record.failures[period] = outcome
            else:
                record.account.trade_to(outcome)
            record.account.advance_to(until)
    return records
