"""The columns that are no predictors: those that a statement names, and those that `expose` left."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.data.exposure_roles import EXPOSURE
from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.inputs import Column
from vinelang.runtime.table import Table

LARGEST = 1e30  # so that squares of products stay finite

type PerRow = str | pd.Series  # a column's name, or the numbers themselves


@dataclass(frozen=True, eq=False)
class Roles:
    """With `finds_exposure`, a table from `expose` supplies the exposure."""

    ids: tuple[str, ...] = ()
    weights: PerRow | None = None
    event: Any = None
    exposure: PerRow | None = None
    finds_exposure: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.ids, *(each for each in (self.weights, self.exposure) if isinstance(each, str))]

    def weights_in(self, table: Table) -> Floats:
        return np.ones(len(table.frame)) if self.weights is None else amounts(self.weights, table, "weights", "weight")

    def exposure_name(self, table: Table) -> str | None:
        if self.exposure is not None:
            return self.exposure if isinstance(self.exposure, str) else "(computed)"
        return EXPOSURE if self.finds_exposure and table.roles and table.roles.has_exposure else None

    def exposure_in(self, table: Table) -> Floats | None:
        if self.exposure is not None:
            return amounts(self.exposure, table, "exposure", "exposure")
        if table.roles is None or self.exposure_name(table) is None:
            return None
        return amounts(table.roles.column(EXPOSURE, table.frame), table, "exposure", "exposure")

    def groups_in(self, table: Table) -> Integers | None:
        """The rows of one id stay together, or else the years of one policy."""
        groups = groups_of([table.column(name) for name in self.ids])
        if groups is None and table.roles:
            return groups_of([table.roles.column(name, table.frame) for name in table.roles.ids])
        return groups


def amounts(given: PerRow, table: Table, option: str, noun: str) -> Floats:
    """A number of 0 or more for each row."""
    if isinstance(given, str):
        require_column(given, table.names())
    column = table.column(given) if isinstance(given, str) else given
    if not column.index.equals(table.frame.index):
        raise InputError(
            f"the {noun}s have other rows than the table", "`derive` them, and name that column", about=option
        )
    numbers = Column.of(column).numbers if column.dtype.kind in "iufb" else np.full(len(column), np.nan)
    if faulty := int(np.count_nonzero(~(numbers >= 0))):
        message = f"the {noun} is missing, negative or no number on {counted(faulty, 'row')}"
        raise InputError(message, "correct those rows, or leave them out with `filter`", about=option)
    if numbers.max() > LARGEST:
        raise InputError(f"the {noun} is past {LARGEST:g} on some rows", "give it in larger units", about=option)
    return numbers


def assumed_rates(given: PerRow, table: Table, option: str, *, are_chances: bool) -> Floats:
    rates = amounts(given, table, option, "assumed rate")
    if are_chances and rates.max() > 1:
        message = f"the assumed rate reaches {rates.max():g}, which is no probability"
        raise InputError(message, "if it is in percent, divide it by 100", about=option)
    return rates


def groups_of(columns: list[pd.Series]) -> Integers | None:
    """A number for each row, the same where these columns are. None if no two rows share one."""
    if not columns:
        return None
    keys = pd.DataFrame({position: column.array for position, column in enumerate(columns)})
    groups = keys.groupby(list(keys.columns), sort=False).ngroup().to_numpy(float, copy=True)
    alone = np.isnan(groups)
    groups[alone] = len(groups) + np.arange(alone.sum())
    return None if pd.Index(groups).is_unique else groups.astype(np.int64)
