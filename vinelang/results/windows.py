"""A window of returns and the risk models fitted to it. Lone portfolios and backtests share this path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vinelang.allocation import tracking
from vinelang.allocation.mandate import Evidence, Mandate
from vinelang.errors import InputError, dropping, listing
from vinelang.estimation import checks
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.scatter import Scatter
from vinelang.results.risk import RiskSpec
from vinelang.runtime.table import Table


@dataclass(frozen=True, eq=False)
class Market:
    """A table's returns as arrays: as the estimators see them, and simple, as wealth compounds them.

    Without a benchmark, its returns are all missing.
    """

    names: Sequence[str]
    values: Floats
    simple: Floats
    benchmark: Floats
    simple_benchmark: Floats

    @classmethod
    def of(cls, table: Table, rows: pd.Index) -> Market:
        taken = slice(None) if len(rows) == len(table.frame) else table.frame.index.get_indexer(rows)
        values = np.ascontiguousarray(table.numbers.to_numpy()[taken])
        benchmark = np.full(len(rows), np.nan) if table.benchmark is None else table.benchmark.loc[rows].to_numpy(float)
        simple, simple_benchmark = (np.expm1(each) if table.holds == "log" else each for each in (values, benchmark))
        return cls(table.columns, values, simple, benchmark, simple_benchmark)


def _peg_error(names: Sequence[str]) -> InputError:
    return InputError(
        f"the moves of {listing(names)} are under a tenth of the middle asset's, as with a peg, "
        "so the portfolio would pile in",
        dropping(names),
        "or, for bills and the like, write `keep_pegs=true`",
    )


class Window:
    """Some rows of a market, and the assets that have them all. Each risk model is fitted to it once."""

    def __init__(
        self, market: Market, rows: slice, assets: Integers, fit: Callable[[], Scatter] | None = None, jobs: int = 1
    ) -> None:
        """`fit` gives the one risk model in use, if it has been made elsewhere."""
        self.assets = assets
        self._market, self._rows, self._given_fit, self._jobs = market, rows, fit, jobs
        is_whole = len(assets) == len(market.names)
        self._columns = slice(None) if is_whole else assets
        self.names = market.names if is_whole else [market.names[each] for each in assets]
        self.returns = market.simple[rows, self._columns]
        self._fits: dict[RiskSpec, Scatter] = {}
        self._active: dict[RiskSpec, Floats] = {}

    def evidence(self, mandate: Mandate, risk: RiskSpec) -> Evidence:
        outcomes = self.active_returns() if mandate.relative else self.returns
        if not (mandate.needs_covariance or mandate.is_passive):
            checks.refuse_flat_columns(self.returns, self.names)  # as every risk model would
        covariance = self.covariance(risk, mandate.relative) if mandate.needs_covariance else None
        location = self.fit(risk).location if mandate.target == "equal" else None
        if pegged := self._pegged(mandate):
            raise _peg_error(pegged)
        return Evidence(self.assets, self.returns, outcomes, covariance, location)

    def fit(self, risk: RiskSpec) -> Scatter:
        if self._given_fit is not None:
            return self._given_fit()
        if (fit := self._fits.get(risk)) is None:
            fit = self._fits[risk] = risk.fit(self._values(), self.names, self._jobs)
        return fit

    def covariance(self, risk: RiskSpec, relative: bool) -> Floats:
        """If `relative`, the model is fitted to each return less the benchmark's."""
        if not relative:
            return self.fit(risk).covariance
        if risk not in self._active:
            self._active[risk] = self._active_covariance(risk)
        return self._active[risk]

    def active_returns(self) -> Floats:
        paired = self._paired_rows()
        return self.returns[paired] - self._market.simple_benchmark[self._rows][paired, None]

    def _pegged(self, mandate: Mandate) -> list[str]:
        return checks.pegged_columns(self.returns, self.names) if mandate.avoids_pegs else []

    def stale(self, mandate: Mandate) -> dict[int, str]:
        """The assets whose price stands still or hardly moves here, each with a sentence that says so."""
        pegged = self._pegged(mandate)
        found = {int(self.assets[self.names.index(name)]): str(_peg_error([name])) for name in pegged}
        for position, name in enumerate(self.names):
            try:
                checks.refuse_flat_columns(self.returns[:, [position]], [name])
            except InputError as error:
                found[int(self.assets[position])] = error.message
        return found

    def without(self, assets: Sequence[int]) -> Window:
        return Window(self._market, self._rows, np.setdiff1d(self.assets, assets))

    def _values(self) -> Floats:
        return self._market.values[self._rows, self._columns]

    def _paired_rows(self) -> Integers:
        paired = np.flatnonzero(np.isfinite(self._market.benchmark[self._rows]))
        if 2 * len(paired) < len(self.returns):
            message = f"the benchmark has only {len(paired)} of these {len(self.returns)} returns"
            raise InputError(message, "use dates that it covers", about="relative")
        return paired

    def _active_covariance(self, risk: RiskSpec) -> Floats:
        paired = self._paired_rows()
        benchmark = self._market.benchmark[self._rows][paired]
        values = self._values()[paired]
        try:
            return risk.fit(values - benchmark[:, None], self.names, self._jobs).covariance
        except InputError:
            if (replica := tracking.replica(values, benchmark)) is None:
                raise
        return tracking.covariance_against(self.fit(risk).covariance, *replica)
