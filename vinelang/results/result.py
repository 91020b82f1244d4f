"""What all recipes share: a table, a place in a script, and work that is done once, when first read."""

import copy
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Self

from vinelang.display.html import diagnostics_html, standalone, summary_html
from vinelang.display.text import render
from vinelang.errors import InputError
from vinelang.results.pictures import unasked_picture
from vinelang.runtime.calls import Invocation, located
from vinelang.runtime.host import to_python
from vinelang.runtime.table import Table
from vinelang.runtime.values import Kind, Part, TableValue, Unknown, Value, plain
from vinelang.syntax.diagnostics import VineError


def once[Owner: Result, Outcome](compute: Callable[[Owner], Outcome]) -> Callable[[Owner], Outcome]:
    """Keep a method's outcome, and lay its faults at the statement that wrote the recipe."""

    @wraps(compute)
    def kept(self: Owner) -> Outcome:
        if compute.__name__ not in self._kept:
            with located(self._node):
                self._kept[compute.__name__] = compute(self)
        return self._kept[compute.__name__]

    return kept


def part(compute: Callable[[Any], Any]) -> Any:
    """A part of the language. Each reader gets a copy, so none can change the result."""
    kept = once(compute)
    return property(lambda self: to_python(plain(kept(self))), doc=compute.__doc__)


class Result(Value):
    def __init__(self, call: Invocation, table: Table, built_on: Sequence[Result] = ()) -> None:
        self.table = table
        self.label = " ".join(call.node.span.text.split())
        self._node = call.node
        self._parts = call.signature.parts
        self.pictures, self.exports = call.signature.pictures, call.signature.exports
        self._output = call.context.output
        self._jobs = call.context.jobs
        self._workers = call.context.cluster or self._jobs  # for refits, which are worth the journey
        self._fits_read = frozenset(call.fits_read).union(*(each.fits_read() for each in built_on))
        self._kept: dict[str, Any] = {}

    @property
    def parts(self) -> Sequence[Part]:
        return self._parts

    def named(self, label: str) -> Self:
        twin = copy.copy(self)  # shares what is kept, so the fit still happens once
        twin.label = label
        return twin

    def on(self, table: Table) -> Self:
        """The same recipe, rebuilt on another table."""
        if table is self.table:
            return self
        twin = copy.copy(self)
        twin.table, twin._kept = table, {}
        twin._rebuild()
        return twin

    def refuse_if_stale(self, current: Table | None, *hints: str) -> None:
        """For a verb that took this recipe without its being named."""
        if current is not None and current is not self.table:
            raise InputError(
                f"the table has changed since the current {self.kind.noun}, `{self.label}`, was written",
                "to keep it on its own table, name it and give that name here",
                *hints,
                "to use the new table, name that and write `on name`",
            )

    def _rebuild(self) -> None:
        """Check the recipe against its table, as far as that needs no fit."""

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        """The labels of a part, if they are known before the fit."""
        return None

    def outline(self, part: Part) -> Unknown:
        return Unknown(part.kind, axes=self.axes(part.name))

    def fits_read(self) -> frozenset[TableValue]:
        return self._fits_read | self.table.fits_read()

    def fitted_to(self) -> frozenset[TableValue]:
        return self.fits_read() | {self.table}

    def __repr__(self) -> str:
        return f"<{self.kind.noun}: {self.label}>"

    def __str__(self) -> str:
        return render(self.report())

    def _repr_html_(self) -> str:
        """What a notebook shows: the summary and the natural picture. Unlike `repr`, this fits the recipe."""
        try:
            summary, picture = summary_html(self.report()), unasked_picture(self, self.label)
            with located(self._node):
                return standalone(summary, picture.html() if picture else "")
        except VineError as error:
            return standalone(diagnostics_html(error.diagnostics, "error"))


class ResultTable(Result):
    """A table that waits for a fit. To scripts and hosts it is the frame that `build` gives."""

    kind = Kind.RESULT_TABLE

    def build(self) -> Any:
        raise NotImplementedError

    @once
    def as_frame(self) -> Any:
        return self.build()

    def compute(self) -> None:
        self.as_frame()

    def for_python(self) -> Any:
        return to_python(self.as_frame())


def by_label[Owner: Result](results: Sequence[Owner], *taken: object) -> dict[str, Owner]:
    """The results under their labels, numbered where one repeats or is `taken`."""
    labelled: dict[str, Owner] = {}
    for result in results:
        label, copies = result.label, 1
        while label in labelled or label in taken:
            copies += 1
            label = f"{result.label} ({copies})"
        labelled[label] = result
    return labelled
