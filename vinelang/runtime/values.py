"""The values of the language and their kinds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Self

from vinelang.errors import day
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Span

if TYPE_CHECKING:
    from vinelang.display.summary import Summary


class Kind(Enum):
    """Each value reads as a noun phrase in messages and help."""

    ANY = "any value"
    NUMBER = "a number"
    TEXT = "text"
    TRUTH = "true or false"
    DATE = "a date"
    NONE = "none"
    LIST = "a list"
    NAMED_LIST = "a named list"
    NAME = "a name"
    SELECTION = "a column or a range of columns"
    METHOD = "a method"
    FORMULA = "a formula"
    LIMITS = "a set of limits"
    COLUMN = "a column"
    RESULT_TABLE = "a result table"
    TABLE = "a table"
    ASSETS = "asset attributes"
    RISK_MODEL = "a risk model"
    PORTFOLIO = "a portfolio"
    NETWORK = "a network"
    STUDY = "a study"
    FRONTIER = "a frontier"
    BACKTEST = "a backtest"
    MODEL = "a classifier or regression"
    VALIDATION = "a validation"
    HOST_CLASSIFIER = "a host's classifier"
    HOST_COVARIANCE = "a host's covariance estimator"

    @property
    def noun(self) -> str:
        return self.value.removeprefix("a ")


SCALARS = (Kind.NUMBER, Kind.TEXT, Kind.TRUTH, Kind.DATE)
OPERANDS = (*SCALARS, Kind.NONE, Kind.COLUMN, Kind.LIST, Kind.NAMED_LIST)

# The kinds that have a current value, and how a script gets one.
CURRENT_KINDS = {
    Kind.TABLE: 'start with `load "file.csv"` or `simulate market`, or name a table with `on`',
    Kind.ASSETS: 'read them with `assets "sectors.csv"`',
    Kind.RISK_MODEL: "make one with `vine` or `covariance`",
    Kind.PORTFOLIO: "make one with `portfolio`",
    Kind.MODEL: "make one with `classify` or `regress`",
}


@dataclass(frozen=True)
class Part:
    """Something that a result offers under a name, as in `fit.covariance`."""

    name: str
    kind: Kind
    doc: str


@dataclass(frozen=True)
class Unknown:
    """A value that an early stage cannot compute, with whatever is known of it.

    `axes` are the labels along each axis of a table or column; None stands for labels not yet known.
    """

    kind: Kind = Kind.ANY
    parts: Sequence[Part] | None = None
    axes: tuple[Sequence[str] | None, ...] | None = None
    pictures: Sequence[str] | None = None
    exports: Sequence[str] | None = None


@dataclass(frozen=True)
class Word:
    """A bare name that is no variable. The slot that it lands in makes it a choice, a column or an asset."""

    text: str
    span: Span | None = field(default=None, compare=False)
    backticked: bool = False


@dataclass(frozen=True)
class Method:
    """A choice with its settings, such as `LTS(0.5)`."""

    name: str
    settings: Mapping[str, Any]
    builder: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    def build(self, *first: Any, **more: Any) -> Any:
        """What the method's signature builds from its settings."""
        assert self.builder is not None
        return self.builder(*first, **self.settings, **more)


@dataclass(frozen=True, eq=False)
class HostEstimator:
    """A host's scikit-learn estimator, under the name that the host gave it."""

    name: str
    estimator: Any
    kind: Kind


@dataclass(frozen=True)
class Pick:
    """The columns from `first` to `last`, to keep or to drop."""

    first: str
    last: str
    drop: bool = False


class NotKnownYet(Exception):
    """A rehearsal met a value that waits for a fit, or a file for its `save`. The verb that needed it waits too."""


@dataclass(frozen=True)
class Deferred:
    """An argument as written, for a verb that gives it a meaning of its own.

    `evaluate(node, slot, table=None, **variables)` evaluates any piece of it where it was written. While
    checking, that may give an `Unknown`; later it never does.
    """

    node: nodes.Node
    evaluate: Callable[..., Any] = field(repr=False)


