"""The error that backends raise for bad input. The interpreter adds the place in the script."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The user's data or settings are at fault. `message` names the cause, `hints` the fix."""

    def __init__(self, message: str, *hints: str) -> None:
        super().__init__(message, *hints)
        self.message = message
        self.hints = hints

    def __str__(self) -> str:
        return "; ".join((self.message, *self.hints))


def listing(names: Sequence[object], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    shown = ", ".join(str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a misspelling of, if any."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """A hint for an unknown name: the nearest known one, or else what there is."""
    names = list(known)
    if match := nearest(name, names):
        return f"did you mean `{match}`?"
    return f"the {plural} are: {listing(names, 16)}" if names else f"there are no {plural}"
