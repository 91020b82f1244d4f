"""Evaluating an expression for the slot that it fills."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from vinelang.errors import suggestion
from vinelang.runtime import calls, names, operators
from vinelang.runtime.coercion import coerce, default_of
from vinelang.runtime.frames import Binding, Definition, Frame, Scope, Stage
from vinelang.runtime.signatures import OPERAND, Signature, Slot
from vinelang.runtime.values import (
    OPERANDS,
    Deferred,
    Formula,
    HostEstimator,
    Kind,
    NotKnownYet,
    Pick,
    TableValue,
    Unknown,
    Word,
    is_known,
    kind_of,
)
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError, fault
from vinelang.syntax.layout import MAX_NESTING

MAX_LIST_ITEMS = 100_000

_KEY = Slot("label", "A row or column, by name or position.", (Kind.NAME, Kind.NUMBER, Kind.DATE))
_ROWS = Slot("condition", "Which rows to keep.", (Kind.COLUMN,))
_CONDITION_SIGNS = ("==", "!=", "<", "<=", ">", ">=", "in", "and", "or")
_MATRIX_OPERAND = replace(OPERAND, kinds=(*OPERAND.kinds, Kind.RESULT_TABLE))
_OWNER = Slot("value", "What a cell is taken from.", (Kind.ANY, Kind.COLUMN))
_NUMERIC_OPERAND = replace(OPERAND, kinds=tuple(kind for kind in OPERAND.kinds if kind is not Kind.COLUMN))


def evaluate(node: nodes.Node, slot: Slot, frame: Frame) -> Any:
    """The value of `node`, checked against `slot` and in the form that it takes."""
    if slot.deferred:
        return Deferred(node, _evaluator(node, frame))
    if Kind.SELECTION in slot.kinds and isinstance(node, nodes.Unary | nodes.Chain):
        return _selection(node, slot, frame)
    return coerce(_value(node, slot, frame), slot, node.span, frame)


def _value(node: nodes.Node, slot: Slot, frame: Frame) -> Any:
    match node:
        case nodes.Literal():
            return node.value
        case nodes.Name():
            return _name(node, slot, frame)
        case nodes.Call():
            return _within_limits(call(node, slot, frame), node)
        case nodes.List():
            return _within_limits(_list(node, slot, frame), node)
        case nodes.Part():
            return names.take_part(evaluate(node.owner, _OWNER, frame), node.path, node.span, frame)
        case nodes.Cell():
            owner = names.opened(evaluate(node.owner, _OWNER, frame), frame)
            unshadowed = frame.but(current={}) if kind_of(owner) is Kind.LIST else frame
            keys = [_key(key, unshadowed) for key in node.keys]
            with calls.located(node):
                return names.take_cell(owner, keys)
        case nodes.Unary():
            operand = _operand(node.operand, slot, frame)
            with calls.located(node):
                return operators.unary(node.operator, operand)
        case nodes.Chain() if node.operators[0] != ":":
            return _chain(node, slot, frame)
        case nodes.Chain():
            raise fault(node.span, "`:` makes a range of columns, not of numbers", "use `seq(1, 5)`")
        case nodes.Formula():
            return Formula(node, _evaluator(node, frame))
    raise fault(node.span, "`.` has a meaning only in a formula", "name a column or a variable")


def _key(node: nodes.Node, frame: Frame) -> Any:
    """A result's variable stands for its label, as in `bt.summary[robust, sd]`. A comparison picks rows."""
    if isinstance(node, nodes.Chain) and node.operators[0] in _CONDITION_SIGNS:
        return evaluate(node, _ROWS, frame)
    binding = frame.variable(node.text) if isinstance(node, nodes.Name) and not node.backticked else None
    if binding and kind_of(binding.value) not in (*OPERANDS, Kind.NAME, Kind.ANY):
        return binding.value if isinstance(binding.value, Unknown) else getattr(binding.value, "label", node.span.text)
    return evaluate(node, _KEY, frame)


def _name(node: nodes.Name, slot: Slot, frame: Frame) -> Any:
    value = names.resolve(node, slot, frame)
    if isinstance(value, Word) and not node.backticked and node.text not in slot.choice_named:
        verb = frame.run.context.library.verbs.get(node.text)
        if (
            verb is not None
            and slot.kinds[:1] == (verb.gives,)
            and not slot.takes(Kind.COLUMN)
            and frame.variable(node.text) is None
        ):
            return call(nodes.Call(node.span, node), slot, frame)
    if isinstance(value, HostEstimator) and not slot.takes(value.kind):  # `using mine` is `using covariance(mine)`
        for verb in frame.run.context.library.verbs.values():
            if verb.gives in slot.kinds and verb.slots and value.kind in verb.slots[0].kinds:
                return call(nodes.Call(node.span, nodes.Name(node.span, verb.name), (node,)), slot, frame)
    return value


