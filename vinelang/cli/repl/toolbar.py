"""The lines under the prompt: the signature of the call at the cursor, and what its slot takes."""

import textwrap

from prompt_toolkit.formatted_text import StyleAndTextTuples

from vinelang.cli.repl.cursor import Cursor, Level, cursor_after, signatures
from vinelang.cli.repl.entries import is_unfinished
from vinelang.errors import printable
from vinelang.runtime.frames import Scope
from vinelang.runtime.manual import slot_usage
from vinelang.runtime.signatures import Library, Signature, Slot

_KEYS = "Tab completes. Alt-Enter adds a line. help, :vars, :save FILE, Ctrl-D quits."
_UNFINISHED = "The statement goes on until it is whole. Ctrl-C drops it."
_MOST_NOTE_LINES = 2


def toolbar(before: str, library: Library, scope: Scope, width: int) -> StyleAndTextTuples:
    """For a cursor after the text `before`."""
    cursor = cursor_after(before, library, scope)
    level = cursor and next((each for each in reversed(cursor.levels) if each.signature), None)
    if cursor and cursor.wants_verb and (verb := signatures(library, scope).get(cursor.word)):
        return [*_usage(verb, None, False, width), _note(verb.doc, width)]
    if not (cursor and level and level.signature):
        return [("", _UNFINISHED if "\n" in before and is_unfinished(before) else _KEYS)]
    slot = _slot_at(cursor, level, level.signature)
    note = _about(slot) if slot else level.signature.doc
    return [*_usage(level.signature, slot, bool(level.opener), width), _note(note, width)]


def _about(slot: Slot) -> str:
    takes = "" if slot.is_open and slot.doc else f"Takes {slot.expectation()}."
    return " ".join(filter(None, [f"{slot.name}:", slot.doc, takes]))


def _slot_at(cursor: Cursor, level: Level, signature: Signature) -> Slot | None:
    is_innermost = level is cursor.levels[-1]
    if is_innermost and level.key is None and cursor.word in signature.slot_named:
        return signature.slot_named[cursor.word]
    return signature.slot_named.get(cursor.word) if is_innermost and cursor.follows_value else level.slot


def _usage(signature: Signature, current: Slot | None, brackets: bool, width: int) -> StyleAndTextTuples:
    pieces = slot_usage(signature, brackets=brackets)
    fragments: StyleAndTextTuples = [("class:verb", signature.name), ("", "(" * brackets)]
    column = len(signature.name) + brackets
    for position, (name, piece) in enumerate(pieces.items()):
        piece = printable(piece)
        if column + len(piece) + 3 > width:
            gap, column = "," * (brackets and position > 0) + "\n  ", 2 + len(piece)
        else:
            gap = ", " * (position > 0) if brackets else " "
            column += len(gap + piece)
        fragments += [("", gap), ("class:slot" if current and name == current.name else "", piece)]
    return [*fragments, ("", ")" * brackets)]


def _note(text: str, width: int) -> tuple[str, str]:
    lines = textwrap.wrap(printable(text), max(width - 1, 10), max_lines=_MOST_NOTE_LINES, placeholder=" ...")
    return "", "\n" + "\n".join(lines)
