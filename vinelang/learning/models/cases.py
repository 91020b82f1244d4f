"""The rows that a model learns from, and the classes of their response."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError, listing, suggestion
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.inputs import Column, Inputs, level_name

MAX_CLASSES = 100

_YES = frozenset({"true", "t", "yes", "y", "lapse", "lapsed", "surrender", "surrendered"})
_NO = frozenset({"false", "f", "no", "n", "0", "inforce", "in force", "in-force", "in_force", "active"})


@dataclass(frozen=True, eq=False)
class Cases:
    """`inputs` has a column for each source of the formula. `response` holds numbers, or classes from 0.

    `weights` average 1 before they are multiplied by the `exposure`, if any. Rows with the same number in `groups`
    never fall on both sides of a split. `rows` are positions in the user's table.
    """

    inputs: Inputs
    response: Any
    weights: Floats
    groups: Integers | None
    rows: Integers
    exposure: Floats | None = None

    def only(self, marked: Flags) -> Cases:
        if marked.all():
            return self
        kept = np.flatnonzero(marked)
        weights, groups = self.weights[kept], None if self.groups is None else self.groups[kept]
        exposure = None if self.exposure is None else self.exposure[kept]
        weights = weights / (weights if exposure is None else weights / exposure).mean()
        return Cases(self.inputs.rows(kept), self.response[kept], weights, groups, self.rows[kept], exposure)


@dataclass(frozen=True)
class Target:
    """`classes` are as the user wrote them. Of two, the second is the event, however they are spelt."""

    name: str
    classes: tuple[Any, ...]

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(level_name, self.classes))

    def spelt(self, labels: Integers) -> Any:
        return pd.Series(self.classes).array.take(labels)


def classes_of(name: str, column: Column, event: Any = None) -> tuple[Target, Integers]:
    """The target, and each row's class. Among more than two values, naming an `event` sets it against the rest."""
    codes, occurs = column.coded[0], column.counts > 0
    codes, values = codes if occurs.all() else np.cumsum(occurs)[codes] - 1, [*map(_plain, column.distinct())]
    if len(values) > MAX_CLASSES or (len(values) > 2 and any(isinstance(each, float) for each in values)):
        hint = "use `regress`, or a condition such as `(x > 0) ~ .`" if column.holds_numbers else "group them first"
        raise InputError(f"`{name}` has {len(values):,} different values, which are no classes", hint, about=name)
    if len(values) < 2:
        held = f"only {level_name(values[0])}" if values else "no value"
        raise InputError(f"`{name}` holds {held}", "a classifier needs rows of at least two classes", about=name)
    names = [level_name(each) for each in values]
    if event is not None:
        if level_name(event) not in names:
            hint = suggestion(level_name(event), sorted(names), "classes")
            raise InputError(f"`{name}` is never {level_name(event)}", hint, about="event")
        chosen = names.index(level_name(event))
    elif len(values) == 2:
        chosen = _likely_event(names, column.counts[occurs])
    else:
        _refuse_spellings(name, names)
        order = sorted(range(len(values)), key=lambda each: values[each] if column.holds_numbers else names[each])
        return Target(name, tuple(values[each] for each in order)), np.argsort(order)[codes]
    classes = (values[1 - chosen], values[chosen]) if len(values) == 2 else (f"not {names[chosen]}", names[chosen])
    return Target(name, classes), (codes == chosen).astype(np.int64)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | str) else level_name(value)


def _likely_event(names: list[str], counts: Integers) -> int:
    """The yes-like class, else the rarer one."""
    words = [name.strip().lower() for name in names]
    if set(words) in ({"0", "1"}, {"-1", "1"}):
        return words.index("1")
    # F and N are also a sex and a region, so one letter counts only beside its opposite.
    telling = [len(word) > 1 or set(words) in ({"y", "n"}, {"t", "f"}) for word in words]
    leanings = [((word in _YES) - (word in _NO)) * tells for word, tells in zip(words, telling, strict=True)]
    return max(range(2), key=lambda each: (leanings[each], -counts[each], names[each]))


def _refuse_spellings(name: str, names: list[str]) -> None:
    words = [each.strip().lower() for each in names]
    if len(set(words)) == 2:
        message = f"`{name}` spells its two classes in several ways: {listing([f'{each!r}' for each in sorted(names)])}"
        raise InputError(message, f'write a condition, such as `({name} in ["Yes", "yes"]) ~ .`', about=name)
