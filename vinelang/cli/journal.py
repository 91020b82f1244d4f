"""The statements that succeeded. One that fails is undone, so that these alone explain the session's state."""

from vinelang.runtime.frames import Scope
from vinelang.syntax import nodes


class Journal:
    def __init__(self) -> None:
        self.statements: list[nodes.Node] = []
        self._scope: Scope | None = None
        self._before: Scope | None = None
        self._latest: nodes.Node | None = None

    def follow(self, scope: Scope) -> None:
        """From now on, a statement that changes `scope` can be undone."""
        self._scope = scope

    def begin(self, statement: nodes.Node) -> None:
        self._before, self._latest = self._scope and self._scope.copy(), statement

    def end(self, statement: nodes.Node) -> None:
        self.statements.append(statement)

    def undo_unfinished(self) -> None:
        """Forget what a statement had set when it failed."""
        if self.statements[-1:] != [self._latest]:
            self._restore()

    def take_back(self, statement: nodes.Node) -> None:
        """Undo a statement, if it succeeded and nothing has run since."""
        if statement is self._latest and self.statements[-1:] == [statement]:
            self.statements.pop()
            self._restore()

    def _restore(self) -> None:
        if self._scope and self._before:
            for name, saved in vars(self._before).items():
                live = getattr(self._scope, name)
                if isinstance(live, dict):  # in place, since recipes and definitions refer to these
                    live.clear()
                    live.update(saved)
        self._before = self._latest = None
