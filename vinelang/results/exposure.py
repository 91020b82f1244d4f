"""From a table of policies to a table of policy years, or of the policies in force."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.data.exposure_roles import EVENT, EXPOSURE, ExposureRoles
from vinelang.data.hindsight import known_at_exit, never_ended
from vinelang.data.policy_years import Days, Policies, Years
from vinelang.data.tidy import is_dated
from vinelang.errors import InputError, counted, day, dropping, listing
from vinelang.estimation.arrays import Flags
from vinelang.learning.models.guards import looks_like_id
from vinelang.runtime.table import Table

ROW_ID = "policy_row"


class PolicyFile:
    """`given` has the columns for `start`, `end` and `event`, and `sources` the table's columns behind each."""

    def __init__(
        self, table: Table, given: Mapping[str, pd.Series], sources: Mapping[str, set[str]], ids: tuple[str, ...]
    ) -> None:
        if table.roles is not None:
            raise InputError("this table has already been through `expose`", "name the table of policies with `on`")
        self._table, self._given, self._sources = table, given, sources
        self._frame = table.frame.reset_index(drop=not is_dated(table.frame))
        self._policies = Policies(_days(given["start"], "start"), _days(given["end"], "end"), _happened(given["event"]))
        suspects = [name for name in self._frame.columns if name not in {*ids, *sources["end"], *sources["event"]}]
        self._labels = tuple(name for name in suspects if looks_like_id(name, self._frame[name], counters=True))
        self._ids = self._checked(ids) if ids else self._found_id()

    def _checked(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        for name in ids:
            require_column(name, list(self._frame.columns))
        keys = self._frame[list(ids)]
        if gaps := int(keys.isna().any(axis="columns").sum()):
            raise InputError(f"the id is missing on {counted(gaps, 'row')}", "fill it in, or omit `id`", about="id")
        if (repeats := keys.duplicated()).any():
            first = " ".join(map(str, keys[repeats].iloc[0]))
            raise InputError(
                f"{counted(int(repeats.sum()), 'row')} would expose a policy twice; the first has the id {first}",
                "keep one row for each policy, or add the column that tells them apart: `id=[policy, cover]`",
                about="id",
            )
        return ids

    def _found_id(self) -> tuple[str, ...]:
        for name in self._labels:
            if self._frame[name].is_unique and not self._frame[name].hasnans:
                return (name,)
        if ROW_ID in self._frame.columns:
            return self._checked((ROW_ID,))
        self._frame.insert(0, ROW_ID, np.arange(1, len(self._frame) + 1))
        return (ROW_ID,)

    def in_force(self, at: datetime) -> Table:
        years = self._policies.in_force(np.datetime64(at, "D"))
        note = f"In force on {day(at)}: {len(years.policies):,} of {len(self._frame):,} policies"
        return self._expanded(years, self._roles(years), note)

    def exposed(self, until: datetime) -> Table:
        policies, last_day = self._policies, np.datetime64(until, "D")
        years, in_force = policies.exposed(last_day), never_ended(policies)
        exits = self._sources["end"] | self._sources["event"]
        columns = self._frame.drop(columns=[*self._ids, EVENT], errors="ignore")
        at_exit = known_at_exit(columns, self._table.origins, self._sources["start"], exits, policies)
        roles = replace(
            self._roles(years),
            at_exit=at_exit,
            outcomes=frozenset({EVENT, EXPOSURE}),
            in_force=pd.Series(in_force[years.policies], copy=False),
        )
        events, exposure = int(years.columns[EVENT].sum()), years.columns[EXPOSURE].sum()
        seen = np.count_nonzero(years.columns["policy_year"] == 1)
        counts = {
            "Policies left out, with no day in the study": len(in_force) - seen,
            "Events after the study's end, which are censored": (policies.event & (policies.end > last_day)).sum(),
            "Exits whose `event` is missing, taken as other exits": (self._given["event"].isna() & ~in_force).sum(),
        }
        return self._expanded(
            years,
            roles,
            f"Policies: {seen:,}, by {listing(self._ids)}. Until {day(until)}, {counted(events, 'event')} in "
            f"{exposure:,.1f} years of exposure: {events / exposure:.2%} a year",
            *(f"{text}: {count:,}" for text, count in counts.items() if count),
        )

    def _roles(self, years: Years) -> ExposureRoles:
        ids = {name: self._frame[name].array.take(years.policies) for name in self._ids}
        made = pd.DataFrame(ids | years.columns, copy=False)
        return ExposureRoles(self._ids, made, tuple(name for name in self._labels if name not in self._ids))

    def _expanded(self, years: Years, roles: ExposureRoles, *notes: str) -> Table:
        replaced = self._sources["event"] & {EVENT}
        if taken := [name for name in years.columns if name in self._frame.columns and name not in replaced]:
            hint = f"{dropping(taken)}, after a `derive` under another name if need be"
            raise InputError(f"`expose` makes {listing(taken)}, which the table already has", hint)
        columns = {
            name: roles.made[name] if name in roles.made else self._frame[name].array.take(years.policies)
            for name in (*self._frame.columns, *years.columns)
        }
        frame = pd.DataFrame(columns, copy=False)
        return self._table.changed(frame, *notes, roles=roles, truth=None, benchmark=None, holds=None)


def _days(column: pd.Series, option: str) -> Days:
    if column.isna().all():
        return np.full(len(column), "NaT", dtype="datetime64[D]")
    if column.dtype.kind != "M":
        raise InputError(
            f"`{option}` needs dates, and this holds values such as {column.dropna().iloc[:1].tolist()[0]!r}",
            'read them with `load ... dates="%d/%m/%Y"`, or compute them, as in `issued + days` or `add_months`',
            about=option,
        )
    return column.dt.tz_localize(None).to_numpy().astype("datetime64[D]")


def _happened(column: pd.Series) -> Flags:
    if column.dtype.kind != "b" and not column.dropna().isin([0, 1]).all():
        hint = 'write a comparison, such as `event=(cause == "surrender")`'
        raise InputError("`event` is neither true or false nor 0 or 1", hint, about="event")
    return column.astype("boolean").fillna(False).to_numpy(bool)
