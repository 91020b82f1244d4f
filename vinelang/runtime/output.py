"""Where a session's results, warnings and progress go."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from vinelang.display.picture import Picture
    from vinelang.display.summary import Summary


class Output:
    """The silent output of an embedded session. The command line has one that prints."""

    shows_summaries = False
    _statement: nodes.Node | None = None

    def begin(self, statement: nodes.Node) -> None:
        """A statement at the script's top level is about to be performed."""
        self._statement = statement

    def hands_back(self, call: nodes.Call) -> bool:
        """Whether a picture should be the value of this `plot`: it is a whole statement, which nobody watches."""
        match self._statement:
            case nodes.Command(target=None, action=action):
                return action.span == call.span and not self.shows_summaries
        return False

    def end(self, statement: nodes.Node, value: Any) -> None:
        """That statement succeeded."""

    def show(self, summary: Summary, value: Any = None) -> None:
        """What `show` and `help` produce, and the value that it is about."""

    def summarize(self, summary: Summary, value: Any) -> None:
        """What an unnamed statement produces."""
        if self.shows_summaries:
            self.show(summary, value)

    def draw(self, picture: Picture, file: str | None) -> None:
        """What `plot` produces, and the file that it was written to."""

    def warn(self, warning: Diagnostic) -> None:
        """Something that the user should know about their data."""

    def progress[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Pass on the items of a long job as they are finished."""
        yield from items

    def expect_kernels(self) -> None:
        """Called before a Numba kernel runs, which on first use means a wait for the compiler."""
