"""Reading the parameters of a scikit-learn estimator, which its constructor stored unchecked."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.settings import require_choice
from vinelang.parallel import available_cores


def typed(estimator: object, parameter: str, kind: Any, wanted: str) -> Any:
    value = getattr(estimator, parameter)
    if not isinstance(value, kind):
        raise InputError(f"`{parameter}` cannot be {value!r}", f"give {wanted}")
    return value


def flag(estimator: object, parameter: str) -> bool:
    return bool(typed(estimator, parameter, bool | np.bool_, "True or False"))


def count(estimator: object, parameter: str, least: int = 0) -> int:
    value = getattr(estimator, parameter)
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{parameter}` cannot be {value!r}", f"give a whole number of at least {least}")
    return int(value)


def named(estimator: object, parameter: str, by_name: Mapping[str, Any], kind: Any) -> Any:
    """A setting of this `kind`, given as such or by name."""
    value = typed(estimator, parameter, str | kind, f"a name, or an object as in `help({type(estimator).__name__})`")
    if not isinstance(value, str):
        return value
    require_choice(parameter, value.lower(), by_name)
    return by_name[value.lower()]


def seed(estimator: Any) -> int:
    return 0 if estimator.random_state is None else count(estimator, "random_state")


def jobs(estimator: Any) -> int:
    if estimator.n_jobs == -1:
        return available_cores()
    return count(estimator, "n_jobs", 1) if estimator.n_jobs else 1
