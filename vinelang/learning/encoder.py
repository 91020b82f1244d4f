"""From a formula's inputs to numbers. Levels, edges and knots are learned on some rows and replayed on any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError, day, spell_name
from vinelang.estimation.arrays import Floats
from vinelang.learning.formula import Factor, Terms

MAX_LEVELS = 1_000


def level_name(value: Any) -> str:
    """A value as a level, the same whether a file's reader took it for text, a whole number or a float."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return day(value) if isinstance(value, pd.Timestamp) else str(value)


def holds_numbers(column: pd.Series) -> bool:
    """Dates count as numbers; text and truth values do not."""
    return column.dtype.kind in "iufM"


def as_input(column: pd.Series) -> pd.Series:
    """The column with its rows counted from 0, and its text coded once so that each fold need not do it again."""
    column = column.reset_index(drop=True)
    return column if column.dtype.kind in "iufMb" else column.astype("category")


def numbers_of(column: pd.Series) -> Floats:
    """Dates become days since 1970. Whatever is missing or infinite becomes NaN."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True)
class Variable:
    """What a factor has learned. `holds` is "levels", "numbers" or "dates"; `cuts` are edges or knots."""

    factor: Factor
    holds: str
    levels: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()

    @property
    def is_categorical(self) -> bool:
        return self.holds == "levels" or self.factor.coding == "bins"

    @classmethod
    def learn(cls, factor: Factor, column: pd.Series) -> Variable:
        if factor.coding == "factor" or (factor.coding == "plain" and not holds_numbers(column)):
            return cls(factor, "levels", _levels(factor, column))
        holds = "dates" if column.dtype.kind == "M" else "numbers"
        if factor.coding == "plain":
            return cls(factor, holds)
        known = numbers_of(column)
        known = known[~np.isnan(known)]
        if factor.coding == "spline":
            knots = np.unique(np.quantile(known, np.linspace(0, 1, factor.size + 1))) if len(known) else known
            return cls(factor, holds, cuts=tuple(knots.tolist()))
        edges = factor.edges or _equal_count_edges(known, factor.size)
        names = _bin_names(edges, holds)
        filled = np.unique(np.searchsorted(edges, known, side="right"))
        return cls(factor, holds, tuple(names[each] for each in filled), edges)

    def values(self, column: pd.Series) -> Floats:
        """Numbers, or the codes of levels. A gap is NaN, and so is a level that the training rows lacked."""
        if self.holds == "levels":
            codes, found = pd.factorize(column)
            return self._recoded(codes, [level_name(each) for each in found])
        numbers = self._numbers(column)
        if self.factor.coding != "bins":
            return numbers
        codes = np.where(np.isnan(numbers), -1, np.searchsorted(self.cuts, numbers, side="right"))
        return self._recoded(codes, _bin_names(self.cuts, self.holds))

    def _recoded(self, codes: Any, names: Sequence[str]) -> Floats:
        position = {level: code for code, level in enumerate(self.levels)}
        return np.array([*(position.get(name, np.nan) for name in names), np.nan])[codes]

    def _numbers(self, column: pd.Series) -> Floats:
        if column.dtype.kind in ("M" if self.holds == "dates" else "iufb"):
            return numbers_of(column)
        if column.isna().all():
            return np.full(len(column), np.nan)
        known = column.dropna().astype(str)
        strays = known[pd.to_numeric(known, errors="coerce").isna()]
        raise InputError(
            f'`{self.factor.source}` held {self.holds} in training, but here it holds "{[*strays[:1], *known[:1]][0]}"',
            f"correct the column so that it holds only {self.holds} and empty cells",
            about=self.factor.source,
        )


def _levels(factor: Factor, column: pd.Series) -> tuple[str, ...]:
    found = column.dropna().unique()
    if len(found) > MAX_LEVELS:
        message = f"`{factor.name}` has {len(found):,} levels, past the limit of {MAX_LEVELS:,}"
        raise InputError(
            message, f"group them, or leave it out with `- {spell_name(factor.source)}`", about=factor.source
        )
    ordered = sorted(found) if holds_numbers(column) else sorted(found, key=level_name)
    return tuple(dict.fromkeys(map(level_name, ordered)))


def _equal_count_edges(known: Floats, count: int) -> tuple[float, ...]:
    if not len(known):
        return ()
    distinct = np.unique(known)
    edges = np.quantile(known, np.arange(1, count) / count, method="higher")
    # An edge at the smallest value would cut nothing off, as where most rows hold 0: it moves up to the next.
    return tuple(np.unique(np.maximum(edges, distinct[1])).tolist()) if len(distinct) > 1 else ()


def _bin_names(edges: Sequence[float], holds: str) -> list[str]:
    marks = [f"{edge:.10g}" for edge in edges]
    if holds == "dates":
        marks = [level_name(pd.Timestamp(round(edge * 86_400), unit="s")) for edge in edges]
    if len(set(marks)) < len(marks):
        marks = [repr(edge) for edge in edges]
    if not marks:
        return ["all"]
    return [f"under {marks[0]}", *(f"{low} to under {high}" for low, high in pairwise(marks)), f"{marks[-1]} and over"]


@dataclass(frozen=True)
class Encoder:
    """`variables` stand in the order of `terms.factors`."""

    terms: Terms
    variables: tuple[Variable, ...]

    @classmethod
    def learn(cls, terms: Terms, inputs: pd.DataFrame) -> Encoder:
        """`inputs` has a column for each factor's source."""
        return cls(terms, tuple(Variable.learn(factor, inputs[factor.source]) for factor in terms.factors))

    def values(self, inputs: pd.DataFrame) -> Floats:
        """A column for each variable."""
        values = np.empty((len(inputs), len(self.variables)))
        for position, variable in enumerate(self.variables):
            values[:, position] = variable.values(inputs[variable.factor.source])
        return values

    def unknowns(self, inputs: pd.DataFrame) -> tuple[dict[str, int], dict[str, pd.Series]]:
        """By source: how many cells are empty, and how often each value occurs that counts as if it were."""
        gaps, unseen = {}, {}
        for variable in self.variables:
            column = inputs[source := variable.factor.source]
            if empty := int(column.isna().sum()):
                gaps[source] = empty
            strange = column[np.isnan(variable.values(column)) & column.notna().to_numpy()]
            if len(strange):
                unseen[source] = strange.astype(object).map(level_name).value_counts()
        return gaps, unseen
