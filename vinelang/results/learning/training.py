"""A formula and a table, made into the rows to learn from. Every mistake that needs no fit comes out here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vinelang.data.columns import require_column
from vinelang.errors import InputError, counted, listing, spell_name
from vinelang.estimation.arrays import Flags, Floats
from vinelang.learning.experience import LONGEST_YEAR
from vinelang.learning.formula import Terms
from vinelang.learning.inputs import Column, Inputs, Picked
from vinelang.learning.models.cases import Cases, Target, classes_of
from vinelang.learning.models.guards import giveaways, looks_like_id
from vinelang.results.learning.expressions import Expression, columns_in, inputs_from
from vinelang.results.learning.formulas import Compiled, Compiler
from vinelang.results.learning.roles import LARGEST, Roles
from vinelang.runtime.table import Table
from vinelang.runtime.values import Formula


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
    compiler, notes = Compiler(formula, table), list[str]()
    read: dict[str, Column] = {}
    compiled, ids = _compile(compiler, table, roles, notes, read, counters=classifies)
    if not classifies:
        compiled = _without_log_exposure(compiled, roles.exposure_name(table))
    name, inputs = compiler.response_name, inputs_from(compiled.sources, table, read)
    refuse_unfit(compiled.terms, inputs, slice(None))
    response, weights = inputs_from({name: compiler.response}, table)[name], roles.weights_in(table)
    needed = [*(factor.source for factor in compiled.terms.offsets), *([] if classifies else inputs.columns)]
    usable = _usable_rows({source: inputs[source] for source in needed} | {name: response}, weights, notes)
    rows, target = np.flatnonzero(usable), None
    if len(rows) < len(usable):
        inputs, response, weights = inputs.rows(rows), response[rows], weights[rows]
    if classifies:
        target, outcomes = classes_of(name, response, roles.event)
    else:
        outcomes = _numeric_response(name, response)
    groups = roles.groups_in(table)
    cases = Cases(inputs, outcomes, weights / weights.mean(), None if groups is None else groups[rows], rows)
    if (exposure := roles.exposure_in(table)) is not None:
        exposure = exposure[rows]
        if target is not None and roles.exposure is not None:
            exposure = counted_in_full(exposure, (outcomes == 1) & target.is_binary, notes)
        cases = _with_exposure(cases, exposure, notes)
    if classifies:
        _refuse_giveaways(name, compiled.unnamed, cases)
        if gaps := _gap_counts(cases.inputs.columns):
            notes.append(f"Empty cells: {gaps}")
    return Training(compiled.terms, compiled.sources, cases, target, ids, tuple(notes))


def _compile(
    compiler: Compiler, table: Table, roles: Roles, notes: list[str], read: dict[str, Column], *, counters: bool
) -> tuple[Compiled, tuple[str, ...]]:
    """The terms, with `.` standing for the columns that have no role; and the ids. It adds to `read`."""
    taken, named_ids = {*roles.columns, *columns_in(compiler.response)}, roles.ids
    labels: list[str] = []
    if table.roles:
        table.roles.refuse_as_target(list(columns_in(compiler.response)))
        labels = [name for name in table.roles.labels if name in table.names() and name not in taken]
        taken, named_ids = taken | table.roles.reserved, named_ids or table.roles.ids
    free = [name for name in table.frame.columns if name not in taken]
    suspects = free if compiler.has_rest else [name for name in free if name not in compiler.named and not named_ids]
    read |= {name: Column.of(table.frame[name]) for name in suspects}
    ids = [name for name in suspects if looks_like_id(name, read[name], counters=counters)]
    compiled = compiler.compile([name for name in free if name not in ids])
    ids = [name for name in (*labels, *ids) if name not in compiled.sources]
    if left_out := [name for name in ids if compiler.has_rest and name not in compiler.named]:
        notes.append(f"Left out as ids: {listing(left_out)}. To use one, name it in the formula")
    notes += hindsight_notes(table, compiled.sources, table.names() if compiler.has_rest else ())
    return compiled, named_ids or tuple(ids)


def hindsight_notes(table: Table, sources: Mapping[str, Expression], offered: Collection[str]) -> list[str]:
    """On the columns known only at exit: those of `offered` that stay out, and those that `sources` use by name."""
    if table.roles is None:
        return []
    used = {name for expression in sources.values() for name in columns_in(expression)}
    unused = set(offered) - used
    outcomes = table.roles.outcomes.difference(table.roles.made.columns, table.roles.at_exit)
    notes = {
        "Left out as known only at exit": table.roles.explained(unused),
        "Left out as made from the event or the exposure": listing(sorted(outcomes & unused)),
        "Named, though known only at exit, so the result has hindsight": table.roles.explained(used)
        or listing(sorted(table.roles.outcomes & used)),
    }
    return [f"{heading}: {names}" for heading, names in notes.items() if names]


def _without_log_exposure(compiled: Compiled, exposure: str | None) -> Compiled:
    """`offset(log(exposure))`, as one writes it in R, says again what the exposure already does."""
    repeats = ["call", "log", ["column", exposure]]
    offsets = tuple(each for each in compiled.terms.offsets if compiled.sources[each.source] != repeats)
    terms = replace(compiled.terms, offsets=offsets)
    return replace(
        compiled, terms=terms, sources={each.source: compiled.sources[each.source] for each in terms.factors}
    )


def counted_in_full(exposure: Floats, happened: Flags, notes: list[str]) -> Floats:
    """The exposure that makes a classifier's probability one for a year."""
    if exposure.max() > LONGEST_YEAR:
        raise InputError(
            f"the exposure reaches {exposure.max():g}, and a classifier takes at most one year on a row",
            "give it in years and cut the policies up with `expose`, or use `regress ... using poisson`",
            about="exposure",
        )
    if raised := int(np.count_nonzero(happened & (exposure < 1))):
        notes.append(f"An event counts a full year, which raises the exposure on {counted(raised, 'row')}")
    return np.where(happened, 1.0, exposure)


