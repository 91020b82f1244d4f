"""The REPL. `loop` reads and runs entries; `prompt` and the modules that it imports are the line editor."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vinelang.cli.terminal import Terminal
    from vinelang.session import Session


def interact(session: Session, terminal: Terminal, first: Callable[[], object] | None = None) -> None:
    """Run what the user enters until they quit. `terminal` must be, or stand behind, the session's output.

    `first` runs a script before the prompt; a fault or Ctrl-C in it is met as at the prompt.
    Piped input runs to its end, and exits with status 1 if any of it failed.
    """
    from vinelang.cli.repl.loop import Repl  # `vinelang run` imports this package for its journal

    Repl(session, terminal).run(first)
