"""The expressions inside a formula, as JSON, so that a fitted model can replay them on any table."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from vinelang.errors import InputError, listing, nearest, spell_name
from vinelang.learning.inputs import Column, Inputs
from vinelang.results import columnwise
from vinelang.runtime import operators
from vinelang.runtime.table import Table

# ["column", name], ["value", v], ["date", text], ["list", *items], ["unary", sign, operand],
# ["chain", signs, *operands] or ["call", function, *arguments].
Expression = list[Any]

# The functions whose value on a row depends on that row alone.
ROW_FUNCTIONS = (
    "abs",
    "log",
    "exp",
    "sqrt",
    "floor",
    "round",
    "min",
    "max",
    "if",
    "is_missing",
    "year",
    "month",
    "add_months",
)


def constant(value: Any) -> Expression:
    if isinstance(value, list):
        return ["list", *map(constant, value)]
    return ["date", value.isoformat()] if isinstance(value, datetime) else ["value", value]


def _children(expression: Expression) -> list[Expression]:
    return expression[1:] if expression[0] == "list" else expression[2:]


def columns_in(expression: Expression) -> Iterator[str]:
    if expression[0] == "column":
        yield expression[1]
    for child in _children(expression):
        yield from columns_in(child)


def replay(expression: Expression, table: Table) -> Any:
    values = [replay(child, table) for child in _children(expression)]
    match expression[:2]:
        case ["column", name]:
            return table.column(name)
        case ["value", value]:
            return value
        case ["date", text]:
            return datetime.fromisoformat(text)
        case ["list", *_]:
            return values
        case ["unary", sign]:
            return operators.unary(sign, *values)
        case ["chain", signs]:
            for sign, operand in zip(signs, values[1:], strict=True):
                values[0] = operators.binary(sign, values[0], operand)
            return values[0]
        case ["call", "if"]:
            return columnwise.choose(*values)
        case ["call", "min" | "max" as name]:
            return columnwise.FUNCTIONS[name](None, values)
        case ["call", "round"]:
            return columnwise.FUNCTIONS["round"](None, values[0], digits=int([*values, 0][1]))
        case ["call", name] if name in ROW_FUNCTIONS:
            return columnwise.FUNCTIONS[name](None, *values)
    raise InputError("the model holds an expression that this vinelang does not know", "fit and save it again")


def inputs_from(sources: Mapping[str, Expression], table: Table, read: Mapping[str, Column] = {}) -> Inputs:
    """A column for each source, and a row for each of the table's. `read` are those of its columns that are at hand."""
    needed = dict.fromkeys(name for expression in sources.values() for name in columns_in(expression))
    if absent := [name for name in needed if name not in table.names()]:
        near = nearest(absent[0], [name for name in table.names() if name not in needed])
        message = f"{table.origin} lacks {listing([f'`{name}`' for name in absent], 30)}, which the model needs"
        if "policy_year" in absent and table.roles is None:
            raise InputError(message, "for the policies in force, first write `expose start=... at=DATE`")
        raise InputError(
            message,
            f"if `{near}` is the same thing, write `derive {spell_name(absent[0])}={spell_name(near)}`"
            if near
            else "add it to the table; its cells may be empty",
        )
    columns = {
        name: read[name] if name in read and expression == ["column", name] else Column.of(replay(expression, table))
        for name, expression in sources.items()
    }
    return Inputs(columns, len(table.frame))
