"""A session's output in a terminal: results to standard output, all else to standard error."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from vinelang.cli.journal import Journal
from vinelang.display.summary import Summary
from vinelang.runtime.output import Output
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from rich.progress import Progress

    from vinelang.display.picture import Picture


class Terminal(Output):
    """When `quiet`, only `show`, `help` and warnings print."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.shows_summaries = not quiet
        self._quiet = quiet
        self._printed_a_block: bool | None = None
        self._watching_compiler = False
        self._at_prompt = False
        self._bars: list[Progress] = []
        self.journal = Journal()

    def take_over(self, *, at_prompt: bool) -> None:
        """The REPL starts. A user at its prompt wants to see each result, and may be shown a window."""
        self.stop_progress()
        if at_prompt:
            self._at_prompt, self._quiet, self.shows_summaries = True, False, True

    def start_afresh(self) -> None:
        """A prompt stands between what was printed and what comes next, so they need no blank line."""
        self._printed_a_block = None

    def begin(self, statement: nodes.Node) -> None:
        self.journal.begin(statement)

    def end(self, statement: nodes.Node, value: Any) -> None:
        self.journal.end(statement)

    def draw(self, picture: Picture, file: str | None) -> None:
        if file is None:
            from vinelang.cli.viewing import show_picture

            show_picture(picture.encoded("png"), may_open_window=self._at_prompt)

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

    def progress[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        if self._quiet or not sys.stderr.isatty():
            yield from items
            return
        from rich import progress
        from rich.console import Console

        columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
            self._bars.append(bar)
            yield from bar.track(items, total)
        self._bars.remove(bar)

    def stop_progress(self) -> None:
        """Take away the bar of a job that was left halfway, and give the cursor back."""
        while self._bars:
            self._bars.pop().stop()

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
