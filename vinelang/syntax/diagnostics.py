"""Places in a script, and the one record in which every fault is reported."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from vinelang.errors import printable

_LINE_END = re.compile(r"\r\n|\r|\n")
_CONTEXT = 100  # characters shown on each side of the caret's start


@dataclass(frozen=True, eq=False)
class Source:
    """A script. `folder` is where its `use "file.vine"` looks."""

    text: str = field(repr=False)
    name: str = "<script>"
    folder: Path = Path()


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return len(self._lines_before())

    @property
    def column(self) -> int:
        return len(self._lines_before()[-1]) + 1

    def to(self, other: Span) -> Span:
        return Span(self.source, self.start, other.end)

    def excerpt(self) -> tuple[str, str]:
        """The first line of the span, and the carets that go under it."""
        before = self._lines_before()[-1]
        after = _LINE_END.split(self.source.text[self.start : self.start + _CONTEXT], maxsplit=1)[0]
        if len(before) > _CONTEXT:
            before = "..." + before[-_CONTEXT:]
        marked = after[: self.end - self.start]
        before, marked, after = (printable(text.replace("\t", "    ")) for text in (before, marked, after))
        return before + after, " " * _width(before) + "^" * max(1, _width(marked))

    def _lines_before(self) -> list[str]:
        return _LINE_END.split(self.source.text[: self.start])

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text
    )


@dataclass(frozen=True)
class Diagnostic:
    """A cause, its place and its fixes. Only a fault outside any script has no span."""

    span: Span | None
    message: str
    hints: tuple[str, ...] = ()
    severity: str = "error"

    def __str__(self) -> str:
        heading = f"{self.severity}: {self.message}"
        lines = [heading]
        if self.span is not None:
            number = str(self.span.line)
            text, carets = self.span.excerpt()
            lines = [f"{self.span}: {heading}", f"  {number} | {text}", f"  {' ' * len(number)} | {carets}"]
        return "\n".join(map(printable, [*lines, *(f"  hint: {hint}" for hint in self.hints)]))


class VineError(Exception):
    """A fault in a script or its data."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def fault(span: Span | None, message: str, *hints: str) -> VineError:
    return VineError(Diagnostic(span, message, hints))
