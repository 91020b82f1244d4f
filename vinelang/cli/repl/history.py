"""What was typed in earlier sessions, in a file that only its user can read."""

import os
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import FileHistory, History, InMemoryHistory


class _BestEffortHistory(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):  # a full disk is no reason to lose the statement
            super().store_string(string)


def user_history() -> History:
    """Kept in memory alone if `VINELANG_HISTORY` is empty, or the file cannot be used."""
    with suppress(OSError, RuntimeError):
        name = os.environ.get("VINELANG_HISTORY")
        if name is None:
            path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "vinelang" / "history"
        else:
            path = Path(name)
        if path.is_file() or not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.chmod(0o600)
            return _BestEffortHistory(path)
    return InMemoryHistory()
