"""How the learners' helper kernels are compiled."""

from collections.abc import Callable
from typing import Any

from vinelang.estimation.compiled import compiled


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A bare kernel that only other kernels may call. Leaving out its entry from Python saves compiling."""
    return compiled(function, _nrt=False, no_cpython_wrapper=True)
