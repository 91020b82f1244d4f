"""Where a session's results, warnings and progress go."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from vinelang.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from vinelang.display.summary import Summary

Item = TypeVar("Item")


class Output:
    """The silent output of an embedded session. The command line has one that prints."""

    shows_summaries = False

    def show(self, summary: Summary) -> None:
        """What `show`, `help` and unnamed statements produce."""

    def warn(self, warning: Diagnostic) -> None:
        """Something that the user should know about their data."""

    def progress(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Pass on the items of a long job as they are finished."""
        yield from items

    def expect_kernels(self) -> None:
        """Called before a Numba kernel runs, which on first use means a wait for the compiler."""
