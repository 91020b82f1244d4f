"""The rows that a model learns from, and the classes of their response."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError, listing, suggestion
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.encoder import holds_numbers, level_name

MAX_CLASSES = 100

_YES = frozenset({"true", "t", "yes", "y", "lapse", "lapsed", "surrender", "surrendered"})
_NO = frozenset({"false", "f", "no", "n", "0", "inforce", "in force", "in-force", "in_force", "active"})


@dataclass(frozen=True, eq=False)
class Cases:
    """`inputs` has a column for each source of the formula. `response` holds numbers, or classes from 0.

    `weights` average 1 before they are multiplied by the `exposure`, if any. Rows with the same number in `groups`
    never fall on both sides of a split. `rows` are positions in the user's table.
    """

    inputs: pd.DataFrame
    response: Any
    weights: Floats
    groups: Integers | None
    rows: Integers
    exposure: Floats | None = None

    def only(self, marked: Flags) -> Cases:
        if marked.all():
            return self
        weights, groups = self.weights[marked], None if self.groups is None else self.groups[marked]
        exposure = None if self.exposure is None else self.exposure[marked]
        weights = weights / (weights if exposure is None else weights / exposure).mean()
        return Cases(self.inputs[marked], self.response[marked], weights, groups, self.rows[marked], exposure)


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


def classes_of(name: str, column: pd.Series, event: Any = None) -> tuple[Target, Integers]:
    """The target, and each row's class. Among more than two values, naming an `event` sets it against the rest."""
    codes, found = pd.factorize(column)
    values = [_plain(each) for each in found]
    if len(values) > MAX_CLASSES or (len(values) > 2 and any(isinstance(each, float) for each in values)):
        hint = "use `regress`, or a condition such as `(x > 0) ~ .`" if holds_numbers(column) else "group them first"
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
        chosen = _likely_event(names, np.bincount(codes))
    else:
        _refuse_spellings(name, names)
        order = sorted(range(len(values)), key=lambda each: values[each] if holds_numbers(column) else names[each])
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
