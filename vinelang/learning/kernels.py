"""How the learners' kernels are compiled."""

from typing import Any, cast

import numba

from vinelang.estimation.compiled import _OPTIONS, Function


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, which would cost more than a small node's work."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))
