"""The help of a `def`, from the comment lines directly above it."""

from itertools import takewhile
from typing import NamedTuple

from vinelang.syntax import nodes

_MOST_CHARACTERS = 10_000  # looked at above each def, so that many defs in a long script stay quick


class Documentation(NamedTuple):
    text: str
    parameters: dict[str, str]
    example: str


def documentation(node: nodes.Def) -> Documentation:
    """A line that starts with a parameter's name and a colon describes it, and `Example:` starts the example."""
    start = node.span.start
    above = (node.span.source.text[max(0, start - _MOST_CHARACTERS) : start] + "def").splitlines()[:-1]
    comments = list(takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(above))))
    names = [each.name for each in node.parameters]
    sections: dict[str, list[str]] = {"": [], "Example": []}
    section = ""
    for comment in reversed(comments):
        line = comment.lstrip("#").strip()
        head, colon, rest = line.partition(":")
        if colon and head in (*names, "Example") and section != "Example":
            section, line = head, rest.strip()
        sections.setdefault(section, []).extend([line] if line else [])
    text, example = " ".join(sections.pop("")), "\n".join(sections.pop("Example"))
    return Documentation(text, {name: " ".join(lines) for name, lines in sections.items()}, example)
