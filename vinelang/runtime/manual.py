"""Help, written from the signatures."""

from collections.abc import Mapping
from typing import Any

from vinelang.display.summary import Summary
from vinelang.errors import InputError, suggestion
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Library, Signature, Slot
from vinelang.runtime.values import spell
from vinelang.syntax import nodes

KEYWORDS = {
    name: Signature(name, doc, example=example)
    for name, doc, example in (
        ("let", "Keep a plain value under a name.", "let cap = 2 * 20%\nshow cap"),
        ("param", "As `let`, but `--set name=value` or a host may override it.", "param cap = 40%\nshow cap"),
        ("use", "Take definitions from the standard library, or from a file in quotes.", "use allocation\ncapm_rule"),
        ("def", "Define a verb.", "def capped(cap=40%) {\n  portfolio minvar max_weight=cap\n}\ncapped 30%"),
        ("for", "Repeat statements for each item of a list.", "for n in [1, 2] {\n  show n * 10\n}"),
        ("return", "End a `def` with a value.", "def twice(x) {\n  return 2 * x\n}\nshow twice(4)"),
    )
}


def default_text(slot: Slot) -> str | None:
    """A slot's default as a script would write it; None if the slot must be given."""
    if slot.default is Default.REQUIRED:
        return None
    if slot.default in (Default.CURRENT, Default.CURRENT_IF_ANY):
        return f"the current {slot.kinds[0].noun}"
    if isinstance(slot.default, nodes.Node):
        return slot.default.span.text
    return slot.default if slot.default in slot.choice_named else spell(slot.default)


def slot_usage(signature: Signature, *, brackets: bool = False) -> dict[str, str]:
    """Each slot as a usage line writes it, by its name."""
    pieces = {signature.extra.name: f"{signature.extra.name}=expression ..."} if signature.extra else {}
    for slot in signature.slots:
        default = default_text(slot)
        if slot.name in ("on", "using"):
            pieces[slot.name] = f"[{slot.name} ...]"
        elif slot.positional and not ((brackets and default) or isinstance(slot.default, nodes.Node)):
            pieces[slot.name] = slot.name + (", ..." if slot.many else "")
        else:
            pieces[slot.name] = f"{slot.name}={default or '...'}"
    return pieces


def usage(signature: Signature, *, brackets: bool = False) -> str:
    pieces = slot_usage(signature, brackets=brackets).values()
    if brackets:
        return f"{signature.name}({', '.join(pieces)})" if pieces or signature.run else signature.name
    return " ".join([signature.name, *pieces])


def topics_of(library: Library, definitions: Mapping[str, Signature]) -> dict[str, Signature]:
    return {**KEYWORDS, **library.methods, **library.functions, **library.verbs, **definitions}


def require_topic(call: Invocation, topic: Any) -> None:
    topics = topics_of(call.context.library, call.definitions)
    if isinstance(topic, str) and topic not in topics:
        hint = suggestion(topic, topics, "topics")
        raise InputError(f"there is no verb, method or function `{topic}`", hint, about=topic)


def gist(doc: str) -> str:
    """The first sentence of a description, without its full stop."""
    return doc.split(". ")[0].rstrip(".")


def help_on(topic: str | None, library: Library, definitions: Mapping[str, Signature]) -> Summary:
    if topic is None:
        verbs = {**library.verbs, **definitions}
        lines = [f"  {name}: {gist(each.doc)}" for name, each in verbs.items()]
        lines += ["", f"Methods: {' '.join(library.methods)}", "", f"Functions: {' '.join(library.functions)}"]
        return Summary(
            "Verbs", [*lines, "", f"Keywords: {' '.join(KEYWORDS)}", "", "For more, with an example: help vine"]
        )
    signature = topics_of(library, definitions)[topic]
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
