"""Names that are too long for a table or a legend."""

from __future__ import annotations

from collections.abc import Iterable

_LONGEST = 40


def shortened(names: Iterable[str]) -> list[str]:
    """The middle goes, since the end of a term names its level, and the end of a recipe its method."""
    half = _LONGEST // 2
    return [name if len(name) <= _LONGEST else f"{name[: half - 3]}...{name[-half:]}" for name in names]
