"""Matching a call's arguments to slots, and running a verb as far as the stage allows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from vinelang.errors import InputError, listing, nearest
from vinelang.runtime.frames import Context, Frame, Stage
from vinelang.runtime.signatures import Signature, Slot
from vinelang.runtime.values import Kind, Method, NotKnownYet, TableValue, Unknown, is_known
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, Span, VineError, fault


@dataclass(frozen=True)
class Invocation:
    """What a verb may know of the call that runs it."""

    context: Context
    signature: Signature
    node: nodes.Call
    given: frozenset[str]  # the slots that the call wrote out
    current: Mapping[Kind, Any]
    fits_read: set[TableValue]  # by its arguments so far
    definitions: Mapping[str, Signature]  # the verbs from `def`
    is_checking: bool  # no data is at hand yet
    evaluate: Callable[[nodes.Node, Slot], Any]
    traced: Callable[[Diagnostic], Diagnostic]

    def run(self, verb: Signature) -> Any:
        """What another verb gives with all its defaults."""
        call = nodes.Call(self.node.span, nodes.Name(self.node.span, verb.name))
        value = self.evaluate(call, Slot(verb.name, "", (verb.gives,), (verb,)))
        if isinstance(value, Unknown):  # its fault has been noted
            raise NotKnownYet
        return value

    def warn(self, message: str, *hints: str) -> None:
        warning = self.traced(Diagnostic(self.node.span, message, hints, "warning"))
        self.context.warnings.append(warning)
        self.context.output.warn(warning)


@contextmanager
def located(node: nodes.Node) -> Iterator[None]:
    """Give a backend's complaint its place in the script."""
    try:
        yield
    except InputError as error:
        raise fault(_span_about(node, error.about), error.message, *error.hints) from None
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise fault(node.span, f"cannot use the file: {error}", "check its name and permissions") from None
    except MemoryError:
        raise fault(node.span, "this needs more memory than there is", "use fewer rows or columns") from None


def _span_about(node: nodes.Node, about: str | None) -> Span:
    for each in node.walk() if about is not None else ():
        match each:
            case nodes.Pair(key=nodes.Name(text=text)) | nodes.Name(text=text) | nodes.Literal(value=text):
                if text == about and each is not getattr(node, "callee", None):
                    return each.span
    return node.span


def match_arguments(signature: Signature, call: nodes.Call) -> tuple[dict[str, list[nodes.Node]], list[VineError]]:
    """The nodes for each slot that the call fills, and the faults of those that fit no slot."""
    matched: dict[str, list[nodes.Node]] = {}
    faults = []
    positional = [slot for slot in signature.slots if slot.positional]
    for position, value in enumerate(call.values):
        if position < len(positional) or (positional and positional[-1].many):
            matched.setdefault(positional[min(position, len(positional) - 1)].name, []).append(value)
        else:
            faults.append(_one_too_many(signature, value, len(positional), call))
    for option in call.options:
        key = option.key
        if is_extra(signature, option):
            continue
        if key.text in matched:
            faults.append(fault(key.span, f"`{key.text}` is given twice", "remove one of the two"))
        elif key.text in signature.slot_named:
            matched[key.text] = [option.value]
        else:
            faults.append(_unknown_option(signature, option))
    return matched, faults


def is_extra(signature: Signature, option: nodes.Pair) -> bool:
    return signature.extra is not None and (option.key.backticked or option.key.text not in signature.slot_named)


def _one_too_many(signature: Signature, value: nodes.Node, most: int, call: nodes.Call) -> VineError:
    count = {0: "no value", 1: "only one value"}.get(most, f"only {most} values")
    hint = f"give options by name, as `key=value`; see `help {signature.name}`"
    word = value.callee.text if isinstance(value, nodes.Call) else value.span.text
    if value.span.line > call.span.line and value is call.values[0]:
        hint = "this line is indented, so it continues the statement above; unindent it to start a new one"
    elif home := next((slot for slot in signature.slots if word in slot.choice_named), None):
        hint = f"write `{home.name}={value.span.text}`"
    elif "on" in signature.slot_named and isinstance(value, nodes.Name):
        hint = f"to work on a table, write `on {word}`; give options as `key=value`"
    return fault(value.span, f"`{signature.name}` takes {count} without a name", hint)


def _unknown_option(signature: Signature, option: nodes.Pair) -> VineError:
    key = option.key.text
    hint = f"its options are: {listing(list(signature.slot_named), 16)}" if signature.slots else "remove it"
    if match := nearest(key, signature.slot_named):
        hint = f"did you mean `{match}`?"
    elif methods := [each.name for slot in signature.slots for each in slot.methods if key in each.slot_named]:
        hint = f"it is a setting of `{methods[0]}`: write `{methods[0]}({option.span.text})`"
    elif any(slot.name == "condition" for slot in signature.slots):
        hint = "compare with `==`"
    return fault(option.key.span, f"`{signature.name}` has no option `{key}`", hint)


def pending_result(signature: Signature, arguments: Mapping[str, Any]) -> Unknown:
    """What is known of a call's value before it runs."""
    if signature.foresee is not None:
        return Unknown(signature.foresee(**arguments))
    return Unknown(signature.gives, signature.parts, pictures=signature.pictures, exports=signature.exports)


def perform(call: Invocation, arguments: dict[str, Any], frame: Frame) -> Any:
    """The call's value, or an `Unknown` if it is too early for that."""
    signature, run = call.signature, frame.run
    with located(call.node), suppress(NotKnownYet):
        if signature.verify is not None:
            signature.verify(call, **arguments)
        if signature.run is None:
            return Method(signature.name, arguments, signature.build)
        if run.stage is Stage.REHEARSE:
            for slot in signature.slots:
                if slot.writes and isinstance(arguments[slot.name], str):
                    run.context.files.promise(arguments[slot.name])
        too_early = run.stage is Stage.CHECK or (signature.effect and run.stage is Stage.REHEARSE)
        if not too_early and is_known([*arguments.values(), *map(call.current.get, signature.reads)]):
            return _run_once(partial(signature.run, call, **arguments), call, frame)
    return pending_result(signature, arguments)


def _run_once(work: Callable[[], Any], call: Invocation, frame: Frame) -> Any:
    """What a verb made in the rehearsal serves the performance too, so that no file is read twice."""
    signature, run = call.signature, frame.run
    place = (*frame.place, call.node.span, signature.name)
    value = run.rehearsed.pop(place) if run.stage is Stage.PERFORM and place in run.rehearsed else work()
    if isinstance(value, TableValue):
        value = value.having_read(frozenset(call.fits_read))
    if run.stage is Stage.REHEARSE and signature.gives is not Kind.ANY and not isinstance(value, Unknown):
        run.rehearsed[place] = value
    if signature.eager and run.stage is Stage.PERFORM:
        value.compute()
    return value