def _with_exposure(cases: Cases, exposure: Floats, notes: list[str]) -> Cases:
    unexposed = exposure == 0
    if events := int(np.count_nonzero(cases.response[unexposed])):
        message = f"the exposure is 0 on {counted(events, 'row')} with an event"
        raise InputError(message, "correct those rows, or leave them out with `filter`", about="exposure")
    if unexposed.all():
        raise InputError("the exposure is 0 on every row", "give it in years", about="exposure")
    if unexposed.any():
        notes.append(f"Left out {counted(int(unexposed.sum()), 'row')} of exposure 0")
    cases, exposure = cases.only(~unexposed), exposure[~unexposed]
    return replace(cases, weights=cases.weights * exposure, exposure=exposure)


def refuse_unfit(terms: Terms, inputs: Inputs, rows: Picked) -> None:
    for factor in terms.factors:
        column = inputs[factor.source]
        if (factor.coding in ("bins", "spline") or factor in terms.offsets) and not column.holds_numbers:
            message = f"`{factor.name}` needs numbers, and `{factor.source}` holds none"
            raise InputError(message, "use the column as it is, or correct its cells", about=factor.source)
        if column.kind == "f" and (infinite := int(np.count_nonzero(np.abs(column.floats[rows]) > LARGEST))):
            message = f"`{factor.source}` is infinite or past {LARGEST:g} on {counted(infinite, 'row')}"
            hint = "leave those rows out with `filter`, or shift the column, as in `log(x + 1)`"
            raise InputError(message, hint, about=factor.source)


def _usable_rows(needed: Mapping[str, Column], weights: Floats, notes: list[str]) -> Flags:
    complete = np.ones(len(weights), np.bool_)
    for column in needed.values():
        complete &= ~column.gaps
    if not complete.any():
        raise InputError(f"no row is left, for gaps in {_gap_counts(needed)}", "leave the emptiest columns out")
    if not (usable := complete & (weights > 0)).any():
        raise InputError("every row has a weight of 0", "give some rows a positive weight", about="weights")
    if not complete.all():
        notes.append(f"Left out {counted(int((~complete).sum()), 'row')} for gaps in {_gap_counts(needed)}")
    if weightless := int(np.count_nonzero(complete & ~usable)):
        notes.append(f"Left out {counted(weightless, 'row')} of weight 0")
    return usable


def _gap_counts(columns: Mapping[str, Column]) -> str:
    ranked = sorted(columns, key=lambda name: -columns[name].gap_count)
    return listing([f"{name} ({columns[name].gap_count:,})" for name in ranked if columns[name].gap_count], 5)


def _numeric_response(name: str, column: Column) -> Any:
    if column.kind not in "iufb":
        raise InputError(f"`{name}` holds no numbers", "for classes, use `classify`", about=name)
    if not (np.abs(numbers := column.numbers) <= LARGEST).all():
        raise InputError(
            f"`{name}` is infinite or past {LARGEST:g} on some rows", "leave them out with `filter`", about=name
        )
    return numbers


def _refuse_giveaways(response: str, unnamed: tuple[str, ...], cases: Cases) -> None:
    if leaks := giveaways({name: cases.inputs[name] for name in unnamed}, cases.response):
        spelt = [spell_name(name) for name in leaks]
        raise InputError(
            f"`{response}` can be told almost perfectly from {' or '.join(f'`{name}`' for name in leaks)} alone, "
            "by its value or by its being empty",
            f"what is known only after the outcome must stay out: write . - {' - '.join(spelt)}",
            f"if it is known beforehand, name it: . + {' + '.join(spelt)}",
        )
