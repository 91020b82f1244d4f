"""What variables hold, as far as that is known without a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

from vinelang.errors import counted, listing
from vinelang.runtime.frames import Scope
from vinelang.runtime.values import Kind, Part, TableValue, Unknown, Value, kind_of, spell


def axes_of(value: Any) -> Sequence[Sequence[object] | None]:
    """The labels along each axis of a table, column or named list."""
    if isinstance(value, Unknown):
        return value.axes or ()
    if isinstance(value, TableValue):
        return None, value.names()
    if isinstance(value, Value):
        return axes_of(_outline(value, "")) if value.kind is Kind.RESULT_TABLE else ()
    if isinstance(value, dict):
        return (list(value),)
    return value.axes if kind_of(value) in (Kind.COLUMN, Kind.RESULT_TABLE) else ()


def labels_of(axis: Sequence[object] | None) -> list[str]:
    return [] if axis is None else [label for label in axis if isinstance(label, str)]


def parts_of(value: Any) -> dict[str, str]:
    """What may follow a dot, each with its description."""
    axes = axes_of(value)
    parts = value.parts or () if isinstance(value, Value | Unknown) else ()
    return dict.fromkeys(labels_of(axes[-1]) if len(axes) else (), "") | {part.name: part.doc for part in parts}


def _outline(value: Any, name: str) -> Any:
    if not isinstance(value, Value):
        return None
    if not name:
        return value.outline(Part("", value.kind, ""))
    return next((value.outline(part) for part in value.parts if part.name == name), None)


def value_at(path: str, scope: Scope) -> Any:
    """A variable, or the outline of a part of one; None if there is no such thing."""
    if path in scope.variables:
        return scope.variables[path].value
    owner, dot, name = path.rpartition(".")
    return _outline(value_at(owner, scope), name) if dot and name else None


def _description(value: Any, sources: Mapping[str, str], name: str) -> str:
    kind = kind_of(value)
    if isinstance(value, TableValue) and hasattr(value, "describe"):
        return value.describe()
    if isinstance(value, Value):
        return sources.get(name) or getattr(value, "origin", None) or getattr(value, "label", "")
    if kind is Kind.RESULT_TABLE:
        return f"{counted(len(value), 'row')} of {listing(list(value.columns))}"
    return counted(len(value), "value") if kind is Kind.COLUMN else spell(value)


def variable_rows(scope: Scope, sources: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """The name, kind and gist of each variable and current value. `sources` has the statement behind a name."""
    values = {name: binding.value for name, binding in scope.variables.items()}
    rows = [(name, kind_of(value).noun, _description(value, sources, name)) for name, value in values.items()]
    return rows + [("(current)", kind.noun, _description(value, {}, "")) for kind, value in scope.current.items()]
