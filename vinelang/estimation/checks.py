"""Refusals of data that no covariance can be estimated from."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from vinelang.errors import InputError, dropping, listing
from vinelang.estimation.arrays import Flags, Floats

_DUPLICATE_CORRELATION = 1 - 1e-12
_PEGGED_SPREAD = 0.1  # as a share of the middle column's


def column_names(x: Floats, names: Sequence[str] | None) -> Sequence[str]:
    return [f"column{position + 1}" for position in range(x.shape[1])] if names is None else names


def named(names: Sequence[str], marked: Flags) -> list[str]:
    return list(compress(names, marked))


def require_rows(x: Floats, needed: int, purpose: str, *hints: str) -> None:
    if x.shape[1] == 0:
        raise InputError("there are no columns to estimate from", "keep at least one numeric column")
    if len(x) < needed:
        raise InputError(
            f"{purpose} needs at least {needed} rows, and there are {len(x)}",
            "use more rows or a longer window",
            *hints,
        )


def refuse_constant_columns(x: Floats, names: Sequence[str]) -> None:
    if constant := named(names, (x == x[0]).all(axis=0)):
        raise InputError(f"the same value is on every row of {listing(constant)}", dropping(constant))


def refuse_flat_columns(x: Floats, names: Sequence[str]) -> None:
    """A column that mostly holds one value looks riskless, and a portfolio would pile into it."""
    n = len(x)
    # A value on more than half of the rows is on two neighbours, or on both ends. It must be the middle value.
    repeats = (x[1:] == x[:-1]).any(axis=0) | (x[0] == x[-1])
    if not repeats.any():
        return
    suspects, ties = x[:, repeats], np.zeros(len(repeats), np.int64)
    ties[repeats] = (suspects == np.sort(suspects, axis=0)[n // 2]).sum(axis=0)
    if (tied := 2 * ties > n).any():
        refuse_constant_columns(x, names)
        shares = named([f"{name} ({count / n:.0%})" for name, count in zip(names, ties, strict=True)], tied)
        raise InputError(
            f"one value fills most rows of {listing(shares)}, as with a peg or a stale price, "
            "so the risk would be understated",
            dropping(named(names, tied)),
            "or use longer periods, over which the value moves",
        )


def pegged_columns(x: Floats, names: Sequence[str]) -> list[str]:
    """Those that move, but under a tenth as far as the middle column, by their interquartile ranges.

    This compares sizes across columns, so it is for returns alone. No estimator may depend on it.
    """
    ordered, quarter = np.sort(x, axis=0), len(x) // 4
    spreads = ordered[-1 - quarter] - ordered[quarter]
    return named(names, spreads < _PEGGED_SPREAD * np.sort(spreads)[len(spreads) // 2])


def refuse_duplicates(correlation: Floats, names: Sequence[str]) -> None:
    alike = np.abs(correlation) > _DUPLICATE_CORRELATION
    np.fill_diagonal(alike, False)
    if alike.any():
        original, copy = (names[column] for column in np.argwhere(alike)[0])
        raise InputError(f"{copy} duplicates {original}: they are perfectly correlated", dropping([copy]))
