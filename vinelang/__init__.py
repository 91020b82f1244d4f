"""vinelang: a small declarative language for robust covariances and backtested portfolios."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vinelang.session import Session, run
    from vinelang.syntax.diagnostics import VineError

__version__ = "0.1.0"
__all__ = ["Session", "VineError", "run"]

_HOMES = {"Session": "session", "run": "session", "VineError": "syntax.diagnostics"}


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext vinelang` calls."""
    import_module("vinelang.notebook").install(shell)


def __getattr__(name: str) -> Any:
    # Lazy, so that `vinelang.estimation` and the other backends load nothing of the language.
    if name in _HOMES:
        return getattr(import_module(f"vinelang.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vinelang' has no attribute {name!r}")