@dataclass(frozen=True)
class Formula(Deferred):
    """`response ~ terms`."""

    node: nodes.Formula


class Value:
    """What a verb gives, beyond plain values."""

    kind: ClassVar[Kind]
    pictures: Sequence[str] = ()
    exports: Sequence[str] = ()

    @property
    def parts(self) -> Sequence[Part]:
        return ()

    def part(self, name: str) -> Any:
        return getattr(self, name)

    def report(self) -> Summary:
        """What `show` prints."""
        raise NotImplementedError

    def compute(self) -> None:
        """Do the work that was put off, so that its faults come out."""

    def outline(self, part: Part) -> Any:
        """The part itself if no fit is needed for it; otherwise an `Unknown` with its labels."""
        return self.part(part.name)

    def named(self, label: str) -> Self:
        """This value as it is once assigned to the variable `label`."""
        return self

    def for_python(self) -> Any:
        """This value as a host program gets it."""
        return self

    def as_frame(self) -> Any:
        """The frame that `save` writes."""
        return self.for_python()

    def fits_read(self) -> frozenset[TableValue]:
        """The tables whose fits went into this value's settings."""
        return frozenset()

    def fitted_to(self) -> frozenset[TableValue]:
        """The tables that reading a part of this value reveals something of."""
        return frozenset()


class TableValue(Value):
    """What the interpreter needs to know of a table."""

    kind = Kind.TABLE

    def names(self) -> Sequence[str]:
        """The names that an expression may use as columns."""
        raise NotImplementedError

    def having_read(self, fits: frozenset[TableValue]) -> TableValue:
        """This table, known to hold or to be filtered by values from fits to those tables."""
        raise NotImplementedError

    def column(self, name: str) -> Any:
        raise NotImplementedError


_PLAIN_KINDS: dict[type, Kind] = {
    bool: Kind.TRUTH,
    int: Kind.NUMBER,
    float: Kind.NUMBER,
    str: Kind.TEXT,
    type(None): Kind.NONE,
    list: Kind.LIST,
    dict: Kind.NAMED_LIST,
    Word: Kind.NAME,
    Method: Kind.METHOD,
    Pick: Kind.SELECTION,
    Formula: Kind.FORMULA,
    Deferred: Kind.ANY,
}


def kind_of(value: Any) -> Kind:
    if kind := _PLAIN_KINDS.get(type(value)):
        return kind
    if isinstance(value, Unknown | Value | HostEstimator):
        return value.kind
    if isinstance(value, datetime):
        return Kind.DATE
    return Kind.COLUMN if value.ndim == 1 else Kind.RESULT_TABLE


def plain(value: Any) -> Any:
    """`value`, with a scalar of NumPy or pandas turned into Python's own."""
    if type(value).__name__ == "NAType":
        return None
    return value.item() if getattr(value, "ndim", None) == 0 else value


def is_known(value: Any) -> bool:
    if isinstance(value, Method):
        value = value.settings
    if isinstance(value, dict):
        value = list(value.values())
    return all(map(is_known, value)) if isinstance(value, list) else not isinstance(value, Unknown)


def spell(value: Any) -> str:
    """A value as a script would write it, or else its kind."""
    match value:
        case bool() | None:
            return str(value).lower()
        case int() | float():
            return f"{value:.10g}" if value == value else "missing"
        case str():
            return f'"{value}"'
        case datetime():
            return day(value) if value == value else "missing"
        case Word():
            return value.text
        case HostEstimator():
            return value.name
        case Deferred():
            return value.node.span.text
        case list():
            return f"[{', '.join(map(spell, value))}]"
        case dict():
            return f"[{', '.join(f'{key}={spell(item)}' for key, item in value.items())}]"
        case Method():
            settings = [spell(item) for item in value.settings.values() if item is not None]
            return f"{value.name}({', '.join(settings)})" if settings else value.name
    return kind_of(value).value
