"""Verbs that make one table from another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.expressions import flattened
from vinelang.runtime.operators import element_kind, in_order_of
from vinelang.runtime.signatures import OPERAND, Slot, verb
from vinelang.runtime.values import SCALARS, Deferred, Kind, Pick, Unknown
from vinelang.syntax import nodes
from vinelang.verbs.slots import ON

if TYPE_CHECKING:
    from vinelang.runtime.table import Table

NEW_COLUMN = Slot("name", "A new column and its expression, as `name=expression`.", (Kind.COLUMN, *SCALARS))

_BY = Slot("by", "", (Kind.SELECTION, Kind.LIST), default=None, items=(Kind.SELECTION,))


@verb(
    "Keep columns, or with `-` drop them. `a:c` is a range. A dated table always keeps its dates.",
    Slot("columns", "Columns and ranges.", (Kind.SELECTION,), positional=True, many=True),
    ON,
    gives=Kind.TABLE,
    by_row=True,
    example="select -AAPL, -MSFT",
)
def select(call: Invocation, columns: list[Pick], on: Table) -> Table:
    from vinelang.data.tidy import columns_of

    own = set(on.columns)
    names = [name for name in _picked(columns, on.names()) if name in own]
    if not names:
        raise InputError("this leaves no columns", "keep at least one")
    dropped = {pick.first for pick in columns if pick.drop}
    benchmark = None if on.benchmark is None or on.benchmark.name in dropped else on.benchmark
    return on.changed(columns_of(on.frame, names), benchmark=benchmark)


_CONDITION = Slot("condition", "A comparison of columns.", (Kind.COLUMN, Kind.TRUTH), positional=True)


def _check_filter(call: Invocation, condition: Deferred | Unknown, on: Any) -> None:
    if isinstance(on, Unknown) and isinstance(condition, Deferred):
        condition.evaluate(condition.node, _CONDITION)


@verb(
    "Keep the rows where a condition is true. A row where it is missing goes.",
    replace(_CONDITION, deferred=True),  # or each stage would work it out again
    ON,
    verify=_check_filter,
    gives=Kind.TABLE,
    by_row=True,
    example="filter date >= 2005-01-01 and AAPL > 0",
)
def filter_(call: Invocation, condition: Deferred, on: Table) -> Table:
    marks = condition.evaluate(condition.node, _CONDITION)
    if element_kind(marks) is not Kind.TRUTH:
        raise InputError("the condition is not true or false", "write a comparison, such as `age > 40`")
    keep = as_column(marks, on).to_numpy(bool, na_value=False).nonzero()[0]
    if not len(keep):
        raise InputError("no row meets the condition", "`show` the table to see what its columns hold")
    benchmark = None if on.benchmark is None else on.benchmark.take(keep)
    return on.changed(on.frame.take(keep), f"Kept {len(keep):,} of {len(on.frame):,} rows", benchmark=benchmark)


@verb(
    "Add or replace columns. Each expression may use the ones before it.",
    ON,
    extra=NEW_COLUMN,
    gives=Kind.TABLE,
    by_row=True,
    example="derive spread=AAPL - MSFT wide=abs(spread) > 1",
)
def derive(call: Invocation, on: Table, extras: dict[str, Deferred]) -> Table:
    from vinelang.data.tidy import tidy

    table = on
    for name, expression in extras.items():
        if name in table.names() and name not in table.frame.columns:
            role = "dates" if name == "date" else "benchmark"
            raise InputError(f"`{name}` holds the table's {role}", "choose another name", about=name)
        frame = table.frame.copy(deep=False)
        value = expression.evaluate(expression.node, NEW_COLUMN, table)
        frame[name] = as_column(value, table)
        sources = columns_read(expression.node, table, value)
        table = table.changed(frame, altered=on.holds is not None).traced(name, sources)
    may_be_dated = "date" in extras and table.benchmark is None and table.roles is None
    return table.changed(tidy(table.frame)) if may_be_dated else table


_NUMBERS = Slot("expression", "", (Kind.COLUMN, Kind.NUMBER, Kind.TRUTH))


def _check_transform(call: Invocation, expression: Deferred | Unknown, on: Any) -> None:
    if isinstance(on, Unknown) and isinstance(expression, Deferred):
        column = Unknown(Kind.COLUMN)
        expression.evaluate(expression.node, _NUMBERS, it=column, previous=column, position=Unknown(Kind.NUMBER))


@verb(
    "Rewrite every numeric column, and last any benchmark, with one expression. "
    "Other columns that it names have their old values.",
    Slot(
        "expression",
        "In it, `it` is the column, `previous` the numeric column before (missing for the first), and `position` "
        "its number from 1.",
        (Kind.COLUMN,),
        positional=True,
        deferred=True,
    ),
    ON,
    verify=_check_transform,
    gives=Kind.TABLE,
    by_row=True,
    example="transform it - mean(it)",
)
def transform(call: Invocation, expression: Deferred, on: Table) -> Table:
    import pandas as pd

    from vinelang.data.gaps import empty_rows
    from vinelang.data.tidy import frame_like
    from vinelang.results.blockwise import Block
    from vinelang.runtime.table import Summarised

    def rewritten(it: pd.Series, position: int) -> pd.Series:
        previous = old.iloc[:, position - 2] if position > 1 else as_column(float("nan"), on)
        return as_column(
            expression.evaluate(expression.node, _NUMBERS, it=it, previous=previous, position=position), on
        )

    def shared(node: nodes.Node) -> Any:
        value = expression.evaluate(node, OPERAND)
        return as_column(value, on) if isinstance(value, pd.Series) else value

    def summarised(values: Any) -> None:
        if on.holds and len(values) == len(on.frame):  # so that a backtest can refuse it
            call.fits_read.add(Summarised(on, on.frame.index[~empty_rows(values)]))

    old = on.frame.select_dtypes("number", exclude="timedelta")
    if old.shape[1] == 0:
        raise InputError("the table has no columns of numbers", "`show` it to see what its columns hold")
    first = old.iloc[:, 0]
    if rewritten(first, 1).isna().all() and first.notna().any():  # this also brings out the expression's faults
        hint = "`previous` is missing there; write `if(position == 1, it, ...)`, or drop the column"
        call.warn(f"the first column, {first.name}, is now empty", hint)
    values = Block(old.to_numpy(float), shared, call.definitions, summarised).rewritten(expression.node)
    if values is None:
        frame = pd.DataFrame({name: rewritten(it, position) for position, (name, it) in enumerate(old.items(), 1)})
    else:
        frame = frame_like(old, values)
    if old.shape != on.frame.shape:
        frame = pd.concat([frame, on.frame.drop(columns=old.columns)], axis="columns")[on.frame.columns]
    benchmark = on.benchmark
    if benchmark is not None:  # so that excess returns are compared with excess returns
        benchmark = rewritten(benchmark, old.shape[1] + 1).astype(float).rename(benchmark.name)
    table = on.changed(frame, altered=on.holds is not None, truth=None, benchmark=benchmark)
    sources = columns_read(expression.node, on)
    for name in old.columns if sources else ():
        table = table.traced(name, {name, *sources})
    return table


@verb(
    "Add the columns of another table to the rows that match it. Every row stays, once.",
    Slot("other", "The table to look up; each key may stand in it only once.", (Kind.TABLE,), positional=True),
    replace(_BY, doc="The columns to match on; by default, those that the tables share."),
    ON,
    gives=Kind.TABLE,
    by_row=True,
    example='join select(AAPL, on=load("prices.csv")) by=date on select(KO)',
)
def join(call: Invocation, other: Table, by: Any, on: Table) -> Table:
    from vinelang.data.joining import left_join

    keys = _picked(by, on.names()) if by else [name for name in on.names() if name in other.names()]
    frame, unmatched = left_join(on.frame, other.frame, keys, other.origin)
    if unmatched:
        call.warn(unmatched, "their new columns are missing; `filter not is_missing(...)` drops them")
    added = frame.iloc[:, on.frame.shape[1] :]
    return on.changed(
        frame,
        unmatched or f"Every row has a match in {other.origin}",
        altered=on.holds is not None,
        roles=on.roles and on.roles.joined(added, keys),
        origins={**on.origins, **{name: other.origins.get(name, frozenset()) for name in added.columns}},
    )


def _group_keys(by: Deferred) -> Iterator[tuple[str | None, Any]]:
    """Picks of columns; or the `year` or `month` of a date, with that name."""
    is_list = isinstance(by.node, nodes.List) and not any(isinstance(item, nodes.Pair) for item in by.node.items)
    items = by.node.items if isinstance(by.node, nodes.List) and is_list else (by.node,)
    for item in items:
        if isinstance(item, nodes.Call) and item.callee.text in ("year", "month"):
            yield item.callee.text, by.evaluate(item, NEW_COLUMN)
        else:
            yield None, by.evaluate(item, _BY)


def _check_summarize(call: Invocation, by: Any, on: Any, **_figures: Any) -> None:
    if isinstance(on, Unknown) and isinstance(by, Deferred):
        list(_group_keys(by))


@verb(
    "Figures for the whole table or for each group, as a result table.",
    replace(_BY, doc="The columns whose values make the groups, or the `year` or `month` of one.", deferred=True),
    ON,
    extra=replace(NEW_COLUMN, doc="A figure and its expression, as `name=mean(column)`."),
    verify=_check_summarize,
    gives=Kind.RESULT_TABLE,
    by_row=True,
    example="summarize average=mean(AAPL) weeks=count() by=year(date)",
)
def summarize(call: Invocation, by: Deferred | None, on: Table, extras: dict[str, Deferred]) -> Any:
    from vinelang.data.grouping import Groups

    keys: dict[str, Any] = {}
    for part, run in groupby(_group_keys(by) if by else (), key=itemgetter(0)):
        values = [value for _, value in run]
        if part is None:
            keys |= {name: on.column(name) for name in _picked([each for each in values if each], on.names())}
        elif part in keys or len(values) > 1:
            raise InputError(f"two keys would be named `{part}`", "`derive` one of them under another name first")
        else:
            keys[part] = as_column(values[0], on)
    groups = Groups(keys, len(on.frame))
    table = replace(on, groups=groups)
    for position, (name, expression) in enumerate(extras.items(), 1):
        column = as_column(expression.evaluate(expression.node, NEW_COLUMN, table), table)
        groups.add(name, column)
        # Later figures may use this one; but after `x=mean(x)`, `sd(x)` must still mean the column.
        if name not in on.names() and position < len(extras):
            frame = table.frame.copy(deep=False)
            frame[name] = column
            table = table.changed(frame)
    return groups.figures()


def _picked(picks: Any, names: Sequence[str]) -> list[str]:
    """The names that picks keep. If the first one drops, they start from all names."""
    from vinelang.data.columns import column_range

    picks = flattened([picks])
    kept = dict.fromkeys(names if picks and picks[0].drop else ())
    for pick in picks:
        for name in column_range(pick.first, pick.last, names):
            if pick.drop:
                kept.pop(name, None)
            else:
                kept[name] = None
    return list(kept)


def columns_read(expression: nodes.Node, table: Table, value: Any = None) -> set[str]:
    """The columns that an expression names, also as `table.column`, and the one that its `value` is named after."""
    below = list(expression.walk())
    callees = {each.callee for each in below if isinstance(each, nodes.Call)}
    words = {each.text for each in below if isinstance(each, nodes.Name) and each not in callees}
    parts = {word.partition(".")[2] for word in words.difference(table.names())}
    return {*words, *parts, getattr(value, "name", "")}.intersection(table.names())


def as_column(value: Any, table: Table) -> Any:
    """A single value on every row of the table, or a column matched to them."""
    import pandas as pd

    if isinstance(value, pd.Series):
        return in_order_of(table.frame.index, value)
    return pd.Series(value, table.frame.index)


VERBS = (select, filter_, derive, transform, join, summarize)
