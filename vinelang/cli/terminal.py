"""A session's output in a terminal: results to standard output, all else to standard error."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from vinelang.display.summary import Summary
from vinelang.runtime.output import Item, Output
from vinelang.syntax.diagnostics import Diagnostic


class Terminal(Output):
    """When `quiet`, only `show`, `help` and warnings print."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.shows_summaries = not quiet
        self._quiet = quiet
        self._printed_a_block: bool | None = None
        self._watching_compiler = False

    def show(self, summary: Summary, value: Any = None) -> None:
        from vinelang.display.text import render

        text = render(summary, shutil.get_terminal_size((100, 24)).columns)
        is_block = "\n" in text
        if self._printed_a_block is not None and (is_block or self._printed_a_block):
            print()
        print(text, flush=True)
        self._printed_a_block = is_block

    def warn(self, warning: Diagnostic) -> None:
        print(warning, file=sys.stderr, flush=True)

    def progress(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        if self._quiet or not sys.stderr.isatty():
            yield from items
            return
        from rich import progress
        from rich.console import Console

        columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
            yield from bar.track(items, total)

    def expect_kernels(self) -> None:
        if not (self._quiet or self._watching_compiler):
            self._watching_compiler = True
            _announce_compiling()


def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _event: Any) -> None:
            if not self.said:
                self.said = True
                print("Compiling the numerical kernels. This happens once; later runs start at once.", file=sys.stderr)

        def on_end(self, _event: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
