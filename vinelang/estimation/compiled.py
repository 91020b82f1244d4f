"""How kernels are compiled."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HOLDS_KERNELS = re.compile(rb"^(@\w*kernel|(import|from) numba)", re.MULTILINE)


@cache
def _fingerprint(package: str) -> int:
    """Of the source of every kernel that one in this package may call."""
    root = Path(__file__).parents[1]
    sources = [
        path.read_bytes() for name in sorted({"estimation", package}) for path in sorted((root / name).rglob("*.py"))
    ]
    return zlib.crc32(b"".join(filter(_HOLDS_KERNELS.search, sources)))


def compiled(function: Function, **options: Any) -> Function:
    # Numba's cache watches only a kernel's own file, and outlives an upgrade. With the fingerprint in the name that it
    # is kept under, no kernel runs an old copy of one from another file.
    function.__qualname__ += f"_{_fingerprint(function.__module__.split('.')[1]):08x}"
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    return compiled(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets them fill vector registers."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz"})


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, which would cost more than a small node's work."""
    return compiled(function, _nrt=False)
