"""The state of a running script.

One interpreter goes over a script three times, so that the checker cannot disagree with the run:
`CHECK` reads no data and has `Unknown` for each verb's result, `REHEARSE` runs the data statements but
fits and writes nothing, and `PERFORM` does it all, taking over what the rehearsal computed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from vinelang.parallel import Cluster
from vinelang.runtime.files import Files
from vinelang.runtime.output import Output
from vinelang.runtime.signatures import Library, Signature
from vinelang.runtime.values import Kind, TableValue, Unknown
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, Span, VineError
from vinelang.syntax.parser import MAX_ERRORS


class Stage(Enum):
    CHECK = auto()
    REHEARSE = auto()
    PERFORM = auto()


class TooManyErrors(Exception):
    pass


@dataclass(frozen=True)
class Context:
    """What a session gives to all its runs."""

    library: Library
    files: Files
    output: Output
    seed: int
    jobs: int
    cluster: Cluster | None = None
    warnings: list[Diagnostic] = field(default_factory=list)


class Binding(NamedTuple):
    """A variable's value, and the tables whose fits it was computed from."""

    value: Any
    fits_read: frozenset[TableValue] = frozenset()


@dataclass(frozen=True, eq=False)
class Definition:
    """A verb from `def`. Its `home` is the scope of its file, or None for the session's own scope."""

    node: nodes.Def
    signature: Signature
    home: Scope | None


@dataclass
class Scope:
    variables: dict[str, Binding] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    current: dict[Kind, Any] = field(default_factory=dict)
    incomplete: bool = False  # a `use` or `def` failed, so an unknown verb may be no fault of its own

    def copy(self) -> Scope:
        return Scope(dict(self.variables), dict(self.definitions), dict(self.current), self.incomplete)


Place = tuple[object, ...]  # the calls and loop rounds that led to a statement


@dataclass
class Run:
    """One stage of one script."""

    context: Context
    stage: Stage
    main: Scope
    overrides: Mapping[str, Any]
    call_definition: Callable[[Definition, dict[str, Any], nodes.Call, Frame], Any]
    rehearsed: dict[Place, Any]
    errors: dict[tuple[str, str], Diagnostic] = field(default_factory=dict)
    modules: dict[str, Scope | None] = field(default_factory=dict)  # None while one is being read
    has_study: bool = False  # the script calls a verb that supplies its models with a table
    steps: int = 0


@dataclass
class Frame:
    """Where a statement or expression is evaluated."""

    run: Run
    scope: Scope
    top: Scope
    current: dict[Kind, Any]
    place: Place = ()
    callers: tuple[tuple[Definition, Span | None], ...] = ()
    rounds: int = 1  # the lengths of the loops around it, multiplied
    prints: bool = False
    by_row: bool = False
    fits_read: set[TableValue] = field(default_factory=set)  # by the statement so far
    captured: Scope | None = None  # the session's scope, as it was when a formula that calls a `def` was written

    @property
    def main(self) -> Scope:
        """What the script's own definitions see."""
        return self.captured or self.run.main

    def but(self, **changes: Any) -> Frame:
        """As `dataclasses.replace`, at a tenth of its cost, which every statement pays many times."""
        twin = object.__new__(Frame)
        twin.__dict__ = self.__dict__ | changes
        return twin

    def variable(self, name: str) -> Binding | None:
        return self.scope.variables.get(name) or self.top.variables.get(name)

    def variable_names(self) -> list[str]:
        return list(self.top.variables | self.scope.variables)

    def attempt(self, work: Callable[[], Any], otherwise: Unknown = Unknown()) -> Any:  # noqa: B008
        """`work()`. In the early stages a fault is noted, and the search for more goes on."""
        try:
            return work()
        except VineError as error:
            if self.run.stage is Stage.PERFORM:
                raise
            for diagnostic in error.diagnostics:
                self.run.errors.setdefault((str(diagnostic.span), diagnostic.message), self.traced(diagnostic))
            if len(self.run.errors) >= MAX_ERRORS:
                raise TooManyErrors from None
            return otherwise

    def traced(self, diagnostic: Diagnostic) -> Diagnostic:
        """A fault inside a `def`, with the call that led there."""
        definition, span = self.callers[0] if self.callers else (None, None)
        if definition is None or span is None:
            return diagnostic
        hints = (*diagnostic.hints, f"this is in `{definition.node.name}`, called at {span}")
        return replace(diagnostic, hints=hints)
