"""Verbs that print or stop: `show`, `assert` and `help`."""

from typing import Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.host import summary_of
from vinelang.runtime.manual import help_on, require_topic
from vinelang.runtime.operators import element_kind
from vinelang.runtime.signatures import OPERAND, Default, Slot, verb
from vinelang.runtime.values import Kind
from vinelang.syntax import nodes


@verb(
    "Print values.",
    Slot(
        "values",
        "What to print; by default the current table.",
        (Kind.TABLE, Kind.COLUMN, Kind.ANY),
        default=Default.CURRENT,
        positional=True,
        many=True,
        whole_lists=True,
    ),
    effect=True,
    example="show mean(AAPL), 2 + 2",
)
def show(call: Invocation, values: list[Any]) -> None:
    for value in values:
        call.context.output.show(summary_of(value), value)


def _verify_condition(call: Invocation, condition: Any, message: Any) -> None:
    if not isinstance(condition, list) and element_kind(condition) not in (Kind.TRUTH, Kind.ANY):
        raise InputError("the condition is not true or false", "write a comparison, such as `x > 0`")


@verb(
    "Stop, with the values that failed, unless a condition holds. On a column it must hold on every row.",
    Slot("condition", "A comparison.", (Kind.TRUTH, Kind.COLUMN, Kind.LIST), positional=True),
    Slot("message", "What to say if it fails.", (Kind.TEXT,), default=None, positional=True),
    verify=_verify_condition,
    effect=True,
    example="assert count() > 100",
)
def assert_(call: Invocation, condition: Any, message: str | None) -> None:
    from vinelang.results.failures import failed_rows, values_at

    rows = failed_rows(condition)
    if not rows:
        return
    written = call.node.values[0] if call.node.values else call.node.options[0].value
    sides = [side for node in _comparisons(written) for side in getattr(node, "operands", ())]
    values = {side.span.text: call.evaluate(side, OPERAND) for side in sides if not isinstance(side, nodes.Literal)}
    raise InputError(message or f"it is not true that {written.span.text}", *values_at(condition, rows, values))


def _comparisons(node: nodes.Node) -> list[nodes.Node]:
    if isinstance(node, nodes.Unary):
        return _comparisons(node.operand)
    if isinstance(node, nodes.Chain) and node.operators[0] in ("and", "or"):
        return [found for operand in node.operands for found in _comparisons(operand)]
    return [node]


@verb(
    "Explain a verb, method or function; or list them all.",
    Slot("topic", "Its name.", (Kind.NAME,), default=None, positional=True, literal=True),
    verify=require_topic,
    effect=True,
    example="help vine",
)
def help_(call: Invocation, topic: str | None) -> None:
    call.context.output.show(help_on(topic, call.context.library, call.definitions))


VERBS = (show, assert_, help_)
