"""Which rows a validation trains on and which it tests: stratified folds, or the past and the future."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.data.exposure_roles import PERIOD_END
from vinelang.errors import InputError, counted, listing
from vinelang.estimation.arrays import Flags, Integers
from vinelang.learning.models.cases import Cases
from vinelang.learning.validation import assign_folds
from vinelang.runtime.table import Table
from vinelang.runtime.values import spell


@dataclass(frozen=True, eq=False)
class Splits:
    """`folds` has the fold that tests each row, from 0. Out of time, the rows that none tests have -1."""

    folds: Integers
    out_of_time: bool
    description: str

    @property
    def count(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def tested(self) -> Flags:
        return self.folds >= 0

    def training(self, fold: int) -> Flags:
        return self.folds < fold if self.out_of_time else self.folds != fold

    def testing(self, fold: int) -> Flags:
        return self.folds == fold


def stratified(labels: Integers, groups: Integers | None, unit: str, count: int, seed: int) -> Splits:
    """`unit` is what the rows of a group have in common."""
    units = len(labels) if groups is None else len(np.unique(groups))
    if count > units:
        message = f"{count} folds need as many {'rows' if groups is None else 'groups'}, and there are {units}"
        raise InputError(message, "use fewer folds", about="folds")
    folds = assign_folds(labels, groups, count, seed)
    if any(np.ptp(labels[folds != fold]) == 0 for fold in range(count)):
        message = "holding out one fold leaves only one class to learn from"
        raise InputError(message, "it needs more rows of the rarer class")
    together = "" if groups is None else f", each {unit} in one fold,"
    return Splits(folds, False, f"{count} stratified folds{together} of")


def out_of_time(table: Table, cases: Cases, cuts: Sequence[Any], time: str | None) -> Splits:
    """Each cut trains on all that had ended by then, and tests on what ended by the next cut."""
    clocks = _clocks(table, time)
    for name, clock in clocks.items():
        _refuse_unfit(name, clock.iloc[cases.rows], cuts)
    ended, cuts = pd.concat(clocks, axis="columns").iloc[cases.rows], sorted(set(cuts))
    folds = np.sum([(ended > cut).any(axis="columns").to_numpy(bool) for cut in cuts], axis=0) - 1
    sizes = np.bincount(folds + 1, minlength=len(cuts) + 1)
    if not sizes.all():
        empty, (first, last) = int(sizes.argmin()), map(spell, ended.max(axis="columns").agg(["min", "max"]))
        task = f"test on after {spell(cuts[empty - 1])}" if empty else f"train on by {spell(cuts[0])}"
        hint = f"the rows' {' and '.join(clocks)} run from {first} to {last}"
        raise InputError(f"there is no row to {task}", hint, about="split")
    if np.ptp(cases.response[folds < 0]) == 0:
        raise InputError(f"the rows up to {spell(cuts[0])} hold only one class", "split later", about="split")
    turns = f", then anew up to {listing([*map(spell, cuts[1:])])}," if cuts[1:] else ""
    past = f"{counted(int(sizes[0]), 'row')} with {' and '.join(clocks)} up to {spell(cuts[0])}{turns}"
    return Splits(folds, True, f"Out of time: trained on {past} and tested on {sizes[1:].sum():,} later rows of")


def _clocks(table: Table, time: str | None) -> dict[str, pd.Series]:
    """A policy year's outcome is known when it ends, whatever `time` says."""
    clocks = {PERIOD_END: table.roles.column(PERIOD_END, table.frame)} if table.roles else {}
    if time is None and not clocks:
        if "date" not in table.names():
            hint = "name the date on which each row's outcome was known with `time=`, or use `expose`"
            raise InputError("`split` needs to know when each row ended", hint, about="split")
        time = "date"
    if time is not None:
        require_column(time, table.names())
        if table.roles and time in table.roles.at_exit:
            hint = "remove `time=`: policy years are split by `period_end`"
            raise InputError(f"`{time}` is known only at exit, so it would split by the outcome", hint, about="time")
        clock = table.column(time)
        clocks[time] = clock.dt.tz_localize(None) if clock.dtype.kind == "M" else clock
    return clocks


def _refuse_unfit(name: str, clock: pd.Series, cuts: Sequence[Any]) -> None:
    for cut in cuts:
        if clock.dtype.kind not in ("M" if isinstance(cut, datetime) else "iuf"):
            hint = "split dates at a date in full, such as 2005-01-01, and numbers at a number"
            raise InputError(f"`{name}` cannot be compared with {spell(cut)}", hint, about="split")
    if gaps := int(clock.isna().sum()):
        raise InputError(f"`{name}` is missing on {counted(gaps, 'row')}", "leave them out with `filter`", about="time")
