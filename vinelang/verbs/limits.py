"""`limits=[...]`: from the comparisons as written to linear limits by name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from vinelang.allocation.terms import Each, Limit, Sense, Term
from vinelang.display.summary import Summary
from vinelang.runtime.calls import Invocation
from vinelang.runtime.expressions import flattened
from vinelang.runtime.signatures import OPEN, Default, Signature, Slot, verb
from vinelang.runtime.values import Deferred, Kind, Unknown, Value, Word, is_known, kind_of
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError, fault

LIMITS = Slot(
    "limits",
    "Linear limits, written out: on assets (`AAPL + MSFT <= 10%`), groups (`Energy >= 5%`), every group of an "
    "attribute (`each(sector) <= 25%`) or the weighted mean of a numeric one (`beta <= 0.9`). Or a variable from "
    "`limits(...)`.",
    (Kind.LIST,),
    default=None,
    deferred=True,
)

_SENSES: dict[str, Sense] = {"<=": "<=", "<": "<=", ">=": ">=", ">": ">=", "==": "=="}
_FLIPPED: dict[Sense, Sense] = {"<=": ">=", ">=": "<=", "==": "=="}
_NAMES = Slot("limits", "", (Kind.NAME, Kind.LIST), items=(Kind.NAME,))
_NAME = replace(_NAMES, kinds=(Kind.NAME,))
_OPERAND = replace(_NAMES, kinds=(Kind.NUMBER, Kind.NAME, Kind.LIST))
_NO_COMPARISON = "a limit is a comparison with `<=`, `>=` or `==`"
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


@dataclass(frozen=True)
class KeptLimits(Value):
    """Limits as a value. They hold names, which each portfolio looks up among its own assets."""

    kind = Kind.LIMITS
    limits: tuple[Limit, ...]

    def report(self) -> Summary:
        return Summary(spelled(self.limits))


def spelled(limits: Sequence[Limit]) -> str:
    return f"[{', '.join(limit.text for limit in limits)}]"


def _verify_kept(call: Invocation, comparisons: Any) -> None:
    if call.is_checking and isinstance(comparisons, list):
        for each in comparisons:
            compile_limits(each)


@verb(
    "Limits to keep in a variable, for the `limits=` of any portfolio or frontier.",
    replace(
        LIMITS, name="comparisons", doc="As in `limits=[...]`.", default=Default.REQUIRED, positional=True, many=True
    ),
    verify=_verify_kept,
    gives=Kind.LIMITS,
    example="let house = limits(each(sector) <= 60%, KO <= 30%)\nportfolio minvar limits=[house, XOM >= 10%]",
)
def limits(call: Invocation, comparisons: list[Deferred]) -> KeptLimits:
    return KeptLimits(tuple(limit for each in comparisons for limit in compile_limits(each)))


def _refuse_outside_limits(call: Invocation, over: Any) -> None:
    hint = "to keep limits in a variable, write `let caps = limits(...)`"
    raise fault(call.node.callee.span, "`each` works only inside `limits=[...]`", hint)


EACH = Signature(
    "each",
    "In a limit, every group of an attribute, or every asset of a list.",
    (replace(_NAMES, name="over", doc="The attribute or the list.", positional=True),),
    example="portfolio minvar limits=[each(sector) <= 60%]",
    gives=Kind.ANY,
    verify=_refuse_outside_limits,
)


def compile_limits(written: Deferred | Unknown | None) -> tuple[Limit, ...]:
    if not isinstance(written, Deferred):
        return ()
    node = written.node
    if isinstance(node, nodes.Literal) and node.value is None:
        return ()
    items = node.items if isinstance(node, nodes.List) else [node]
    return tuple(limit for item in items for each in _joined_by_and(item) for limit in _limits(each, written))


def _limits(node: nodes.Node, written: Deferred) -> tuple[Limit, ...]:
    if not isinstance(node, nodes.Name | nodes.Call):
        return (_limit(node, written),)
    is_each = isinstance(node, nodes.Call) and node.callee.text == "each"
    kept = Word("each") if is_each else written.evaluate(node, OPEN)
    if kind_of(kept) not in (Kind.LIMITS, Kind.NONE, Kind.ANY):
        hint = "to keep limits in a variable, write `let caps = limits(each(sector) <= 25%)`"
        raise fault(node.span, _NO_COMPARISON, _EXAMPLE, hint)
    return kept.limits if isinstance(kept, KeptLimits) else ()


def _joined_by_and(node: nodes.Node) -> Sequence[nodes.Node]:
    return node.operands if isinstance(node, nodes.Chain) and node.operators[0] == "and" else [node]


def _limit(node: nodes.Node, written: Deferred) -> Limit:
    if not (isinstance(node, nodes.Chain) and node.operators[0] in _SENSES):
        raise fault(node.span, _NO_COMPARISON, _EXAMPLE)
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