def _list(node: nodes.List, slot: Slot, frame: Frame) -> Any:
    def item(each: nodes.Node) -> Any:
        return frame.attempt(partial(evaluate, each, slot.item_slot, frame))

    if pairs := [each for each in node.items if isinstance(each, nodes.Pair)]:
        return {pair.key.text: item(pair.value) for pair in pairs}
    return [item(each) for each in node.items]


def _within_limits(value: Any, node: nodes.Node) -> Any:
    """Lists of lists can double at each statement, so their size is counted in full."""
    level, size = [value], 0
    for _ in range(MAX_NESTING):
        lists = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, list | dict)]
        size += sum(map(len, lists))
        if size > MAX_LIST_ITEMS:
            break
        level = [item for each in lists for item in each]
        if not level:
            return value
    message = f"this list is past the limit of {MAX_LIST_ITEMS:,} items or {MAX_NESTING} levels"
    raise fault(node.span, message, "keep large data in a table")


def _operand(node: nodes.Node, slot: Slot, frame: Frame) -> Any:
    if slot.is_open or Kind.RESULT_TABLE in slot.kinds:
        return names.opened(frame.attempt(partial(evaluate, node, _MATRIX_OPERAND, frame)), frame)
    # Where the result cannot be a column, neither can an operand, so a variable needs no defence.
    takes_columns = slot.takes(Kind.COLUMN) or slot.takes(Kind.TRUTH)
    return frame.attempt(partial(evaluate, node, OPERAND if takes_columns else _NUMERIC_OPERAND, frame))


def _chain(node: nodes.Chain, slot: Slot, frame: Frame) -> Any:
    value = _operand(node.operands[0], slot, frame)
    for sign, operand in zip(node.operators, node.operands[1:], strict=True):
        if value is {"and": False, "or": True}.get(sign, ...):
            return value
        other = _operand(operand, slot, frame)
        with calls.located(node):
            value = operators.binary(sign, value, other)
    return value


def _selection(node: nodes.Unary | nodes.Chain, slot: Slot, frame: Frame) -> Any:
    if isinstance(node, nodes.Unary) and node.operator == "-":
        picks = flattened([evaluate(node.operand, slot, frame)])
        return [replace(pick, drop=True) if isinstance(pick, Pick) else pick for pick in picks]
    if isinstance(node, nodes.Chain) and node.operators == (":",):
        first, last = (evaluate(end, Slot(slot.name, "", (Kind.NAME,)), frame) for end in node.operands)
        return Pick(first, last) if isinstance(first, str) and isinstance(last, str) else Unknown()
    hint = "separate columns with commas, and put a name such as BRK-B in backticks"
    raise fault(node.span, "this is neither a column nor a range of columns", hint)


def flattened(values: list[Any]) -> list[Any]:
    return [leaf for value in values for leaf in (flattened(value) if isinstance(value, list) else [value])]


def call(node: nodes.Call, slot: Slot, frame: Frame) -> Any:
    """Call a method of `slot`, a verb from `def`, a function or a verb."""
    callee = find_callee(node.callee, slot, frame)
    if callee is None:
        return Unknown()
    if isinstance(callee, Definition):
        arguments, _, inner = _arguments(callee.signature, node, frame, fill=False)
        return frame.run.call_definition(callee, arguments, node, inner)
    arguments, given, inner = _arguments(callee, node, frame)

    if callee.extra is not None:
        arguments["extras"] = _extras(callee, callee.extra, node, inner)
    invocation = calls.Invocation(
        context=frame.run.context,
        signature=callee,
        node=node,
        given=given,
        current=inner.current,
        fits_read=frame.fits_read,
        definitions={name: each.signature for name, each in frame.top.definitions.items()},
        is_checking=frame.run.stage is Stage.CHECK,
        evaluate=partial(evaluate, frame=inner),
        traced=frame.traced,
    )
    if callee.lazy and callee.run is not None:
        with calls.located(node):
            return callee.run(invocation, **arguments)
    return frame.attempt(partial(calls.perform, invocation, arguments, inner), calls.pending_result(callee, arguments))


