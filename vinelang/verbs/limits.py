"""`limits=[...]`: from the comparisons as written to linear limits by name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from vinelang.allocation.terms import Each, Limit, Sense, Term
from vinelang.runtime.expressions import flattened
from vinelang.runtime.signatures import Slot
from vinelang.runtime.values import Deferred, Kind, Unknown, is_known
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError, fault

LIMITS = Slot(
    "limits",
    "Linear limits, written out: on assets (`AAPL + MSFT <= 10%`), groups (`Energy >= 5%`), every group of an "
    "attribute (`each(sector) <= 25%`) or the weighted mean of a numeric one (`beta <= 0.9`).",
    (Kind.LIST,),
    default=None,
    deferred=True,
)

_SENSES: dict[str, Sense] = {"<=": "<=", "<": "<=", ">=": ">=", ">": ">=", "==": "=="}
_FLIPPED: dict[Sense, Sense] = {"<=": ">=", ">=": "<=", "==": "=="}
_NAMES = Slot("limits", "", (Kind.NAME, Kind.LIST), items=(Kind.NAME,))
_NAME = replace(_NAMES, kinds=(Kind.NAME,))
_OPERAND = replace(_NAMES, kinds=(Kind.NUMBER, Kind.NAME, Kind.LIST))
_EXAMPLE = "for example: limits=[AAPL + MSFT <= 10%, each(sector) <= 25%]"


@dataclass(frozen=True)
class _Sum:
    """Terms and a constant. While checking, a value that is not known yet makes the constant NaN."""

    terms: tuple[Term | Each, ...] = ()
    constant: float = 0.0

    def times(self, factor: float) -> _Sum:
        return _Sum(tuple(replace(term, factor=term.factor * factor) for term in self.terms), self.constant * factor)

    def plus(self, other: _Sum) -> _Sum:
        return _Sum(self.terms + other.terms, self.constant + other.constant)


_NOT_KNOWN = _Sum(constant=math.nan)


def compile_limits(written: Deferred | Unknown | None) -> tuple[Limit, ...]:
    if not isinstance(written, Deferred):
        return ()
    node = written.node
    if isinstance(node, nodes.Literal) and node.value is None:
        return ()
    if isinstance(node, nodes.Name):
        hint = "write them out here; a variable may hold a bound, or a list of assets"
        raise fault(node.span, "limits cannot come from a variable", hint, _EXAMPLE)
    items = node.items if isinstance(node, nodes.List) else [node]
    return tuple(_limit(each, written) for item in items for each in _joined_by_and(item))


def _joined_by_and(node: nodes.Node) -> Sequence[nodes.Node]:
    return node.operands if isinstance(node, nodes.Chain) and node.operators[0] == "and" else [node]


def _limit(node: nodes.Node, written: Deferred) -> Limit:
    if not (isinstance(node, nodes.Chain) and node.operators[0] in _SENSES):
        raise fault(node.span, "a limit is a comparison with `<=`, `>=` or `==`", _EXAMPLE)
    left, right = (_sum(side, written) for side in node.operands)
    sense = _SENSES[node.operators[0]]
    if not left.terms:
        left, right, sense = right, left, _FLIPPED[sense]
    total = left.plus(right.times(-1))
    if not total.terms and not math.isnan(total.constant):
        raise fault(node.span, "this limit names no asset, group or attribute", "a variable may be hiding that name")
    if sum(isinstance(term, Each) for term in total.terms) > 1:
        raise fault(node.span, "a limit can hold only one `each`", "write two limits")
    return Limit(" ".join(node.span.text.split()), total.terms, sense, 0.0 - total.constant)


def _sum(node: nodes.Node, written: Deferred) -> _Sum:
    match node:
        case nodes.Unary(operator="-"):
            return _sum(node.operand, written).times(-1)
        case nodes.Chain(operators=("+" | "-" | "*" | "/", *_)):
            total = _sum(node.operands[0], written)
            for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                total = _combined(total, sign, _sum(operand, written), node)
            return total
        case nodes.Chain(operators=("==",), operands=(left, right)):
            attribute, group = written.evaluate(left, _NAME), written.evaluate(right, _NAME)
            return _Sum((Term(group, attribute=attribute),)) if is_known([attribute, group]) else _NOT_KNOWN
        case nodes.Call(callee=nodes.Name(text="each"), values=(argument,), options=()):
            over = written.evaluate(argument, _NAMES)
            return _Sum((Each(over if isinstance(over, str) else _flat(over)),)) if is_known(over) else _NOT_KNOWN
        case nodes.Call(callee=nodes.Name(text="each")):
            raise fault(node.span, "`each` takes one attribute, or one list of assets", _EXAMPLE)
        case nodes.Call(callee=nodes.Name(text="sum"), values=(listed,)) if _names_weights([listed], written):
            return _sum(listed, written)
        case (
            nodes.Call(callee=nodes.Name(text="abs" | "min" | "max"), values=pieces)
            | nodes.Chain(operators=("^",), operands=pieces)
        ) if _names_weights(pieces, written):
            raise _not_linear(node)
        case nodes.List(items=items) if items:
            return reduce(_Sum.plus, (_sum(item, written) for item in items))
    return _operand(node, written)


def _names_weights(pieces: Sequence[nodes.Node], written: Deferred) -> bool:
    try:
        return any(_sum(value, written).terms for value in pieces)
    except VineError:  # such as a column, which is no part of a limit, but which the function may well take
        return False


def _operand(node: nodes.Node, written: Deferred) -> _Sum:
    value = written.evaluate(node, _OPERAND)
    if not is_known(value):
        return _NOT_KNOWN
    if isinstance(value, list):
        return _Sum(tuple(Term(name) for name in _flat(value)))
    if not isinstance(value, str):
        return _Sum(constant=value)
    if isinstance(node, nodes.Literal):
        return _Sum((Term(value, prefers="group"),))
    return _Sum((Term(value, prefers="asset" if isinstance(node, nodes.Name) and node.backticked else None),))


def _flat(names: list[str | list[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(flattened(names)))


def _combined(left: _Sum, sign: str, right: _Sum, node: nodes.Node) -> _Sum:
    if sign in "+-":
        return left.plus(right.times(1 if sign == "+" else -1))
    if right.terms and (left.terms or sign == "/"):
        raise _not_linear(node)
    if sign == "*":
        return right.times(left.constant) if right.terms else left.times(right.constant)
    if right.constant == 0:
        raise fault(node.span, "this divides by zero", "correct the divisor")
    return left.times(1 / right.constant)


def _not_linear(node: nodes.Node) -> VineError:
    hint = "weights may only be added, subtracted and multiplied by numbers, as in `AAPL <= 2 * MSFT`"
    return fault(node.span, "a limit must be linear in the weights", hint)
