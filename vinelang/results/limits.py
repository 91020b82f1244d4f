"""Limits by name, as rows of coefficients over a table's assets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from vinelang.allocation.constraints import Linear
from vinelang.allocation.terms import Each, Limit, Term
from vinelang.data.attributes import Attributes
from vinelang.errors import InputError, listing, nearest
from vinelang.estimation.arrays import Floats
from vinelang.runtime.values import CURRENT_KINDS, Kind


@dataclass(frozen=True)
class Universe:
    """A row has a coefficient for each of `columns`. Only the assets that may be `used` need attributes."""

    columns: Sequence[str]
    used: Sequence[str]
    attributes: Attributes | None

    def linear(self, limit: Limit, allows_shorts: bool) -> Linear:
        blocks = [self._each(term) if isinstance(term, Each) else self._term(term)[None] for term in limit.terms]
        rows = sum((term.factor * block for term, block in zip(limit.terms, blocks, strict=True)), np.zeros((1, 1)))
        is_share = all(np.isin(block, (0, 1)).all() for block in blocks)
        if is_share and not allows_shorts and limit.value > max(1, rows.max(initial=0)):
            message = f"in `{limit.text}`, {limit.value:g} is {100 * limit.value:g}% of the portfolio"
            raise InputError(message, f"for a percentage, write `{limit.value:g}%`", about="limits")
        return Linear(
            name=limit.text,
            option="limits",
            rows=np.broadcast_to(rows, (len(rows), len(self.columns))).copy(),
            sense=limit.sense,
            value=limit.value,
            is_share=is_share,
            per_group=any(isinstance(term, Each) for term in limit.terms),
        )

    def _each(self, term: Each) -> Floats:
        if not isinstance(term.over, str):
            return np.array([self._term(Term(name)) for name in term.over]).reshape(-1, len(self.columns))
        values = self._values(term.over)
        groups = sorted(set(values.values()), key=str)
        return np.array([[values.get(asset) == group for asset in self.columns] for group in groups], dtype=float)

    def _term(self, term: Term) -> Floats:
        name = term.name
        if term.attribute is not None:
            known = self._groups(self._column(term.attribute))
            if name not in known:
                raise _unknown(name, f"`{term.attribute}` has no group `{name}`", known, [])
            return self._members(term.attribute, name)
        meanings = {}
        if name in self.columns:
            meanings["an asset"] = np.array([asset == name for asset in self.columns], dtype=float)
        homes = [column for column in self._categories() if name in self._groups(column)]
        if meanings and term.prefers == "asset":
            homes = []
        elif homes and term.prefers == "group":
            meanings = {}
        # A company's name that equals its ticker is no second meaning.
        homes = [column for column in homes if not (meanings and self._stands_alone(column, name))]
        meanings |= {f"a group of `{column}`": self._members(column, name) for column in homes}
        if len({row.tobytes() for row in meanings.values()}) > 1:
            hint = f'write `({homes[0]} == "{name}")` for the group, and an asset in backticks'
            raise InputError(f"`{name}` is both {' and '.join(meanings)}", hint, about=name)
        return next(iter(meanings.values())) if meanings else self._numeric(name)

    def _numeric(self, name: str) -> Floats:
        if self.attributes is None or self.attributes.find(name) is None:
            groups = [group for column in self._categories() for group in self._groups(column)]
            known = [*self.columns, *groups, *([] if self.attributes is None else self.attributes.frame.columns)]
            hints = [f"for groups and attributes, {CURRENT_KINDS[Kind.ASSETS]}"] * (self.attributes is None)
            raise _unknown(name, f"there is no asset, group, attribute or variable `{name}`", known, hints)
        if self._column(name) in self._categories():
            message = f"`{name}` holds groups, not numbers"
            raise InputError(message, f"limit them all with `each({name})`, or name one group", about=name)
        values = self._values(name)
        if lacking := [asset for asset, value in values.items() if isinstance(value, str) or not np.isfinite(value)]:
            raise InputError(f"the asset attributes give no {name} for {listing(lacking, 30)}", "add it", about=name)
        return np.array([values.get(asset, 0.0) for asset in self.columns], dtype=float)

    def _known(self) -> Attributes:
        if self.attributes is None:
            raise InputError("this limit needs asset attributes", CURRENT_KINDS[Kind.ASSETS], about="limits")
        return self.attributes

    def _column(self, attribute: str) -> str:
        return self._known().attribute(attribute).name

    def _values(self, attribute: str) -> dict[str, str | float]:
        return dict(zip(self.used, self._known().attribute(attribute).values(self.used), strict=True))

    def _members(self, attribute: str, group: str) -> Floats:
        values = self._values(attribute)
        return np.array([asset in values and str(values[asset]) == group for asset in self.columns], dtype=float)

    def _categories(self) -> list[str]:
        types = {} if self.attributes is None else self.attributes.frame.dtypes
        return [name for name, kind in types.items() if is_bool_dtype(kind) or not is_numeric_dtype(kind)]

    def _groups(self, column: str) -> list[str]:
        known = self._known()
        return [*map(str, known.frame[column].dropna().unique()), *([known.missing] if known.missing else [])]

    def _stands_alone(self, column: str, name: str) -> bool:
        values = self._known().frame[column]
        return list(values.index[values.isin([name])]) == [name]


def _unknown(name: str, message: str, known: Sequence[str], hints: Sequence[str]) -> InputError:
    if match := nearest(name, known):
        quoted = "" if match.isidentifier() else "; write it in backticks"
        return InputError(message, f"did you mean `{match}`{quoted}?", *hints, about=name)
    return InputError(message, f"the names are: {listing(list(known), 12)}", *hints, about=name)
