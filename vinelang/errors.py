"""The error that backends raise for bad input, and the pieces of a good message."""

import difflib
import re
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(ValueError):
    """The user's data or settings are at fault. `message` names the cause, `hints` the fix.

    `about` is the option, column or file at fault; in a script the caret goes under it.
    """

    def __init__(self, message: str, *hints: str, about: str | None = None) -> None:
        super().__init__(message, *hints)
        self.message = message
        self.hints = hints
        self.about = about

    def __str__(self) -> str:
        return "; ".join((self.message, *self.hints))


def listing(names: Sequence[object], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    shown = ", ".join(str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def nearest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known name that `name` is most likely a misspelling of, if any."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=5, cutoff=likeness)
    matches.sort(key=lambda match: sorted(match) != sorted(name.lower()))  # swapped letters are the likeliest slip
    return by_lower_case[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """A hint for an unknown name: the nearest known one, or else what there is."""
    names = list(known)
    if match := nearest(name, names):
        return f"did you mean `{match}`?"
    return f"the {plural} are: {listing(names, 16)}" if names else f"there are no {plural}"


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a name in a file cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found.group())[1:-1], text)


def spell_name(name: str) -> str:
    """A column's name as a script must write it."""
    return name if re.fullmatch(r"[^\W\d]\w*(\.\w+)*", name) else f"`{name}`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dropping(names: Sequence[str]) -> str:
    """The hint that leaves columns out."""
    statement = "select -" + ", -".join(map(spell_name, names))
    quoted = statement if "`" in statement else f"`{statement}`"
    return f"leave {'it' if len(names) == 1 else 'them'} out with {quoted}"


def day(label: object) -> str:
    """A label as text; a date at midnight without its time."""
    return str(label).removesuffix(" 00:00:00")
