"""Choosing columns by name and by range."""

from collections.abc import Sequence

from vinelang.errors import InputError, suggestion


def require_column(name: str, names: Sequence[str], *hints: str) -> None:
    if name not in names:
        raise InputError(f"there is no column `{name}`", suggestion(name, names, "columns"), *hints, about=name)


def column_range(first: str, last: str, names: Sequence[str]) -> list[str]:
    """From `first` to `last`, backwards if that is how they stand."""
    require_column(first, names)
    require_column(last, names)
    start, end = names.index(first), names.index(last)
    return list(names[start : end + 1]) if start <= end else list(reversed(names[end : start + 1]))
