"""Making a value fit its slot, or saying why it does not."""

from typing import Any

from vinelang.runtime import names
from vinelang.runtime.calls import located
from vinelang.runtime.frames import Frame, Stage
from vinelang.runtime.signatures import Default, Signature, Slot
from vinelang.runtime.values import CURRENT_KINDS, Kind, Method, Pick, Unknown, Word, kind_of, spell
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Span, VineError, fault


def coerce(value: Any, slot: Slot, span: Span, frame: Frame) -> Any:
    kind = kind_of(value)
    if isinstance(value, Unknown):
        if slot.writes and frame.run.stage is Stage.REHEARSE:
            frame.run.context.files.promise(None)
        if kind is Kind.ANY or slot.takes(kind) or (kind is Kind.COLUMN and slot.takes(Kind.LIST)):
            return value
    elif isinstance(value, Word):
        return _word(value, slot, span, frame)
    elif isinstance(value, list) and slot.takes(kind):
        return [coerce(item, slot.item_slot, span, frame) for item in value] if slot.items or slot.many else value
    elif slot.is_open:
        return value
    elif kind is Kind.TEXT and kind not in slot.kinds and slot.takes(kind):
        return _word(Word(value, span), slot, span, frame)
    elif kind is Kind.COLUMN and not slot.takes(kind) and slot.takes(Kind.LIST):
        return coerce(value.tolist(), slot, span, frame)
    elif slot.takes(kind) and (kind is not Kind.METHOD or value.name in slot.choice_named):
        return _checked(value, kind, slot, span, frame)
    raise _misfit(value, slot, span)


def _word(word: Word, slot: Slot, span: Span, frame: Frame) -> Any:
    if not word.backticked and (choice := slot.choice_named.get(word.text)):
        if isinstance(choice, str):
            return choice
        return Method(
            choice.name, {each.name: default_of(each, choice, span, frame) for each in choice.slots}, choice.build
        )
    if Kind.NAME in slot.kinds:
        return word.text
    if Kind.SELECTION in slot.kinds:
        return Pick(word.text, word.text)
    if Kind.COLUMN in slot.kinds:
        return names.column(word, frame)
    if slot.is_open:
        return word
    raise names.unknown_name(word, frame, slot)


def _checked(value: Any, kind: Kind, slot: Slot, span: Span, frame: Frame) -> Any:
    if kind is Kind.NUMBER and Kind.COLUMN not in slot.kinds:
        bounds = slot.bounds
        if not bounds.admit(value):
            hints = [f"give {bounds}"]
            if not bounds.whole and value > 1 and bounds.admit(value / 100):
                points = f"; for basis points, `{spell(value)}bp`" if bounds.high <= 0.1 else ""
                hints.append(f"for a percentage, write `{spell(value)}%`{points}")
            raise fault(span, f"{spell(value)} is out of range for `{slot.name}`", *hints)
        return int(value) if bounds.whole else value
    if slot.writes and not value.lower().endswith(slot.writes):
        raise fault(span, f"cannot tell a format from the name {spell(value)}", f"end it in {', '.join(slot.writes)}")
    if kind is Kind.RESULT_TABLE and kind not in slot.kinds:
        from vinelang.runtime.host import table_from

        value = names.opened(value, frame)
        if isinstance(value, Unknown):
            return Unknown(Kind.TABLE)
        with located(nodes.Node(span)):
            return table_from(value, span.text)
    return value


def _misfit(value: Any, slot: Slot, span: Span) -> VineError:
    kind = kind_of(value)
    found = f"`{value.name}`" if isinstance(value, Method) else kind.value
    hint = f"give {slot.expectation()}"
    if Kind.DATE in slot.kinds and kind in (Kind.TEXT, Kind.NUMBER):
        hint = "write a date in full and without quotes: 2008-09-15"
    return fault(span, f"{found} does not fit here", hint)


def default_of(slot: Slot, owner: Signature, span: Span, frame: Frame) -> Any:
    """The value of a slot that the call left out."""
    if slot.default is Default.CURRENT_IF_ANY:
        return frame.current.get(slot.kinds[0])
    if slot.default is Default.CURRENT:
        kind = slot.kinds[0]
        if kind not in frame.current:
            raise fault(span, f"`{owner.name}` needs {kind.value}, and there is none yet", CURRENT_KINDS[kind])
        return [frame.current[kind]] if slot.many else frame.current[kind]
    if slot.default is Default.REQUIRED:
        hint = f"for example: {owner.example.splitlines()[-1]}" if owner.example else f"add `{slot.name}=...`"
        raise fault(span, f"`{owner.name}` needs `{slot.name}`: {slot.expectation()}", hint)
    if isinstance(slot.default, str) and slot.default in slot.choice_named:
        return _word(Word(slot.default, span), slot, span, frame)
    return slot.default
