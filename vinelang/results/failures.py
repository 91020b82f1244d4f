"""What `assert` says of a condition that does not hold."""

from collections.abc import Mapping
from typing import Any

from vinelang.errors import listing
from vinelang.runtime.values import Kind, kind_of, plain, spell


def failed_rows(condition: Any) -> list[int]:
    """The positions at which the condition is false or missing."""
    if kind_of(condition) is Kind.COLUMN:
        return (~condition.fillna(False).to_numpy(bool)).nonzero()[0].tolist()
    items = condition if isinstance(condition, list) else [condition]
    return [position for position, item in enumerate(items) if item is not True]


def values_at(condition: Any, rows: list[int], values: Mapping[str, Any]) -> list[str]:
    """A line for each of the first failures, with the values of the sides that were compared."""
    if kind_of(condition) is not Kind.COLUMN:
        return [f"{text} is {spell(value)}" for text, value in values.items()] or ["correct the data or the condition"]
    lines = [f"it fails on {len(rows):,} of {len(condition):,} rows"]
    for row in rows[:3]:
        label = condition.index[row]
        sides = [
            f"{text} is {spell(plain(value.get(label, value)) if kind_of(value) is Kind.COLUMN else value)}"
            for text, value in values.items()
        ]
        where = f"row {row + 1}" if condition.index.dtype.kind == "i" else spell(label)
        lines.append(f"at {where}: {listing(sides) or 'false'}")
    return lines
