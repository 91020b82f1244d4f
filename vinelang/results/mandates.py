"""What a script asks of a portfolio, by name, and how that becomes a mandate over a table's assets."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.allocation import constraints
from vinelang.allocation.constraints import TOLERANCE, Bound
from vinelang.allocation.mandate import Mandate
from vinelang.allocation.terms import Limit
from vinelang.data import plausibility
from vinelang.data.attributes import Attributes
from vinelang.errors import InputError, listing, nearest
from vinelang.estimation.arrays import Floats
from vinelang.results.limits import Universe
from vinelang.runtime.table import Table

ByAsset = Mapping[str, float]


def require_returns(table: Table) -> None:
    if table.holds is None:
        hint = "put `returns` before this statement; if they are returns already, `returns given=simple`"
        raise InputError("a portfolio needs a table of returns", hint)
    if table.holds == "change":
        raise InputError("changes in level cannot be invested in", "take `returns` with kind=simple or kind=log")
    if table.altered:
        try:
            plausibility.refuse_unless_returns(table.numbers, table.holds, table.frequency.per_year)
            plausibility.refuse_ruin(table.numbers, table.holds)
        except InputError as error:
            hint = "every column is an asset: drop the others with `select`, and keep returns as fractions"
            raise InputError(f"the table was changed after `returns`, and {error.message}", hint) from None


def require_dates(table: Table, option: str) -> None:
    if math.isnan(table.frequency.per_year):
        message = f"`{option}` is a yearly rate, so it needs dates"
        raise InputError(message, "add a date column, or `per_year=` to `returns`", about=option)


def by_asset(value: Any, option: str) -> ByAsset | None:
    """A named list, a column, or a table of assets and one column of numbers. Lots of one holding add up."""
    if value is None:
        return None
    if isinstance(value, Table):
        value = _only_numbers(value.frame, option)
    pairs = [(str(name).strip(), number) for name, number in value.items()]
    if bad := [name for name, number in pairs if not _is_number(number)]:
        raise InputError(f"`{option}` has no number for {listing(bad)}", "give each asset a number", about=option)
    repeated = [name for name, times in Counter(name for name, _ in pairs).items() if times > 1]
    if repeated and option == "expected":
        raise InputError(f"`{option}` lists {listing(repeated)} more than once", "keep one row each", about=option)
    totals: dict[str, float] = {}
    for name, number in pairs:
        totals[name] = totals.get(name, 0.0) + float(number)
    return totals


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool) and math.isfinite(value)


def _only_numbers(frame: pd.DataFrame, option: str) -> pd.Series:
    numbers = frame.iloc[:, 1:].select_dtypes("number")
    if numbers.shape[1] != 1:
        raise InputError(
            f"a table of `{option}` needs the asset first, and one column of numbers; this has {numbers.shape[1]}",
            f"its columns are {listing(list(frame.columns))}: keep two with `select(a, b, on=table)`",
            about=option,
        )
    return numbers.iloc[:, 0].set_axis(frame.iloc[:, 0])


@dataclass(frozen=True, eq=False, kw_only=True)
class PortfolioSpec:
    """How to choose weights, as plain data. Rates are yearly, and `holdings` are in the user's own units."""

    description: str
    objective: str
    min_weight: float
    max_weight: float
    limits: tuple[Limit, ...]
    attributes: Attributes | None
    min_return: float | None
    risk: float | None
    riskfree: float
    expected: ByAsset | None
    holdings: ByAsset | None
    max_turnover: float | None
    relative: bool
    keep_pegs: bool
    target: float | str | None = None
    level: float = 0.95
    fixed: ByAsset | None = None

    def mandate(self, table: Table, used: Sequence[str]) -> Mandate:
        """Over all the table's columns, of which only those `used` may be held."""
        require_returns(table)
        self._require_yearly_rates(table)
        if self.relative and table.benchmark is None:
            hint = "name it where you take returns: `returns benchmark=SP500`"
            raise InputError("`relative` needs a benchmark", hint, about="relative")
        columns = table.columns
        universe = Universe(columns, used, self.attributes)
        limits = constraints.bounds(self.min_weight, self.max_weight)
        limits += [universe.linear(limit, self.min_weight < 0) for limit in self.limits]
        return Mandate(
            objective=self.objective,
            per_year=1.0 if math.isnan(table.frequency.per_year) else table.frequency.per_year,
            limits=limits,
            target=self.target,
            min_return=self.min_return,
            risk=self.risk,
            riskfree=self.riskfree,
            max_turnover=self.max_turnover,
            relative=self.relative,
            keep_pegs=self.keep_pegs,
            level=self.level,
            expected=self._expected(columns, used),
            fixed=_shares(self.fixed, columns),
        )

    def held(self, table: Table) -> Floats | None:
        """Today's weights, over all the table's columns."""
        return _shares(self.holdings, table.columns)

    def _require_yearly_rates(self, table: Table) -> None:
        rates = {"target": self.target, "min_return": self.min_return, "riskfree": self.riskfree or None}
        for option, rate in {"risk": self.risk, **(rates if self.expected is None else {})}.items():
            if isinstance(rate, int | float):
                require_dates(table, option)

    def _expected(self, columns: Sequence[str], used: Sequence[str]) -> Floats | None:
        if self.expected is None:
            return None
        means = _aligned(self.expected, columns, "expected")
        if lacking := [asset for asset in used if asset not in self.expected]:
            hint = "give one for every asset, or leave assets out with `select`"
            raise InputError(f"there is no expected return for {listing(lacking)}", hint, about="expected")
        if (typical := float(np.median(np.abs(list(self.expected.values()))))) > 1:
            message = f"these expected returns are around {typical:.0%} a year"
            raise InputError(message, "write them as `8%` or 0.08, not as 8", about="expected")
        return means


def refuse_standing_clashes(mandate: Mandate, columns: Sequence[str]) -> None:
    """Refuse, before any fit, limits that no choice of these assets could meet."""
    low, high = constraints.box(mandate.limits)
    written = [each for each in mandate.limits if not isinstance(each, Bound)]
    if written or len(columns) * high < 1 - TOLERANCE:
        from vinelang.allocation.clashes import refuse_clashes

        # A window may offer fewer assets, which makes room under a positive least weight.
        refuse_clashes(len(columns), [*constraints.bounds(min(low, 0.0), high), *written])


def _aligned(values: ByAsset, columns: Sequence[str], option: str) -> Floats:
    known = set(columns)
    if unknown := [name for name in values if name not in known]:
        matches = [f"`{match}` for `{name}`" for name in unknown[:8] if (match := nearest(name, columns))]
        hint = f"did you mean {listing(matches)}?" if matches else f"the assets are: {listing(columns, 12)}"
        raise InputError(f"`{option}` names assets that the table lacks: {listing(unknown)}", hint, about=option)
    return np.array([values.get(name, 0.0) for name in columns])


def _shares(holdings: ByAsset | None, columns: Sequence[str]) -> Floats | None:
    if holdings is None:
        return None
    amounts = _aligned(holdings, columns, "holdings")
    if amounts.sum() <= TOLERANCE * np.abs(amounts).sum():
        message = f"the holdings add up to {amounts.sum():g}"
        raise InputError(message, "give amounts or weights with a positive sum", about="holdings")
    return amounts / amounts.sum()
