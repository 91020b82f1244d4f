"""Verbs that make one table from another: `select`, `filter` and `derive`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.operators import aligned, element_kind
from vinelang.runtime.signatures import Slot, verb
from vinelang.runtime.values import SCALARS, Kind, Pick, Unknown
from vinelang.verbs.slots import ON

if TYPE_CHECKING:
    from vinelang.runtime.table import Table

NEW_COLUMN = Slot("name", "A new column and its expression, as `name=expression`.", (Kind.COLUMN, *SCALARS))


@verb(
    "Keep columns, or with `-` drop them. `a:c` is a range. A dated table always keeps its dates.",
    Slot("columns", "Columns and ranges.", (Kind.SELECTION,), positional=True, many=True),
    ON,
    gives=Kind.TABLE,
    by_row=True,
    example="select -AAPL, -MSFT",
)
def select(call: Invocation, columns: list[Pick], on: Table) -> Table:
    from vinelang.data.columns import column_range

    kept = dict.fromkeys(on.names() if columns and columns[0].drop else ())
    for pick in columns:
        for name in column_range(pick.first, pick.last, on.names()):
            if pick.drop:
                kept.pop(name, None)
            else:
                kept[name] = None
    names = [name for name in kept if name in on.frame.columns]
    if not names:
        raise InputError("this leaves no columns", "keep at least one")
    dropped = {pick.first for pick in columns if pick.drop}
    benchmark = None if on.benchmark is None or on.benchmark.name in dropped else on.benchmark
    return on.changed(on.frame[names], benchmark=benchmark)


@verb(
    "Keep the rows where a condition is true. A row where it is missing goes.",
    Slot("condition", "A comparison of columns.", (Kind.COLUMN, Kind.TRUTH), positional=True),
    ON,
    gives=Kind.TABLE,
    by_row=True,
    example="filter date >= 2005-01-01 and AAPL > 0",
)
def filter_(call: Invocation, condition: Any, on: Table) -> Table:
    if element_kind(condition) is not Kind.TRUTH:
        raise InputError("the condition is not true or false", "write a comparison, such as `age > 40`")
    keep = as_column(condition, on).fillna(False).to_numpy(bool)
    if not keep.any():
        raise InputError("no row meets the condition", "`show` the table to see what its columns hold")
    benchmark = None if on.benchmark is None else on.benchmark[keep]
    return on.changed(on.frame[keep], f"Kept {keep.sum():,} of {len(keep):,} rows", benchmark=benchmark)


@verb(
    "Add or replace columns. Each expression may use the ones before it.",
    ON,
    extra=NEW_COLUMN,
    gives=Kind.TABLE,
    by_row=True,
    example="derive spread=AAPL - MSFT wide=abs(spread) > 1",
)
def derive(call: Invocation, on: Table, extras: list[tuple[str, Any]]) -> Table | Unknown:
    from vinelang.data.tidy import tidy

    table = on
    for name, expression in extras:
        if name in table.names() and name not in table.frame.columns:
            role = "dates" if name == "date" else "benchmark"
            raise InputError(f"`{name}` holds the table's {role}", "choose another name", about=name)
        value = expression(table)
        if isinstance(value, Unknown):
            return Unknown(Kind.TABLE)
        frame = table.frame.copy(deep=False)
        frame[name] = as_column(value, table)
        table = table.changed(tidy(frame) if name == "date" else frame)
    return table


def as_column(value: Any, table: Table) -> Any:
    """A single value on every row of the table, or a column matched to them."""
    import pandas as pd

    if isinstance(value, pd.Series):
        return aligned(table.frame.index.to_series(), value)[1]
    return pd.Series(value, table.frame.index)


VERBS = (select, filter_, derive)
