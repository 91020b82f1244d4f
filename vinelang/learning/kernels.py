"""How the learners' kernels are compiled."""

from typing import cast

import numba

from vinelang.estimation.compiled import Function


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, which would cost more than a small node's work."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
    return cast(Function, compiled(function))
