"""Where one entry at the prompt ends, and the next begins."""

from collections.abc import Iterable, Iterator, Sequence

from lark import Token

from vinelang.syntax.layout import CLOSERS, Statement
from vinelang.syntax.parser import ends_too_soon, statements_of, tokens_of

INDENT = "  "


def last_statement(text: str) -> Statement | None:
    """The statement that the text ends in. One with an open bracket takes in all the lines after it."""
    last = next((token for token in reversed(tokens_of(text)) if token.type != "NEWLINE"), None)
    reaching = (each for each in statements_of(text) if last and each.tokens[-1].end_pos == last.end_pos)
    return next(reaching, None)


def open_brackets(tokens: Sequence[Token]) -> list[Token]:
    opened: list[Token] = []
    for token in tokens:
        if token in CLOSERS:
            opened.append(token)
        elif token in CLOSERS.values() and opened:
            opened.pop()
    return opened


def is_unfinished(text: str) -> bool:
    """Whether more lines could make a whole statement of the text's last."""
    statement = last_statement(text)
    if statement is None or statement.too_deep:
        return False
    in_block = "{" in open_brackets(statement.tokens)  # a mistake must not leave the block's other lines to run alone
    return in_block or ends_too_soon(statement.tokens)


def next_indent(text: str) -> str:
    """The indentation of a line that follows the text."""
    statement = last_statement(text)
    if statement is None:
        return ""
    opened = open_brackets(statement.tokens)
    if not opened:
        return "" if statement.tokens[-1] == "}" else INDENT
    inner = innermost(statement.tokens)
    goes_on = opened[-1] == "{" and bool(inner) and ends_too_soon(inner)
    return INDENT * (len(opened) + goes_on)


def innermost(tokens: Sequence[Token]) -> Sequence[Token]:
    """Of a statement with blocks, the tokens of the last statement in them."""
    start = max((at + 1 for at, token in enumerate(tokens) if token.type in ("_END", "LBRACE")), default=0)
    return tokens[start:]


def grouped(lines: Iterable[str]) -> Iterator[str]:
    """Piped lines as entries: a statement each, with the comments above it. Each waits for the line after it."""
    entry = comments = ""
    for line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            comments += line
            continue
        statement = last_statement(entry + comments + line) if entry and not line.startswith(":") else None
        if entry and (statement is None or (statement.tokens[0].start_pos or 0) >= len(entry)):
            yield entry
            entry = ""
        entry, comments = entry + comments + line, ""
        if line.startswith(":"):
            yield entry
            entry = ""
    if entry:
        yield entry
