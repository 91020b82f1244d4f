"""Importing the numerical libraries while the user types, so that the first statement need not."""

import threading
from contextlib import suppress
from importlib import import_module

# In small steps, since a statement waits for the one under way.
_MODULES = (
    "numpy",
    "pyarrow",
    "pandas",
    "vinelang.runtime.table",
    "vinelang.data.reading",
    "vinelang.data.returns",
    "numba",
    "scipy.linalg",
    "vinelang.results.vine",
    "vinelang.results.portfolio",
)


class Warmer:
    """Never imports beside a running statement: two threads in one package's circular imports can break it."""

    def __init__(self) -> None:
        self._waiting = list(_MODULES)
        self._paused = threading.Event()
        self._idle = threading.Event()  # not `Thread.join`, which after Ctrl-C may take a live thread for ended
        self._idle.set()

    def resume(self) -> None:
        if self._idle.is_set() and self._waiting:
            self._paused.clear()
            self._idle.clear()
            threading.Thread(target=self._work, name="warming").start()

    def pause(self) -> None:
        self._paused.set()
        self._idle.wait()

    def _work(self) -> None:
        while self._waiting and not self._paused.is_set():
            with suppress(Exception):  # the statement that needs the module will report it
                import_module(self._waiting.pop(0))
        self._idle.set()
