"""The reference page, written from the signatures: `python -m vinelang.cli.reference > docs/reference.md`."""

from vinelang.runtime.manual import default_text, usage
from vinelang.runtime.signatures import Library, Signature
from vinelang.verbs import LIBRARY

_OPENING = """# Reference

Every verb, method and function, as `help` gives them. `make reference` writes this page from their signatures.
The examples assume weekly returns of AAPL, MSFT, KO and XOM as the current table, and their sectors.
"""


def _table(heads: list[str], rows: list[list[str]]) -> list[str]:
    lines = [heads, ["---"] * len(heads), *rows]
    return (
        [*("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines), ""] if rows else []
    )


def _methods(signature: Signature) -> list[Signature]:
    own = [method for slot in signature.slots for method in slot.methods]
    return list(dict.fromkeys(each for method in own for each in (method, *_methods(method))))


def _callable_rows(signatures: list[Signature]) -> list[list[str]]:
    return [
        [
            f"`{usage(each, brackets=True)}`",
            " ".join([each.doc, *(f"`{slot.name}`: {slot.doc}" for slot in each.slots)]),
        ]
        for each in signatures
    ]


def _verb_lines(verb: Signature) -> list[str]:
    slots = [
        [f"`{slot.name}`", slot.expectation(), default_text(slot) or "", slot.doc]
        for slot in filter(None, (verb.extra, *verb.slots))
    ]
    return [
        *(f"## {verb.name}", "", verb.doc, "", "```text", verb.example, "```", ""),
        *_table(["Slot", "Takes", "Default", "Meaning"], slots),
        *_table(["Method", "Meaning"], _callable_rows(_methods(verb))),
        *_table(["Part", "Meaning"], [[f"`{part.name}`", part.doc] for part in verb.parts]),
        *([f"Pictures: {', '.join(verb.pictures)}.", ""] if verb.pictures else []),
    ]


def reference_page(library: Library = LIBRARY) -> str:
    index = " · ".join(f"[{name}](#{name})" for name in [*library.verbs, "functions"])
    verbs = [line for verb in library.verbs.values() for line in _verb_lines(verb)]
    functions = _table(["Function", "Meaning"], _callable_rows(list(library.functions.values())))
    return "\n".join([_OPENING, index, "", *verbs, "## Functions", "", *functions])


if __name__ == "__main__":
    print(reference_page(), end="")
