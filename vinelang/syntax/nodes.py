"""The syntax tree. Nodes compare by identity, so that each can key what was computed for it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime

from vinelang.syntax.diagnostics import Diagnostic, Source, Span


@dataclass(frozen=True, eq=False)
class Node:
    span: Span

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of the text."""
        waiting: list[object] = [self]
        while waiting:
            item = waiting.pop()
            if isinstance(item, Node):
                yield item
                waiting.extend(getattr(item, field.name) for field in reversed(fields(item)))
            elif isinstance(item, tuple):
                waiting.extend(reversed(item))


@dataclass(frozen=True, eq=False)
class Literal(Node):
    value: float | str | bool | datetime | None


@dataclass(frozen=True, eq=False)
class Name(Node):
    text: str
    backticked: bool = False


@dataclass(frozen=True, eq=False)
class Rest(Node):
    """The `.` of a formula."""


@dataclass(frozen=True, eq=False)
class Pair(Node):
    """`key=value`, and also `using value` and `on value`."""

    key: Name
    value: Node


@dataclass(frozen=True, eq=False)
class List(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Call(Node):
    """Either `verb a, b key=c` or `verb(a, b, key=c)`."""

    callee: Name
    values: tuple[Node, ...] = ()
    options: tuple[Pair, ...] = ()


@dataclass(frozen=True, eq=False)
class Part(Node):
    owner: Node
    path: str


@dataclass(frozen=True, eq=False)
class Cell(Node):
    owner: Node
    keys: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(frozen=True, eq=False)
class Chain(Node):
    """Operators of one precedence between their operands; flat, so that long sums need no deep stack."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Formula(Node):
    response: Node
    terms: Node


@dataclass(frozen=True, eq=False)
class Command(Node):
    target: str | None
    action: Node


@dataclass(frozen=True, eq=False)
class Let(Node):
    target: str
    value: Node
    overridable: bool


@dataclass(frozen=True, eq=False)
class Use(Node):
    module: Name | Literal


@dataclass(frozen=True, eq=False)
class Parameter(Node):
    name: str
    default: Node | None


@dataclass(frozen=True, eq=False)
class Def(Node):
    name: str
    parameters: tuple[Parameter, ...]
    body: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class For(Node):
    target: str
    items: Node
    body: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Return(Node):
    value: Node


@dataclass(frozen=True, eq=False)
class Broken(Node):
    """A statement that did not parse. It stays in the tree so that the rest can still be checked."""

    diagnostic: Diagnostic
    target: str | None


@dataclass(frozen=True)
class Script:
    source: Source
    statements: tuple[Node, ...]
