"""A left, many-to-one join that never multiplies, reorders or silently mismatches rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.data.tidy import is_dated
from vinelang.errors import InputError, day, listing

_HOLDS = {"b": "true or false", "i": "numbers", "u": "numbers", "f": "numbers", "M": "dates"}


def left_join(left: pd.DataFrame, right: pd.DataFrame, keys: Sequence[str], origin: str) -> tuple[pd.DataFrame, str]:
    """The joined frame, and a sentence on the rows without a match, if any. A missing key matches nothing."""
    if not keys:
        raise InputError("the tables share no column to match on", "give one the other's name with `derive`")
    own, other = (frame.reset_index() if is_dated(frame) else frame for frame in (left, right))
    for key in keys:
        require_column(key, list(own.columns))
        if key not in other.columns:
            raise InputError(f"{origin} has no column `{key}`", f"its columns are: {listing(other.columns)}", about=key)
        holds = [_HOLDS.get(frame[key].dtype.kind, "text") for frame in (own, other)]
        if holds[0] != holds[1]:
            message = f"`{key}` holds {holds[0]} here but {holds[1]} in {origin}"
            raise InputError(message, "write it alike in both; leading zeros make a number text", about=key)
    added = [name for name in other.columns if name not in keys]
    if shared := [name for name in added if name in own.columns]:
        raise InputError(f"both tables have {listing(shared)}", "add them to `by`, or drop them from one with `select`")
    other = other.dropna(subset=keys).drop_duplicates()
    lookup, wanted = (pd.MultiIndex.from_frame(frame[list(keys)]) for frame in (other, own))
    if lookup.has_duplicates:
        message = f"{origin} has several different rows for {_keys(lookup[lookup.duplicated()])}"
        raise InputError(message, "match on more columns, or `summarize` that table first")
    rows = lookup.get_indexer(wanted)
    unmatched = rows < 0
    if unmatched.all():
        raise InputError(f"no row has a match in {origin}", f"here are {_keys(wanted)}; there, {_keys(lookup)}")
    found = other[added].reset_index(drop=True)
    found = found.astype({name: "boolean" for name in added if found[name].dtype == bool}).reindex(rows)
    report = f"{np.sum(unmatched):,} of {len(own):,} rows have no match in {origin}: {_keys(wanted[unmatched])}"
    return pd.concat([left, found.set_axis(left.index)], axis="columns"), report if unmatched.any() else ""


def _keys(keys: pd.MultiIndex) -> str:
    distinct = keys.unique()
    shown = listing([" ".join(day(value) if pd.notna(value) else "(missing)" for value in key) for key in distinct[:4]])
    return shown if len(distinct) <= 4 else f"{shown} and {len(distinct) - 4:,} more"
