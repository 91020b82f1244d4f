"""Ctrl-C that leaves the process fit for the next statement.

An exception in the middle of an import, or of Numba's bookkeeping, can leave that library broken for good. There the
interrupt waits: for the import to end, or for the compiler's next pass.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any

_RETRY_SECONDS = 0.03
_IMPORTER = "importlib._bootstrap"
_COMPILER = ("numba.", "llvmlite.")


class Interrupts:
    def __init__(self) -> None:
        self.requested = False
        self._active = False
        self._retry: threading.Timer | None = None
        self._watching_compiler = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        """Afterwards, `requested` says whether Ctrl-C was pressed."""
        self.requested, self._active = False, True
        previous = signal.signal(signal.SIGINT, self._on_signal)
        try:
            yield
        finally:
            self._active = False
            if self._retry is not None:
                self._retry.cancel()
                self._retry.join()
            signal.signal(signal.SIGINT, previous)

    @contextmanager
    def ignored(self) -> Iterator[None]:
        """For tidying up, which an impatient second Ctrl-C must not cut short."""
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)

    def _on_signal(self, _number: int, frame: FrameType | None) -> None:
        if not self._active:
            return
        self.requested = True
        modules = [str(each.f_globals.get("__name__")) for each, _ in walk_stack(frame)]
        importing = any(name.startswith(_IMPORTER) for name in modules)
        if not importing and "numba.core.event" in sys.modules:
            self._watch_compiler()
        if not (importing or any(name.startswith(_COMPILER) for name in modules)):
            raise KeyboardInterrupt
        if self._retry is not None:
            self._retry.cancel()
        self._retry = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main)
        self._retry.start()

    def _watch_compiler(self) -> None:
        """Stop a compilation, in whichever thread, at a point where Numba expects that it may fail."""
        if self._watching_compiler:
            return
        self._watching_compiler = True
        from numba.core import event

        class Stopper(event.Listener):
            def on_start(_, _event: Any) -> None:
                if self._active and self.requested:
                    raise KeyboardInterrupt

            def on_end(_, _event: Any) -> None:
                pass

        event.register("numba:run_pass", Stopper())
