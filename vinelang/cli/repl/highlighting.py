"""Colours for the text at the prompt, from the language's own tokens."""

from collections.abc import Callable

from lark import Token
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from vinelang.cli.repl.cursor import signatures
from vinelang.runtime.frames import Scope
from vinelang.runtime.signatures import Library
from vinelang.syntax.layout import OPENING_WORDS
from vinelang.syntax.parser import tokens_of

# The terminal's own sixteen colours, which suit its background.
STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "keyword": "ansimagenta",
        "verb": "ansiblue bold",
        "choice": "ansiblue",
        "option": "ansicyan",
        "text": "ansigreen",
        "number": "ansiyellow",
        "comment": "ansibrightblack",
        "slot": "bold underline",
    }
)
_BY_TYPE = {
    **dict.fromkeys(("USING", "ON", "AND", "OR", "NOT", "IN"), "class:keyword"),
    **dict.fromkeys(("NUMBER", "DATE", "TRUE", "FALSE", "NONE"), "class:number"),
    "TEXT": "class:text",
}


class Highlighter(Lexer):
    def __init__(self, library: Library, scope: Scope) -> None:
        self._library, self._scope = library, scope

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: self._line(document.lines[number]) if number < len(document.lines) else []

    def _line(self, line: str) -> StyleAndTextTuples:
        """No token spans lines, so each line is coloured alone."""
        tokens = tokens_of(line)
        fragments: StyleAndTextTuples = []
        done = 0
        for at, token in enumerate(tokens):
            fragments.append(("", line[done : token.start_pos]))
            if token.type == "STRAY" and token == '"':
                return [*fragments, ("class:text", line[token.start_pos :])]
            fragments.append((self._style(token, tokens[:at], tokens[at + 1 : at + 2]), str(token)))
            done = token.end_pos or 0
        return [*fragments, ("class:comment", line[done:])]

    def _style(self, token: Token, before: list[Token], after: list[Token]) -> str:
        starts = before[-1:] in ([], ["{"])
        if token.type != "NAME":
            return "class:keyword" if starts and token.type in OPENING_WORDS else _BY_TYPE.get(token.type, "")
        if after == ["="]:
            return "" if starts or before[-1].type in OPENING_WORDS else "class:option"
        is_called = after == ["("] and after[0].start_pos == token.end_pos
        if token in signatures(self._library, self._scope) and (starts or is_called or before[1:] == ["="]):
            return "class:verb"
        is_function = is_called and token in self._library.functions
        return "class:choice" if is_function or token in self._library.choices else ""
