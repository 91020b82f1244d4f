"""How the learners' helper kernels are compiled."""

from vinelang.estimation.compiled import Function, compiled


def inner_kernel(function: Function) -> Function:
    """A bare kernel that only other kernels may call. Leaving out its entry from Python saves compiling."""
    return compiled(function, _nrt=False, no_cpython_wrapper=True)
