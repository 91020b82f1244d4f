"""A script as a document: its comments are the prose, and its statements are coloured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from vinelang.display.html import escaped, escaped_lines
from vinelang.syntax import nodes

_LINE_END = re.compile(r"\r\n|\r|\n")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMENT_OR_KEYWORD = re.compile(r"(#[^\r\n]*)|\b(let|param|use|def|for|return|using|on|and|or|not|in)\b")
_LONGEST_TITLE = 80


@dataclass(frozen=True)
class Passage:
    """The lines before a statement, which are comments or blank, and the statement as HTML."""

    lines_before: list[str]
    code: str


def passages(script: nodes.Script) -> list[Passage]:
    """One for each statement, and a last one for the comments at the end."""
    text, position = script.source.text, 0
    found: list[Passage] = []
    for statement in script.statements:
        rest = _REST_OF_LINE.match(text, statement.span.end)
        assert rest is not None
        lines = _LINE_END.split(text[position : statement.span.start])[bool(found) : -1]
        found.append(Passage(lines, "".join(_coloured(statement, rest.end()))))
        position = rest.end()
    return [*found, Passage(_LINE_END.split(text[position:]), "")]


def take_title(lines: list[str]) -> str | None:
    """Remove the opening comment from `lines` and return it, if it is one short line."""
    if lines and lines[0].startswith("#!"):
        del lines[0]
    stands_alone = bool(lines) and not (lines[1:] and lines[1].strip("# \t"))
    title = lines[0].strip("# \t") if stands_alone else ""
    if not 0 < len(title) <= _LONGEST_TITLE:
        return None
    del lines[0]
    return title.removesuffix(".")


def prose(lines: list[str]) -> str:
    """`## text` is a heading, an indented comment keeps its layout, and the others run on as paragraphs."""
    pieces = []
    for tag, group in groupby((line.strip() for line in lines), _tag):
        texts = [line.lstrip("#") for line in group]
        if tag == "pre":
            pieces.append(f'<pre class="prose">{escaped_lines(chr(10).join(texts))}</pre>')
        elif tag is not None:
            pieces.append(f'<{tag} class="prose">{escaped(" ".join(" ".join(texts).split()))}</{tag}>')
    return "".join(pieces)


def _tag(line: str) -> str | None:
    if not line.strip("#-=* \t"):
        return None
    return "h2" if line.startswith("## ") else "pre" if line.startswith(("#  ", "#\t")) else "p"


def _coloured(statement: nodes.Node, end: int) -> Iterator[str]:
    text, position = statement.span.source.text, statement.span.start
    for (start, stop), role in sorted(_roles(statement).items()):
        if start >= position:
            yield from _between_words(text[position:start])
            yield _marked(text[start:stop], role)
            position = stop
    yield from _between_words(text[position:end])


def _roles(statement: nodes.Node) -> dict[tuple[int, int], str]:
    """The class of each name and literal, by its place."""
    roles: dict[tuple[int, int], str] = {}
    for node in statement.walk():
        match node:
            case nodes.Call(callee=word):
                roles[word.span.start, word.span.end] = "verb"
            case nodes.Pair(key=word):
                roles[word.span.start, word.span.end] = "keyword" if word.text in ("using", "on") else "option"
            case nodes.Literal() | nodes.Name():
                roles.setdefault((node.span.start, node.span.end), "literal" if isinstance(node, nodes.Literal) else "")
    return roles


def _between_words(text: str) -> Iterator[str]:
    position = 0
    for found in _COMMENT_OR_KEYWORD.finditer(text):
        yield escaped_lines(text[position : found.start()])
        yield _marked(found.group(), "comment" if found.group(1) else "keyword")
        position = found.end()
    yield escaped_lines(text[position:])


def _marked(text: str, role: str) -> str:
    return f'<span class="{role}">{escaped_lines(text)}</span>' if role else escaped_lines(text)
