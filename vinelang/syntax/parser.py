"""Script text to a syntax tree, one statement at a time, so that one mistake hides no other."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedToken

from vinelang.syntax import layout, mistakes, nodes
from vinelang.syntax.builder import Builder, token_span
from vinelang.syntax.diagnostics import Source, Span, VineError, fault

MAX_SCRIPT_CHARACTERS = 1_000_000
MAX_ERRORS = 50

# Lark keeps its parse tables here if it may, and rebuilds them when the grammar changes. Its own default is the
# shared temporary folder, which is no place for a pickle.
_TABLES = Path(__file__).with_name("__pycache__") / "grammar.tables"


def build_parser(*, strict: bool = False) -> Lark:
    with suppress(OSError):
        _TABLES.parent.mkdir(exist_ok=True)
    return Lark(
        (files("vinelang") / "grammar" / "vinelang.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["statement", "expression"],
        postlex=layout.KeepLayoutTokens(),
        propagate_positions=True,
        strict=strict,
        cache=False if strict else str(_TABLES),
    )


_parser = cache(build_parser)


def parse(source: Source) -> nodes.Script:
    """The script's tree. A statement with a syntax error is in it as `Broken`."""
    statements: list[nodes.Node] = []
    errors = 0
    for statement in _split(source):
        try:
            statements.append(_parse_statement(source, statement))
        except VineError as error:
            span = _span_of(source, statement.tokens)
            statements.append(nodes.Broken(span, error.diagnostics[0], _target(statement.tokens)))
            errors += 1
            if errors == MAX_ERRORS:
                break
    return nodes.Script(source, tuple(statements))


def parse_expression(source: Source) -> nodes.Node | None:
    """The tree of a text that is exactly one expression, or None."""
    statements = list(_split(source))
    tree = _feed(statements[0].tokens, "expression") if len(statements) == 1 else None
    return Builder(source).build(tree) if isinstance(tree, Tree) else None


def _split(source: Source) -> Iterator[layout.Statement]:
    if len(source.text) > MAX_SCRIPT_CHARACTERS:
        message = f"the script is longer than the limit of {MAX_SCRIPT_CHARACTERS:,} characters"
        raise fault(Span(source, 0, 1), message, "keep data in a file, and `load` it")
    return statements_of(source.text)


def tokens_of(text: str) -> list[Token]:
    """The tokens of any text, line ends included. A character that starts no token is a `STRAY`."""
    lexer = _parser().parse_interactive(text, "statement").lexer_thread  # `Lark.lex` would build a new one
    return list(lexer.lex(None))


def statements_of(text: str) -> Iterator[layout.Statement]:
    indent = "".join(takewhile(" \t".__contains__, text))
    return layout.statements([Token("NEWLINE", "\n" + indent), *tokens_of(text)])


def ends_too_soon(tokens: Sequence[Token]) -> bool:
    """Whether the tokens are the start of a statement, but not yet a whole one."""
    return _feed(tokens, "statement") == len(tokens)


def _parse_statement(source: Source, statement: layout.Statement) -> nodes.Node:
    tokens = statement.tokens
    bracket = statement.bad_bracket
    # An open quote swallows the brackets after it, so it is the truer cause.
    if bracket is not None and not any(t.type == "STRAY" and t.line == bracket.line for t in tokens):
        raise mistakes.bracket_fault(source, statement, bracket)
    outcome = _feed(tokens, "statement")
    if isinstance(outcome, Tree):
        return Builder(source).build(outcome)
    _refuse_loose_expression(source, tokens, outcome)
    raise mistakes.unexpected_fault(source, tokens, outcome)


def _refuse_loose_expression(source: Source, tokens: Sequence[Token], stopped_at: int) -> None:
    ends = [at for at, token in enumerate(tokens) if token.type in ("_END", "LBRACE", "RBRACE")]
    start = max((at + 1 for at in ends if at < stopped_at), default=0)
    line = tokens[start : min((at for at in ends if at >= stopped_at), default=len(tokens))]
    types = [token.type for token in line[:3]]
    named = types[:2] == ["NAME", "EQUAL"]
    value = line[2:] if named else line
    if types != ["NAME", "COMPARE", "MINUS"] and isinstance(_feed(value, "expression"), Tree):
        raise mistakes.loose_expression_fault(_span_of(source, value), str(line[0]) if named else None)


def _feed(tokens: Sequence[Token], start: str) -> Tree[Token] | int:
    """The parse tree, or the position of the first token that does not fit."""
    parser = _parser().parse_interactive(start=start)
    for position, token in enumerate([*tokens, Token("$END", "")]):
        try:
            tree = parser.feed_token(token)
        except UnexpectedToken:
            return position
    return tree


def _span_of(source: Source, tokens: Sequence[Token]) -> Span:
    return token_span(source, tokens[0]).to(token_span(source, tokens[-1]))


def _target(tokens: Sequence[Token]) -> str | None:
    """The name that a broken statement meant to define."""
    match [token.type for token in tokens[:2]]:
        case ["NAME", "EQUAL"]:
            return str(tokens[0])
        case ["LET" | "PARAM" | "DEF", "NAME"]:
            return str(tokens[1])
    return None
