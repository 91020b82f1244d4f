"""Every verb and function: a signature, and a short call into a backend.

No module here imports a backend until its verb runs, so that checking and help start at once.
"""

from vinelang.runtime.signatures import Library
from vinelang.verbs import (
    aggregation,
    allocation,
    covariance,
    diagnosis,
    estimation,
    functions,
    lapse_study,
    learning,
    limits,
    loading,
    network,
    output,
    plotting,
    reshaping,
    returns,
    saving,
    simulation,
)

_FAMILIES = (
    loading,
    simulation,
    returns,
    reshaping,
    aggregation,
    estimation,
    covariance,
    network,
    diagnosis,
    allocation,
    learning,
    lapse_study,
)
_VERBS = [verb for family in _FAMILIES for verb in family.VERBS]

LIBRARY = Library.of(
    [*_VERBS, *output.VERBS, plotting.plot_verb(_VERBS), saving.save_verb(_VERBS)],
    [*functions.FUNCTIONS, limits.limits, limits.EACH],
)
