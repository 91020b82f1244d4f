"""Cutting policies into policy years. A year runs from just after one anniversary through the next."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vinelang.errors import InputError, counted, listing
from vinelang.estimation.arrays import Flags, Integers

MAX_POLICY_YEARS = 50_000_000

Days = NDArray[np.datetime64]

_DAY = np.timedelta64(1, "D")


class Years(NamedTuple):
    """`policies` has each row's position among the policies, and `columns` what is new about it."""

    policies: Integers
    columns: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Policies:
    """Dates are whole days. `end` is NaT for a policy that has not ended."""

    start: Days
    end: Days
    event: Flags

    def __post_init__(self) -> None:
        _refuse(np.isnat(self.start), "the start date is missing", "start")
        _refuse(self.end < self.start, "the end date is before the start", "end")
        _refuse(self.event & np.isnat(self.end), "the event has happened but the end date is missing", "end")

    def exposed(self, until: np.datetime64) -> Years:
        """The event's year counts in full. Any other last year counts the share of its days that were observed."""
        last_day: Days = np.fmin(self.end, until)
        happened = self.event & (self.end <= until)
        counts = np.where(last_day > self.start, self._whole_years(last_day - _DAY) + 1, happened)
        if not (total := int(counts.sum())):
            message = f"no policy was in force before {until}; the first starts on {self.start.min()}"
            raise InputError(message, "give a later date", about="until")
        if total > MAX_POLICY_YEARS:
            message = f"this makes {total:,} policy years, past the limit of {MAX_POLICY_YEARS:,}"
            raise InputError(message, "check the dates, or `filter` the policies first")
        policies, ends = np.repeat(np.arange(len(counts)), counts), counts.cumsum()
        columns = self._all_periods(counts)
        seen = counts > 0
        last = ends[seen] - 1
        opening, closing = columns["period_start"][last], columns["period_end"][last]
        exposure, event = np.ones(total), np.zeros(total, dtype=bool)
        exposure[last] = np.where(happened[seen], 1, (last_day[seen] - opening) / (closing - opening))
        event[last] = happened[seen]
        return Years(policies, columns | {"exposure": exposure, "event": event})

    def in_force(self, day: np.datetime64) -> Years:
        """At the close of `day`, so a policy whose anniversary it is has entered its next year."""
        policies = np.flatnonzero((self.start <= day) & ~(self.end <= day))
        if not len(policies):
            hint = "give another date; `end` must be empty or later for a policy in force"
            raise InputError(f"no policy is in force on {day}", hint, about="at")
        return Years(policies, _periods(self.start[policies], self._whole_years(day)[policies]))

    def _whole_years(self, days: Days | np.datetime64) -> Integers:
        years = (days.astype("datetime64[Y]") - self.start.astype("datetime64[Y]")).astype(np.int64)
        return years - (_anniversaries(self.start, years) > days)

    def _all_periods(self, counts: Integers) -> dict[str, Any]:
        """The first `counts` years of each policy. Policies that start on one day share theirs."""
        cohort, starts = pd.factorize(self.start.view(np.int64))
        longest = np.zeros(len(starts), dtype=np.int64)
        np.maximum.at(longest, cohort, counts)
        shared = _periods(starts.view(self.start.dtype).repeat(longest), _runs(np.zeros_like(longest), longest))
        rows = _runs((longest.cumsum() - longest)[cohort], counts)
        return {name: column.take(rows) for name, column in shared.items()}


def _runs(firsts: Integers, lengths: Integers) -> Integers:
    """Runs of consecutive numbers, one after the other."""
    numbers = np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def _periods(start: Days, past: Integers) -> dict[str, Any]:
    """A period ends on its anniversary even if the policy ends sooner, so its dates betray no exit."""
    opening, closing = (_anniversaries(start, past + step).astype("datetime64[us]") for step in (0, 1))
    return {"policy_year": past + 1, "period_start": opening, "period_end": closing}


def _anniversaries(start: Days, years: Integers) -> Days:
    """Each is counted from the start, so 29 February comes back in leap years."""
    first_months = start.astype("datetime64[M]")
    months = first_months.astype(np.int64) + 12 * years
    # Looking up the months' first days is several times as fast as converting each.
    firsts = np.arange(months.min(), months.max() + 2).astype("datetime64[M]").astype("datetime64[D]")
    months -= months.min()
    return np.minimum(firsts[months] + (start - first_months), (firsts[1:] - _DAY)[months])


def _refuse(faulty: Flags, cause: str, about: str) -> None:
    if faulty.any():
        rows = np.flatnonzero(faulty) + 1
        message = f"{cause} on {counted(len(rows), 'row')}: {listing(rows.tolist(), 5)}"
        raise InputError(message, "correct those rows, or leave them out with `filter`", about=about)
