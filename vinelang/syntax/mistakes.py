"""Words for a syntax error: what was met, and the likeliest fix."""

from collections.abc import Sequence

from lark import Token

from vinelang.syntax.builder import token_span
from vinelang.syntax.diagnostics import Source, Span, VineError, fault
from vinelang.syntax.layout import CLOSERS, MAX_NESTING, Statement

_QUOTES = 'put text in straight double quotes: "like this"'
_STRAY_HINTS = {
    '"': 'end the text with `"` on the same line',
    "`": "end the column's name with a backtick on the same line",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`, or `!=` to compare",
    ";": "put each statement on its own line",
    "$": "take a part with a dot: `fit.covariance`",
    "%": "`%` must touch its number: `5%`",
    "\\": "put a path in double quotes; to continue a statement, just indent the next line",
    **dict.fromkeys("'\u2018\u2019\u201c\u201d", _QUOTES),
}
RESERVED = frozenset({"USING", "ON", "AND", "OR", "NOT", "IN", "TRUE", "FALSE", "NONE"})
_FORMS = {
    "LET": "let name = value",
    "PARAM": "param name = value",
    "USE": 'use name` or `use "file.vine"',
    "DEF": "def name(a, b=1) { statements }",
    "FOR": "for name in list { statements }",
    "RETURN": "return value",
}


def bracket_fault(source: Source, statement: Statement, bracket: Token) -> VineError:
    span = token_span(source, bracket)
    if statement.too_deep:
        message = f"brackets are nested more than {MAX_NESTING} deep"
        return fault(span, message, "name the inner values with `let`")
    if bracket in CLOSERS:
        return fault(span, f"this `{bracket}` is never closed", f"add the matching `{CLOSERS[bracket]}`")
    return fault(span, f"this `{bracket}` closes nothing", "remove it, or add the bracket that opens it")


def loose_expression_fault(span: Span, target: str | None = None) -> VineError:
    text = span.text if len(span.text) <= 40 and "\n" not in span.text else "..."
    if target is not None:
        return fault(span, "a plain value needs `let`", f"write `let {target} = {text}`")
    hint = f"write `show {text}` to print it, or `let name = {text}` to keep it"
    return fault(span, "an expression is not a statement", hint)


def unexpected_fault(source: Source, tokens: Sequence[Token], position: int) -> VineError:
    """The fault for a parse that stopped at `tokens[position]`, or at the end if that is past the last."""
    start = max((at + 1 for at in range(position) if tokens[at].type in ("_END", "LBRACE")), default=0)
    before = tokens[start:position]
    if position == len(tokens) or tokens[position].type == "_END":
        last = tokens[position - 1]
        hint = _form_hint(before, "finish it, or indent the next line to continue there")
        return fault(token_span(source, last), f"the statement ends too soon, after `{last}`", hint)
    token = tokens[position]
    hint = _hint(before, token, [each.type for each in tokens[position + 1 : position + 3]])
    return fault(token_span(source, token), f"unexpected `{token}`", hint)


def _hint(before: Sequence[Token], token: Token, coming: list[str]) -> str:
    depth = sum((each in ("(", "[")) - (each in (")", "]")) for each in before)
    recent = [each.type for each in before[-2:]]
    if token.type == "STRAY":
        return _STRAY_HINTS.get(token, "put a name with such characters in backticks, or text in quotes")
    if depth == 0 and (
        (token == "," and coming[1:] == ["EQUAL"])
        or (token == "=" and recent == ["COMMA", "NAME"])
        or (token.type in ("USING", "ON") and recent[-1:] == ["COMMA"])
    ):
        return "options take no commas; remove the comma"
    if depth == 0 and before and token.line != before[0].line:
        return "this line is indented, so it continues the statement above; unindent it to start a new one"
    if len(before) == 1 and token == "<" and coming[:1] == ["MINUS"]:
        return "assign with `=`"
    if token.type in RESERVED and (not before or before[-1].type in (*_FORMS, "COMMA", "COMPARE")):
        return f"`{token}` is a reserved word; choose another name, or put a column's name in backticks"
    if token.type == "COMPARE" and any(each.type == "COMPARE" for each in before):
        return "join comparisons with `and`: `1 < x and x < 5`"
    if token == "=" and recent != ["LET"]:
        return _form_hint(before, "compare with `==`")
    if token == "*" and recent[-1:] == ["STAR"]:
        return "write a power with `^`"
    if depth == 0 and recent[-1:] == ["RPAR"] and _is_one_call(before):
        return "a verb with brackets takes all its options inside them: `vine(D, refine=false)`"
    if depth > 0:
        return "inside brackets, separate values and options with commas"
    return _form_hint(before, "the form is `verb value, value key=value`; put a name with spaces in backticks")


def _is_one_call(tokens: Sequence[Token]) -> bool:
    types = [each.type for each in tokens[:4]]
    return types[:2] == ["NAME", "_CALL"] or types == ["NAME", "EQUAL", "NAME", "_CALL"]


def _form_hint(before: Sequence[Token], otherwise: str) -> str:
    if before and before[0].type in _FORMS and not any(each.type in ("EQUAL", "IN") for each in before):
        return f"the form is `{_FORMS[before[0].type]}`"
    if len(before) > 3 and before[0].type in ("LET", "PARAM") and before[-1].type == "NAME":
        return "in an expression, a verb takes brackets: `vine(D, refine=false)`"
    return otherwise
