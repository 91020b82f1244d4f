"""Why there is no portfolio: which constraints clash, and the nearest values that would work."""

import math
from collections.abc import Sequence

import numpy as np

from vinelang.allocation import active_set
from vinelang.allocation.constraints import Bound, Constraint, percent
from vinelang.errors import InputError, counted, listing

_DIGITS = 4


def refuse_clashes(count: int, constraints: Sequence[Constraint]) -> None:
    """Raise unless some fully invested portfolio of `count` assets meets all the constraints."""
    if all(each.holds(np.full(count, 1 / count)) for each in constraints):
        return
    if active_set.least_variance(np.eye(count), constraints) is not None or _can_hold(count, constraints):
        return
    # Dropping each constraint that the clash can do without leaves a set in which every member matters.
    clashing = list(constraints)
    for candidate in constraints:
        if not _can_hold(count, others := [each for each in clashing if each is not candidate]):
            clashing = others
    no_shorts = [each for each in clashing if isinstance(each, Bound) and each.sense == ">=" and each.value == 0]
    clashing = [each for each in clashing if each not in no_shorts]
    names = [f"`{each.name}`" for each in clashing]
    message = f"{names[0]} cannot hold" if len(names) == 1 else f"{listing(names[:-1])} and {names[-1]} clash"
    message += f" in a fully invested portfolio of {counted(count, 'asset')}{' without short sales' * bool(no_shorts)}"
    hints = [hint for each in clashing[-8:] if (hint := _nearest(count, constraints, each))]
    if not hints:
        hints = [hint for each in clashing[-8:] if (hint := _nearest(count, [*no_shorts, *clashing], each))]
        hints.append("other limits clash as well")
    raise InputError(message, *hints, about=clashing[-1].option)


def _can_hold(count: int, constraints: Sequence[Constraint]) -> bool:
    from vinelang.allocation.conic import Program

    return Program(count, constraints).minimise({}) is not None


def _nearest(count: int, constraints: Sequence[Constraint], loosened: Constraint) -> str | None:
    from vinelang.allocation.conic import Program

    weights = Program(count, constraints, loosened=loosened).minimise({"slack": 1.0})
    if weights is None:
        return None
    if not loosened.is_adjustable:
        return f"without `{loosened.name}`, there is a solution"
    value = _rounded_away(round(loosened.worst(weights), 8), loosened.value)
    return f"for `{loosened.name}`, the nearest value that works is {percent(value) if loosened.is_share else value}"


def _rounded_away(value: float, origin: float) -> float:
    """To a few digits, but never back toward `origin`, where it would not work."""
    places = _DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
    outward = math.ceil if value > origin else math.floor
    return round(outward(round(value * 10**places, 3)) / 10**places, places)