def find_callee(name: nodes.Name, slot: Slot, frame: Frame) -> Signature | Definition | None:
    library = frame.run.context.library
    own = {method.name: method for method in slot.methods}
    spaces = (own, frame.top.definitions, library.functions, library.verbs, library.methods)
    for space in spaces:
        if name.text in space:
            return space[name.text]
    if frame.top.incomplete:
        return None
    if own:
        raise names.unknown_name(Word(name.text, name.span), frame, slot)
    known = [key for space in spaces for key in space]
    raise fault(name.span, f"there is no function or verb `{name.text}`", suggestion(name.text, known, "names"))


def _arguments(
    signature: Signature, node: nodes.Call, frame: Frame, *, fill: bool = True
) -> tuple[dict[str, Any], frozenset[str], Frame]:
    """Each slot's value, the slots that were written out, and their frame, where `on` is the current table."""
    matched, faults = calls.match_arguments(signature, node)
    for each in faults:
        frame.attempt(partial(_raise, each))
    inner = frame.but(by_row=frame.by_row or signature.by_row)
    arguments: dict[str, Any] = {}
    for slot in signature.slots_in_order:
        if slot.name in matched and signature.lazy:
            arguments[slot.name] = partial(inner.attempt, partial(evaluate, matched[slot.name][0], slot, inner))
        elif slot.name in matched:
            values = [inner.attempt(partial(evaluate, each, slot, inner)) for each in matched[slot.name]]
            arguments[slot.name] = values[0] if not slot.many else values if slot.whole_lists else flattened(values)
        elif fill and faults:  # a stray argument may have been meant for this slot
            arguments[slot.name] = Unknown if signature.lazy else Unknown()
        elif fill:
            missing = inner.attempt(partial(default_of, slot, signature, node.callee.span, inner))
            arguments[slot.name] = Unknown if signature.lazy else missing
        moves_table = slot.name == "on" and not (slot.scored and Kind.TABLE in inner.current)
        if (moves_table or slot.as_table) and (table := arguments.get(slot.name)) is not None:
            if slot.as_table and is_known(table) and frame.run.stage is not Stage.CHECK:
                with calls.located(node):
                    table = slot.as_table(table)
            table = table if isinstance(table, TableValue) else Unknown(Kind.TABLE)
            inner = inner.but(current={**inner.current, Kind.TABLE: table})
    return arguments, frozenset(matched), inner


def _extras(signature: Signature, slot: Slot, node: nodes.Call, frame: Frame) -> dict[str, Deferred]:
    options = [option for option in node.options if calls.is_extra(signature, option)]
    if not options and not node.values:
        message = f"`{signature.name}` needs at least one `name=expression`"
        raise fault(node.span, message, f"for example: {signature.example}")
    if isinstance(frame.current.get(Kind.TABLE), Unknown):  # the verb will not run, so check them here
        for option in options:
            frame.attempt(partial(evaluate, option.value, slot, frame))
    return {option.key.text: Deferred(option.value, _evaluator(option.value, frame)) for option in options}


def _as_it_is_now(written: nodes.Node, frame: Frame) -> Frame:
    """With only what `written` can refer to. A formula that held every earlier model would never let one go."""
    names = {node.text for node in written.walk() if isinstance(node, nodes.Name)}
    owners = names | {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
    variables = {name: frame.scope.variables[name] for name in owners & frame.scope.variables.keys()}
    current = dict(frame.current)
    if not names.isdisjoint(frame.top.definitions):  # a `def` can refer to anything
        captured = frame.main.copy()
        frame = frame.but(captured=captured, top=captured if frame.top is frame.main else frame.top)
    elif names.isdisjoint(frame.run.context.library.verbs):
        current.pop(Kind.MODEL, None)
    return frame.but(scope=Scope(variables), current=current)


def _evaluator(written: nodes.Node, frame: Frame) -> Callable[..., Any]:
    """Evaluation of its pieces at a later time, among the variables as they are now."""
    frame = _as_it_is_now(written, frame)
    scope, current = frame.scope, frame.current

    def evaluate_later(node: nodes.Node, slot: Slot, table: Any = None, **variables: Any) -> Any:
        bindings = scope.variables | {name: Binding(value) for name, value in variables.items()}
        inner = frame.but(
            scope=replace(scope, variables=bindings),
            current=current if table is None else {**current, Kind.TABLE: table},
        )
        value = evaluate(node, slot, inner)
        if frame.run.stage is Stage.REHEARSE and not is_known(value):
            raise NotKnownYet
        return value

    return evaluate_later


def _raise(error: VineError) -> None:
    raise error
