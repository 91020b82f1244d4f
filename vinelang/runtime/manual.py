"""Help, written from the signatures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vinelang.display.summary import Summary
from vinelang.errors import InputError, suggestion
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Library, Signature, Slot
from vinelang.runtime.values import spell
from vinelang.syntax import nodes


def default_text(slot: Slot) -> str | None:
    """A slot's default as a script would write it; None if the slot must be given."""
    if slot.default is Default.REQUIRED:
        return None
    if slot.default in (Default.CURRENT, Default.CURRENT_IF_ANY):
        return f"the current {slot.kinds[0].noun}"
    if isinstance(slot.default, nodes.Node):
        return slot.default.span.text
    return slot.default if slot.default in slot.choice_named else spell(slot.default)


def usage(signature: Signature, *, brackets: bool = False) -> str:
    pieces = [f"{signature.extra.name}=expression ..."] if signature.extra else []
    for slot in signature.slots:
        default = default_text(slot)
        if slot.name in ("on", "using"):
            pieces.append(f"[{slot.name} ...]")
        elif slot.positional and not (brackets and default):
            pieces.append(slot.name + (", ..." if slot.many else ""))
        else:
            pieces.append(f"{slot.name}={default or '...'}")
    if brackets:
        return f"{signature.name}({', '.join(pieces)})" if pieces or signature.run else signature.name
    return " ".join([signature.name, *pieces])


def _topics(library: Library, definitions: Mapping[str, Signature]) -> dict[str, Signature]:
    return {**library.methods, **library.functions, **library.verbs, **definitions}


def require_topic(call: Invocation, topic: Any) -> None:
    topics = _topics(call.context.library, call.definitions)
    if isinstance(topic, str) and topic not in topics:
        hint = suggestion(topic, topics, "topics")
        raise InputError(f"there is no verb, method or function `{topic}`", hint, about=topic)


def help_on(topic: str | None, library: Library, definitions: Mapping[str, Signature]) -> Summary:
    if topic is None:
        verbs = {**library.verbs, **definitions}
        lines = [f"  {name}: {each.doc.split('. ')[0].rstrip('.')}" for name, each in verbs.items()]
        return Summary("Verbs", [*lines, "", f"Functions: {' '.join(library.functions)}", "", "For more: help vine"])
    signature = _topics(library, definitions)[topic]
    lines = [signature.doc, ""]
    for slot in filter(None, (signature.extra, *signature.slots)):
        default = default_text(slot)
        lines.append(f"  {slot.name}: {slot.expectation()}" + (f" (default: {default})" if default else ""))
        lines += [f"    {slot.doc}"] if slot.doc else []
        lines += [f"    {usage(method, brackets=True)}: {method.doc}" for method in slot.methods]
    if signature.parts:
        lines += ["", "Parts:", *(f"  {part.name}: {part.doc}" for part in signature.parts)]
    if signature.pictures:
        lines += ["", f"Pictures: {', '.join(signature.pictures)}"]
    if signature.example:
        lines += ["", "Example:", *(f"  {line}" for line in signature.example.splitlines())]
    return Summary(usage(signature, brackets=topic not in {**library.verbs, **definitions}), lines)
