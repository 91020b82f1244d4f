"""Where the cursor stands in a half-typed statement: in which calls, and at which of their slots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lark import Token

from vinelang.cli.repl.entries import innermost, last_statement
from vinelang.runtime.frames import Scope
from vinelang.runtime.signatures import OPEN, OPERAND, Library, Signature, Slot
from vinelang.syntax.parser import tokens_of

_MARK = "_"  # typed at the cursor, it joins the word there or becomes one
_VALUE_ENDS = frozenset(
    {"NAME", "PART", "COLUMN", "TEXT", "NUMBER", "DATE", "TRUE", "FALSE", "NONE", "RPAR", "RSQB", "DOT"}
)


@dataclass
class Level:
    """A statement, or a bracket that is open in it."""

    opener: str  # the bracket's token type; empty for the statement
    signature: Signature | None = None
    outer: Slot = OPEN  # what a list, a group or a plain value is for
    owner: str = ""  # the name that touches the bracket
    position: int = 0
    key: str | None = None
    given: set[str] = field(default_factory=set)
    first_name: str | None = None

    @property
    def slot(self) -> Slot | None:
        """The slot that the value at the cursor fills."""
        if self.signature is None:
            return None if self.opener == "_CALL" else self.outer
        if self.key is not None:
            return self.signature.slot_named.get(self.key, self.signature.extra)
        slots = [slot for slot in self.signature.slots if slot.positional]
        if slots and (self.position < len(slots) or slots[-1].many):
            return slots[min(self.position, len(slots) - 1)]
        return None


@dataclass(frozen=True)
class Cursor:
    word: str  # what is typed so far of the name, or of the text after `quote`
    before: Sequence[Token]  # the innermost statement's tokens up to that word
    levels: Sequence[Level]
    quote: str = ""
    closed: Level | None = None  # the bracket that closes right before the word

    @property
    def follows_value(self) -> bool:
        """Whether a value has just ended, so that only an option can come."""
        verb_at = _verb_position(self.before)
        return len(self.before) > verb_at + 1 and self.before[-1].type in _VALUE_ENDS

    @property
    def wants_verb(self) -> bool:
        return len(self.before) == _verb_position(self.before)


def signatures(library: Library, scope: Scope) -> Mapping[str, Signature]:
    """The verbs that a statement can start with."""
    return {**library.verbs, **{name: each.signature for name, each in scope.definitions.items()}}


def cursor_after(text: str, library: Library, scope: Scope) -> Cursor | None:
    """The cursor at the end of `text`; None in a comment."""
    line_start = text.rfind("\n") + 1
    for token in tokens_of(text[line_start:]):
        if token.type == "STRAY" and token in '"`':
            at = line_start + (token.start_pos or 0)
            cursor = cursor_after(text[:at] + " ", library, scope)
            return cursor and replace(cursor, word=text[at + 1 :], quote=str(token))
    statement = last_statement(text + _MARK)
    if statement is None or statement.tokens[-1].end_pos != len(text) + 1:
        return None
    *tokens, word = statement.tokens
    if tokens and tokens[-1].type in _VALUE_ENDS and tokens[-1].end_pos == word.start_pos and word.type != "PART":
        tokens, word = tokens[:-1], Token("NAME", tokens[-1] + word)  # still in that value, as in `window=20`
    before = innermost(tokens)
    levels, closed = _levels(before, library, signatures(library, scope))
    return Cursor(word[:-1], before, levels, closed=closed)


def _verb_position(tokens: Sequence[Token]) -> int:
    return 2 if [token.type for token in tokens[:2]] == ["NAME", "EQUAL"] else 0


def _levels(
    tokens: Sequence[Token], library: Library, verbs: Mapping[str, Signature]
) -> tuple[list[Level], Level | None]:
    verb_at = _verb_position(tokens)
    types = [token.type for token in tokens[verb_at : verb_at + 2]]
    has_verb = types[:1] == ["NAME"] and types[1:] not in (["_CALL"], ["_CELL"])
    levels = [Level("", verbs.get(tokens[verb_at]) if has_verb else None)]
    closed = None
    for at in range(verb_at + has_verb, len(tokens)):
        token, previous, level = tokens[at], str(tokens[at - 1]), levels[-1]
        was_closed, closed = closed, None
        if token.type == "_CALL":
            own = {method.name: method for method in (level.slot or OPEN).methods}
            known = {**library.methods, **verbs, **library.functions, **own}
            levels.append(Level(token.type, known.get(previous), owner=previous))
        elif token.type == "_CELL":
            levels.append(Level(token.type, owner="" if was_closed else previous))
        elif token.type in ("LPAR", "LSQB"):
            levels.append(Level(token.type, outer=level.slot or OPERAND))
        elif token.type in ("RPAR", "RSQB") and len(levels) > 1:
            closed = levels.pop()
        elif token.type == "COMMA":
            level.position, level.key = level.position + 1, None
        elif token.type in ("EQUAL", "USING", "ON"):
            level.key = previous if token.type == "EQUAL" else str(token)
            level.given.add(level.key)
        elif token.type == "NAME" and level.first_name is None:
            level.first_name = str(token)
    return levels, closed
