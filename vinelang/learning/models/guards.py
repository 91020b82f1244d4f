"""Columns that would make a model look better than it is: identifiers, and those that give the outcome away."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Integers
from vinelang.learning.encoder import MAX_LEVELS, holds_numbers, numbers_of

# A column gives the outcome away if it alone misses no more than this share of each class, on average.
GIVEAWAY_ERROR = 0.03

_FEWEST_ROWS = 20
_MOST_ROWS = 100_000
_KEYS = "policy|pol|contract|customer|client|account|member|certificate|row|record"
_ID_NAME = re.compile(rf"(.* )?(id|uuid)|id .*|({_KEYS}) ?(id|no|nr|num|number|ref|key)?")


def looks_like_id(name: str, column: pd.Series, *, counters: bool) -> bool:
    """`counters` also takes whole numbers that count the rows for ids, whatever their name."""
    known = column.dropna()
    if len(known) < _FEWEST_ROWS or column.dtype.kind in "bM" or (holds_numbers(column) and (known % 1 != 0).any()):
        return False
    distinct = known.nunique()
    words = " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if _ID_NAME.fullmatch(words) and distinct >= max(_FEWEST_ROWS, len(known) / 50):
        return True
    if not holds_numbers(column):
        return distinct > min(MAX_LEVELS, len(known) / 2)
    return counters and distinct == len(known) and known.max() - known.min() < 2 * len(known)


def gives_away(column: pd.Series, labels: Integers) -> bool:
    """Whether each row's class can be read from the other rows with a like value. A gap is a value too."""
    if len(labels) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(labels), _MOST_ROWS, replace=False)
        column, labels = column.iloc[rows], labels[rows]
    labels = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(labels)
    if len(labels) < _FEWEST_ROWS or len(sizes) < 2 or np.sort(sizes)[-2] < 5:
        return False
    cells = _cells(column, labels)
    counts = np.bincount(cells * len(sizes) + labels, minlength=(cells.max() + 1) * len(sizes)).reshape(-1, len(sizes))
    shares = counts / sizes
    ranked = np.sort(shares, axis=1)
    best_other = np.where(shares == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    recalled = (counts * ((counts - 1) / sizes > best_other)).sum(axis=0) / sizes
    return bool(1 - recalled[sizes >= 5].mean() <= GIVEAWAY_ERROR)


def _cells(column: pd.Series, labels: Integers) -> Integers:
    if not holds_numbers(column):
        return pd.factorize(column)[0] + 1
    numbers = numbers_of(column)
    known = ~np.isnan(numbers)
    if not known.any():
        return np.zeros(len(numbers), dtype=np.int64)
    edges = np.unique(numbers[known])
    if len(edges) > (count := min(100, len(numbers) // 10)):
        # Each class's lowest value is an edge, so that a clean threshold falls between cells.
        lowest = pd.Series(numbers).groupby(labels).min().dropna()
        edges = np.union1d(np.quantile(numbers[known], np.arange(count) / count), lowest)
    return np.where(known, np.searchsorted(edges, numbers, side="right"), 0)
