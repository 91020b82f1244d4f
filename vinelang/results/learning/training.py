"""A formula and a table, made into the rows to learn from. Every mistake that needs no fit comes out here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.errors import InputError, counted, listing, spell_name
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.encoder import holds_numbers, numbers_of
from vinelang.learning.formula import Terms
from vinelang.learning.models.cases import Cases, Target, classes_of
from vinelang.learning.models.guards import gives_away, looks_like_id
from vinelang.results.learning.expressions import Expression, columns_in, inputs_from
from vinelang.results.learning.formulas import Compiler
from vinelang.runtime.table import Table
from vinelang.runtime.values import Formula

_LARGEST = 1e30  # so that squares of products stay finite


@dataclass(frozen=True, eq=False)
class Roles:
    """The columns that are no predictors. `weights` is a column's name, or the numbers themselves."""

    ids: tuple[str, ...] = ()
    weights: str | pd.Series | None = None
    event: Any = None

    @property
    def columns(self) -> list[str]:
        return [*self.ids, *([self.weights] if isinstance(self.weights, str) else [])]


@dataclass(frozen=True, eq=False)
class Training:
    """A regression has no `target`. `ids` are the columns that predictions carry along."""

    terms: Terms
    sources: dict[str, Expression]
    cases: Cases
    target: Target | None
    ids: tuple[str, ...]
    notes: tuple[str, ...]


def prepare(formula: Formula, table: Table, roles: Roles, *, classifies: bool) -> Training:
    for name in roles.columns:
        require_column(name, table.names())
    compiler = Compiler(formula, table)
    taken = {*roles.columns, *columns_in(compiler.response)}
    free = [name for name in table.frame.columns if name not in taken]
    suspects = free if compiler.has_rest else [name for name in free if name not in compiler.named and not roles.ids]
    ids = [name for name in suspects if looks_like_id(name, table.frame[name], counters=classifies)]
    compiled = compiler.compile([name for name in free if name not in ids])
    ids = [name for name in ids if name not in compiled.sources]
    notes = []
    if left_out := [name for name in ids if compiler.has_rest and name not in compiler.named]:
        notes.append(f"Left out as ids: {listing(left_out)}. To use one, name it in the formula")

    name, inputs = compiler.response_name, inputs_from(compiled.sources, table)
    _refuse_unfit(compiled.terms, inputs)
    response, weights = inputs_from({name: compiler.response}, table)[name], _weights(roles.weights, table)
    needed = [*(factor.source for factor in compiled.terms.offsets), *([] if classifies else inputs.columns)]
    usable = _usable_rows(inputs[list(dict.fromkeys(needed))].assign(**{name: response}), weights, notes)
    rows, target = np.flatnonzero(usable), None
    if classifies:
        target, outcomes = classes_of(name, response[usable], roles.event)
    else:
        outcomes = _numeric_response(name, response[usable])
    groups = groups_of(table, roles.ids)
    cases = Cases(
        inputs if usable.all() else inputs[usable],
        outcomes,
        weights[rows] / weights[rows].mean(),
        None if groups is None else groups[rows],
        rows,
    )
    if classifies:
        _refuse_giveaways(name, compiled.unnamed, cases)
        if gaps := _gap_counts(cases.inputs):
            notes.append(f"Empty cells: {gaps}")
    return Training(compiled.terms, compiled.sources, cases, target, roles.ids or tuple(ids), tuple(notes))


def groups_of(table: Table, names: tuple[str, ...]) -> Integers | None:
    """A number for each row, the same where these columns are. None if no two rows share one."""
    if not names:
        return None
    keys = pd.DataFrame({name: table.column(name).array for name in names})
    groups = keys.groupby(list(keys.columns), sort=False).ngroup().to_numpy(float, copy=True)
    alone = np.isnan(groups)
    groups[alone] = len(groups) + np.arange(alone.sum())
    return None if pd.Index(groups).is_unique else groups.astype(np.int64)


def _refuse_unfit(terms: Terms, inputs: pd.DataFrame) -> None:
    for factor in terms.factors:
        column = inputs[factor.source]
        if (factor.coding in ("bins", "spline") or factor in terms.offsets) and not holds_numbers(column):
            message = f"`{factor.name}` needs numbers, and `{factor.source}` holds none"
            raise InputError(message, "use the column as it is, or correct its cells", about=factor.source)
        if column.dtype.kind == "f" and (infinite := int((column.abs() > _LARGEST).sum())):
            message = f"`{factor.source}` is infinite or past {_LARGEST:g} on {counted(infinite, 'row')}"
            hint = "leave those rows out with `filter`, or shift the column, as in `log(x + 1)`"
            raise InputError(message, hint, about=factor.source)


def _weights(given: str | pd.Series | None, table: Table) -> Floats:
    if given is None:
        return np.ones(len(table.frame))
    column = table.column(given) if isinstance(given, str) else given
    if not column.index.equals(table.frame.index):
        raise InputError(
            "the weights have other rows than the table", "`derive` them, and name that column", about="weights"
        )
    weights = numbers_of(column) if column.dtype.kind in "iufb" else np.full(len(column), np.nan)
    if faulty := int(np.count_nonzero(~(weights >= 0))):
        message = f"the weight is missing, negative or no number on {counted(faulty, 'row')}"
        raise InputError(message, "correct those rows, or leave them out with `filter`", about="weights")
    return weights


def _usable_rows(needed: pd.DataFrame, weights: Floats, notes: list[str]) -> Flags:
    complete = needed.notna().all(axis="columns").to_numpy()
    if not complete.any():
        raise InputError(f"no row is left, for gaps in {_gap_counts(needed)}", "leave the emptiest columns out")
    if not (usable := complete & (weights > 0)).any():
        raise InputError("every row has a weight of 0", "give some rows a positive weight", about="weights")
    if not complete.all():
        notes.append(f"Left out {counted(int((~complete).sum()), 'row')} for gaps in {_gap_counts(needed)}")
    if weightless := int(complete.sum() - usable.sum()):
        notes.append(f"Left out {counted(weightless, 'row')} of weight 0")
    return usable


def _gap_counts(frame: pd.DataFrame) -> str:
    gaps = frame.isna().sum().sort_values(ascending=False, kind="stable")
    return listing([f"{name} ({count:,})" for name, count in gaps[gaps > 0].items()], 5)


def _numeric_response(name: str, column: pd.Series) -> Any:
    if column.dtype.kind not in "iufb":
        raise InputError(f"`{name}` holds no numbers", "for classes, use `classify`", about=name)
    if not (np.abs(numbers := numbers_of(column)) <= _LARGEST).all():
        raise InputError(
            f"`{name}` is infinite or past {_LARGEST:g} on some rows", "leave them out with `filter`", about=name
        )
    return numbers


def _refuse_giveaways(response: str, unnamed: tuple[str, ...], cases: Cases) -> None:
    if leaks := [name for name in unnamed if gives_away(cases.inputs[name], cases.response)]:
        spelt = [spell_name(name) for name in leaks]
        raise InputError(
            f"`{response}` can be told almost perfectly from {' or '.join(f'`{name}`' for name in leaks)} alone, "
            "by its value or by its being empty",
            f"what is known only after the outcome must stay out: write . - {' - '.join(spelt)}",
            f"if it is known beforehand, name it: . + {' + '.join(spelt)}",
        )
