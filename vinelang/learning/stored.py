"""Reading a model's arrays back. They come from a file, so nothing about them is taken on trust."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.classifiers import Arrays

Shape = tuple[int | None, ...]
LARGEST_INTEGER = 2**31 - 1


def require(holds: bool | np.bool_, name: str) -> None:
    if not holds:
        raise InputError(f"the saved model is damaged: its `{name}` cannot be right", "fit it and save it again")


def stored_integers(arrays: Arrays, name: str, shape: Shape, low: int = 0, high: int = LARGEST_INTEGER) -> Integers:
    """`None` in a shape allows any length. Both bounds are allowed values."""
    found = _stored(arrays, name, shape, "iu")
    require(((found >= low) & (found <= high)).all(), name)
    return np.array(found, np.int64, order="C")


def stored_floats(
    arrays: Arrays, name: str, shape: Shape, low: float = -np.inf, high: float = np.inf, *, gaps: bool = False
) -> Floats:
    found = np.array(_stored(arrays, name, shape, "f"), np.float64, order="C")
    known = found[~np.isnan(found)] if gaps else found
    require((np.isfinite(known) & (known >= low) & (known <= high)).all(), name)
    return found


def stored_shares(arrays: Arrays, name: str, shape: Shape) -> Floats:
    """Probabilities, none of them zero."""
    found = stored_floats(arrays, name, shape, 0.0, 1.0)
    require((found > 0).all(), name)
    return found


def stored_prior(arrays: Arrays) -> Floats:
    prior = stored_shares(arrays, "prior", (None,))
    require(np.isclose(prior.sum(), 1.0), "prior")
    return prior


def cut_up(joined: NDArray[Any], sizes: Integers) -> list[NDArray[Any]]:
    """Undo a concatenation along the first axis."""
    return np.split(joined, np.cumsum(sizes))[:-1]


def _stored(arrays: Arrays, name: str, shape: Shape, kinds: str) -> NDArray[Any]:
    require(name in arrays, name)
    found = np.asarray(arrays[name])
    require(found.dtype.kind in kinds and found.ndim == len(shape), name)
    require(all(wanted in (None, length) for wanted, length in zip(shape, found.shape, strict=True)), name)
    return found
