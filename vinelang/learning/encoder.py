"""From a formula's inputs to numbers. Levels, edges and knots are learned on some rows and replayed on any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError, spell_name
from vinelang.estimation.arrays import Floats
from vinelang.learning.formula import Factor, Terms
from vinelang.learning.inputs import Column, Inputs, level_name

MAX_LEVELS = 1_000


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
    def learn(cls, factor: Factor, column: Column) -> Variable:
        if factor.coding == "factor" or (factor.coding == "plain" and not column.holds_numbers):
            return cls(factor, "levels", _levels(factor, column))
        holds = "dates" if column.kind == "M" else "numbers"
        if factor.coding == "plain":
            return cls(factor, holds)
        known = column.numbers
        known = known[~np.isnan(known)]
        if factor.coding == "spline":
            knots = np.unique(np.quantile(known, np.linspace(0, 1, factor.size + 1))) if len(known) else known
            return cls(factor, holds, cuts=tuple(knots.tolist()))
        edges = factor.edges or _equal_count_edges(known, factor.size)
        names = _bin_names(edges, holds)
        filled = np.unique(np.searchsorted(edges, known, side="right"))
        return cls(factor, holds, tuple(names[each] for each in filled), edges)

    def values(self, column: Column) -> Floats:
        """Numbers, or the codes of levels. A gap is NaN, and so is a level that the training rows lacked."""
        if self.holds == "levels":
            codes, found = column.coded
            return self._recoded(codes, [level_name(each) for each in found])
        numbers = self._numbers(column)
        if self.factor.coding != "bins":
            return numbers
        codes = np.where(np.isnan(numbers), -1, np.searchsorted(self.cuts, numbers, side="right"))
        return self._recoded(codes, _bin_names(self.cuts, self.holds))

    def _recoded(self, codes: Any, names: Sequence[str]) -> Floats:
        position = {level: code for code, level in enumerate(self.levels)}
        return np.array([*(position.get(name, np.nan) for name in names), np.nan]).take(codes)

    def _numbers(self, column: Column) -> Floats:
        if column.kind in ("M" if self.holds == "dates" else "iufb"):
            return column.numbers
        if column.gaps.all():
            return np.full(len(column), np.nan)
        known = pd.Series(column.distinct()).astype(str)
        strays = known[pd.to_numeric(known, errors="coerce").isna()]
        raise InputError(
            f'`{self.factor.source}` held {self.holds} in training, but here it holds "{[*strays[:1], *known[:1]][0]}"',
            f"correct the column so that it holds only {self.holds} and empty cells",
            about=self.factor.source,
        )


def _levels(factor: Factor, column: Column) -> tuple[str, ...]:
    found = column.distinct()
    if len(found) > MAX_LEVELS:
        message = f"`{factor.name}` has {len(found):,} levels, past the limit of {MAX_LEVELS:,}"
        raise InputError(
            message, f"group them, or leave it out with `- {spell_name(factor.source)}`", about=factor.source
        )
    ordered = sorted(found) if column.holds_numbers else sorted(found, key=level_name)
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
    def learn(cls, terms: Terms, inputs: Inputs) -> Encoder:
        return cls(terms, tuple(Variable.learn(factor, inputs[factor.source]) for factor in terms.factors))

    def values(self, inputs: Inputs) -> Floats:
        """A column for each variable, each in one piece of memory."""
        values = np.empty((inputs.size, len(self.variables)), order="F")
        for position, variable in enumerate(self.variables):
            values[:, position] = variable.values(inputs[variable.factor.source])
        return values

    def unknowns(self, inputs: Inputs) -> tuple[dict[str, int], dict[str, pd.Series]]:
        """By source: how many cells are empty, and how often each value occurs that counts as if it were."""
        gaps, unseen = {}, {}
        for variable in self.variables:
            column = inputs[source := variable.factor.source]
            if column.gap_count:
                gaps[source] = column.gap_count
            if variable.holds == "levels" and set(map(level_name, column.coded[1])) <= set(variable.levels):
                continue
            unknown = np.isnan(variable.values(column))
            if np.count_nonzero(unknown) > column.gap_count:
                codes, found = column[unknown & ~column.gaps].coded
                unseen[source] = pd.Series([level_name(found[code]) for code in codes]).value_counts()
        return gaps, unseen
