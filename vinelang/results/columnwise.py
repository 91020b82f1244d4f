"""The functions of expressions, each written once, for columns. Lists and single values go through that."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vinelang.data.tidy import plainly_typed
from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.operators import element_kind, in_order_of
from vinelang.runtime.table import Summarised, Table
from vinelang.runtime.values import SCALARS, Kind, kind_of, plain

ELEMENTWISE = ("abs", "log", "exp", "sqrt", "floor", "round")
STATISTICS = {"sum": "sum", "mean": "mean", "median": "median", "sd": "std"}


def _column(value: Any, *kinds: Kind) -> pd.Series:
    """Any value as a column, of one of `kinds` if they are given."""
    if not isinstance(value, pd.Series):
        items = value if isinstance(value, list | dict) else [value]
        found = {kind_of(item) for item in (items.values() if isinstance(items, dict) else items)}
        if len(found - {Kind.NONE}) > 1 or not found <= {*SCALARS, Kind.NONE}:
            raise InputError("this list mixes kinds of value", "list only numbers, only dates or only text")
        value = pd.Series(items, dtype=None if found - {Kind.NONE} else float)
    kind = element_kind(value)
    if kind is Kind.TRUTH and Kind.NUMBER in kinds:
        return value.astype(float)
    if kinds and kind not in kinds:
        raise InputError(f"this takes {kinds[0].value}, not {kind.value}", "`show` the table to see what it holds")
    return value


def _like(original: Any, column: pd.Series) -> Any:
    if isinstance(original, pd.Series | dict):
        return column
    return [plain(item) for item in column] if isinstance(original, list) else plain(column.iloc[0])


def _numeric(apply: Callable[..., Any], call: Invocation, x: Any, **settings: Any) -> Any:
    column = _column(x, Kind.NUMBER)
    with np.errstate(all="ignore"):
        values = apply(column.to_numpy(float), *settings.values())
    return _like(x, pd.Series(values, column.index, name=column.name, copy=False))


def _reduce(statistic: str, call: Invocation, x: Any, kinds: tuple[Kind, ...] = (Kind.NUMBER,)) -> Any:
    """One value; or inside `summarize`, its group's value on each row."""
    column, table = plainly_typed(_column(x, *kinds)), call.current.get(Kind.TABLE)
    if statistic == "sum" and column.dtype.kind in "iu" and column.astype(float).abs().sum() > 2.0**62:
        column = column.astype(float)  # whole numbers would wrap round
    with np.errstate(all="ignore"):
        if isinstance(table, Table) and table.groups is not None and column.index.equals(table.frame.index):
            return table.groups.spread(statistic, column)
        if isinstance(table, Table) and table.holds and isinstance(x, pd.Series) and x.dtype.kind == "f":
            call.fits_read.add(Summarised(table, x.index[x.notna()]))  # so that a backtest can refuse it
        return plain(column.agg(statistic))


def _extreme(statistic: str, call: Invocation, values: list[Any]) -> Any:
    if len(values) == 1:
        return _reduce(statistic, call, values[0], (Kind.NUMBER, Kind.DATE, Kind.TEXT))
    columns = _side_by_side(*values)
    _require_one_kind(statistic, columns)
    both = pd.concat(columns, axis="columns", ignore_index=True, sort=False)
    result = both.agg(statistic, axis="columns").mask(both.isna().any(axis="columns"))
    return _like(_widest(values), result)


def _count(call: Invocation, x: Any) -> Any:
    x = call.current[Kind.TABLE] if x is None else x
    if isinstance(x, Table):
        return _reduce("size", call, pd.Series(False, x.frame.index), ())
    if isinstance(x, list | dict):
        return len(x)
    return _reduce("sum", call, x if element_kind(x) is Kind.TRUTH else x.notna())


def _widest(values: list[Any] | tuple[Any, ...]) -> Any:
    return max(values, key=lambda value: (isinstance(value, pd.Series | dict), isinstance(value, list)))


def _side_by_side(*values: Any) -> list[pd.Series]:
    """Columns with the same rows; a single value is repeated on each."""
    index = _column(_widest(values)).index
    columns = [
        _column(value)
        if isinstance(value, pd.Series | list | dict)
        else _column(value).repeat(len(index)).set_axis(index)
        for value in values
    ]
    return [in_order_of(index, column) for column in columns]


def _require_one_kind(function: str, columns: list[pd.Series]) -> None:
    kinds = sorted({element_kind(column).value for column in columns if column.notna().any()})
    if len(kinds) > 1:
        raise InputError(f"`{function}` cannot mix {' with '.join(kinds)}", "give values of one kind")


def choose(condition: pd.Series, then: Any, otherwise: Any) -> pd.Series:
    test, *branches = _side_by_side(condition, then, otherwise)
    _require_one_kind("if", branches)
    model = next((branch for branch in branches if branch.notna().any()), branches[0])
    model = model.astype({Kind.TRUTH: "boolean", Kind.TEXT: "str"}.get(element_kind(model), model.dtype))
    first, second = (
        branch.astype("str" if element_kind(model) is Kind.TEXT else branch.dtype)
        if branch.notna().any()
        else model.mask(model.notna())
        for branch in branches
    )
    if element_kind(model) is not Kind.DATE and element_kind(model) is not Kind.TEXT:
        first, second = (
            each.astype("boolean" if element_kind(model) is Kind.TRUTH else float) for each in (first, second)
        )
    return first.where(test.fillna(False).astype(bool), second).mask(test.isna())


def _date_part(name: str, call: Invocation, date: Any) -> Any:
    return _like(date, getattr(_column(date, Kind.DATE).dt, name))


def _add_months(call: Invocation, date: Any, months: Any) -> Any:
    dates, steps = _side_by_side(date, months)
    dates, steps = _column(dates, Kind.DATE), _column(steps, Kind.NUMBER).astype(float)
    if ((steps % 1 > 0) | (steps.abs() > 12_000)).any():
        raise InputError("`add_months` takes whole months, up to a thousand years", "use `floor` or `round` first")
    start = dates.to_numpy().astype("datetime64[M]")
    month = start + steps.fillna(0).to_numpy().astype("timedelta64[M]")
    moved = month + (dates.to_numpy() - start)
    last_day = (month + np.timedelta64(1, "M")) - np.timedelta64(1, "D")
    result = pd.Series(np.minimum(moved, last_day + (dates - dates.dt.normalize()).to_numpy()), dates.index)
    return _like(_widest([date, months]), result.mask(steps.isna()))


def _row_number(call: Invocation) -> pd.Series:
    index = call.current[Kind.TABLE].frame.index
    return pd.Series(np.arange(1, len(index) + 1), index)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_numeric, getattr(np, name)) for name in ELEMENTWISE},
    **{name: partial(_extreme, name) for name in ("min", "max")},
    **{name: partial(_reduce, statistic) for name, statistic in STATISTICS.items()},
    **{name: partial(_date_part, name) for name in ("year", "month")},
    "count": _count,
    "is_missing": lambda call, x: _like(x, _column(x).isna()),
    "row_number": _row_number,
    "add_months": _add_months,
}
