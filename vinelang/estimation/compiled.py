"""How kernels are compiled."""

import re
import zlib
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba.core.types import unliteral

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_REORDERING = {"reassoc", "contract", "nsz"}
_HOLDS_KERNELS = re.compile(rb"^(@\w*kernel|(import|from) numba)", re.MULTILINE)


@cache
def _fingerprint(package: str) -> int:
    """Of the source of every kernel that one in this package may call."""
    root = Path(__file__).parents[1]
    sources = [
        path.read_bytes() for name in sorted({"estimation", package}) for path in sorted((root / name).rglob("*.py"))
    ]
    return zlib.crc32(b"".join(filter(_HOLDS_KERNELS.search, sources)))


class _Kernel:
    """Compiled on first use: with an entry for Python if Python calls it, and without if another kernel does.

    For a small kernel, the entry takes longer to compile than the body.
    """

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    def _dispatcher(self, *, inner: bool) -> Any:
        source = self._function
        twin = FunctionType(source.__code__, source.__globals__, None, source.__defaults__, source.__closure__)
        # Numba's cache watches only a kernel's own file, and outlives an upgrade. With the fingerprint in the name that
        # it is kept under, no kernel runs an old copy of one from another file.
        twin.__qualname__ += f"{'_inner' * inner}_{_fingerprint(source.__module__.split('.')[1]):08x}"
        options: dict[str, Any] = {**_OPTIONS, **self._options, "no_cpython_wrapper": inner}
        return numba.njit(**options)(twin)

    @cached_property
    def _entry(self) -> Any:
        return self._dispatcher(inner=False)

    @cached_property
    def _inner(self) -> Any:
        dispatcher = self._dispatcher(inner=True)
        # Numba would compile it once more for each integer constant that another kernel passes to it.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._inner)

    def __call__(self, *arguments: Any) -> Any:
        return self._entry(*arguments)


def compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    return cast(Function, _Kernel(function, options))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return compiled(function)


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets them fill vector registers."""
    return compiled(function, fastmath=_REORDERING)


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, which would cost more than a small node's work."""
    return compiled(function, _nrt=False)


def bare_summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return compiled(function, _nrt=False, fastmath=_REORDERING)
