"""When a backtest earns returns, when it trades, and what it knows by then."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from vinelang.data import calendar
from vinelang.errors import InputError, counted, day


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A trade just before row t is decided on the `window` rows that end `lag` rows earlier."""

    window: int
    every: int | str
    lag: int
    expanding: bool
    start: datetime | None
    end: datetime | None

    def tested_rows(self, dates: pd.Index) -> range:
        """The rows that earn a return."""
        start, end, earliest = self.start, self.end, self.window + self.lag
        if (start or end) and not isinstance(dates, pd.DatetimeIndex):
            about = "start" if start else "end"
            raise InputError("`start` and `end` need a table with dates", "drop them", about=about)
        terms = f"window={self.window}" + (f" and lag={self.lag}" if self.lag else "")
        if earliest >= len(dates):
            message = f"with {terms}, no period is left to test: there are {len(dates)}"
            raise InputError(message, "use a shorter window", about="window")
        first = int(dates.searchsorted(start)) if start else earliest
        stop = int(dates.searchsorted(end, side="right")) if end else len(dates)
        if first < earliest:
            hint = f"the earliest start for {terms} is {day(dates[earliest])}"
            raise InputError(f"there are only {counted(first, 'period')} before the start", hint, about="start")
        if first >= stop:
            hint = f"with {terms}, the dates that can be tested are {day(dates[earliest])} to {day(dates[-1])}"
            raise InputError("there is no period between the start and the end", hint, about="end" if end else "start")
        return range(first, stop)

    def rebalances(self, tested: pd.Index) -> list[int]:
        """The positions among the `tested` dates before which the portfolio trades."""
        if isinstance(self.every, int):
            return list(range(0, len(tested), self.every))
        if not isinstance(tested, pd.DatetimeIndex):
            raise InputError(f"every={self.every} needs a table with dates", "give a count of periods", about="every")
        return [0, *(np.flatnonzero(np.diff(calendar.period_numbers(tested, self.every))) + 1).tolist()]

    def describe(self, unit: str) -> str:
        every = self.every if isinstance(self.every, str) else counted(self.every, unit).removeprefix("1 ")
        seen = f"all {unit}s before, at least {self.window}" if self.expanding else f"the {counted(self.window, unit)}"
        lag = f", traded {counted(self.lag, unit)} later" if self.lag else ""
        return f"Refitted every {every} on {seen}{' before' * (not self.expanding)}{lag}"
