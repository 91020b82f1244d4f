"""What white space means: where a statement ends, and which brackets are calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lark import Token
from lark.lark import PostLex

MAX_NESTING = 50

CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPENING_WORDS = frozenset({"LET", "PARAM", "USE", "DEF", "FOR", "RETURN"})
_TOUCHING = {"LPAR": ("_CALL", ("NAME",)), "LSQB": ("_CELL", ("NAME", "RPAR", "RSQB", "PART"))}


class KeepLayoutTokens(PostLex):
    """Lark drops the terminals that no rule uses, unless a post-lexer asks for them."""

    always_accept = ("NEWLINE", "STRAY")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@dataclass(frozen=True)
class Statement:
    """The tokens of one top-level statement, and the bracket that spoils it, if any."""

    tokens: list[Token]
    bad_bracket: Token | None = None
    too_deep: bool = False


def statements(tokens: Sequence[Token]) -> Iterator[Statement]:
    """Split tokens, which must start with a line end, into top-level statements."""
    position = 0
    while position < len(tokens):
        if tokens[position].type == "NEWLINE":
            position += 1
        else:
            statement, position = _statement_at(tokens, position)
            yield statement


def _statement_at(tokens: Sequence[Token], start: int) -> tuple[Statement, int]:
    kept: list[Token] = []
    opened: list[int] = []
    outer_indents: list[int] = []
    indent = line_indent = _indent(tokens[start - 1])
    position = start
    while position < len(tokens):
        token = tokens[position]
        if token.type == "NEWLINE":
            position += 1
            continue
        starts_line = tokens[position - 1].type == "NEWLINE"
        if starts_line:
            line_indent = _indent(tokens[position - 1])
        starts_statement = not kept or kept[-1] == "{"
        in_brackets = bool(opened) and tokens[opened[-1]] != "{"
        if starts_line and not (starts_statement or in_brackets or token in ("{", "}")):
            starts_statement = line_indent <= indent or kept[-1] == "}"
            if starts_statement and not opened:
                break
            if starts_statement:
                kept.append(Token.new_borrow_pos("_END", "", tokens[position - 1]))
        if starts_statement:
            indent = line_indent
        kept.append(_retyped(token, kept[-1] if kept else None, starts_statement))
        if token in CLOSERS:
            opened.append(position)
            outer_indents.append(indent)
            if len(opened) > MAX_NESTING:
                return Statement(kept, token, too_deep=True), len(tokens)
        elif token in CLOSERS.values():
            if not opened:
                return Statement(kept, token), _next_start(tokens, start, position)
            if CLOSERS[tokens[opened[-1]]] != token:
                break
            opened.pop()
            indent = outer_indents.pop()
        position += 1
    if opened:
        return Statement(kept, tokens[opened[-1]]), _next_start(tokens, start, opened[-1])
    return Statement(kept), position


def _retyped(token: Token, previous: Token | None, starts_statement: bool) -> Token:
    if token.type in OPENING_WORDS and not starts_statement:
        return Token.new_borrow_pos("NAME", token.value, token)
    if token.type in _TOUCHING and previous is not None and previous.end_pos == token.start_pos:
        new_type, follows = _TOUCHING[token.type]
        if previous.type in follows:
            return Token.new_borrow_pos(new_type, token.value, token)
    return token


def _next_start(tokens: Sequence[Token], start: int, after: int) -> int:
    """Where to go on after a bad bracket: the next line that is indented no deeper than the statement."""
    indent = _indent(tokens[start - 1])
    for position in range(after + 1, len(tokens)):
        line_end, token = tokens[position - 1], tokens[position]
        is_text = token.type != "NEWLINE" and token not in CLOSERS.values()
        if line_end.type == "NEWLINE" and is_text and _indent(line_end) <= indent:
            return position
    return len(tokens)


def _indent(line_end: Token) -> int:
    return len(line_end.lstrip("\r\n").expandtabs())
