"""Columns that would make a model look better than it is: identifiers, and those that give the outcome away."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Integers
from vinelang.learning.encoder import MAX_LEVELS
from vinelang.learning.inputs import Column

# A column gives the outcome away if it alone misses no more than this share of each class, on average.
GIVEAWAY_ERROR = 0.03

_FEWEST_ROWS = 20
_FEWEST_OF_A_CLASS = 5
_MOST_BINS = 100
# Among this many rows of each class, a giveaway misses over this share less often than once in a billion samples.
_SAMPLED, _SAMPLED_ERROR = 400, 0.09
_KEYS = "policy|pol|contract|customer|client|account|member|certificate|row|record"
_ID_NAME = re.compile(rf"(.* )?(id|uuid)|id .*|({_KEYS}) ?(id|no|nr|num|number|ref|key)?")
_WORD, _HUMP = re.compile(r"[a-z0-9]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")


def looks_like_id(name: str, given: pd.Series | Column, *, counters: bool) -> bool:
    """`counters` also takes whole numbers that count the rows for ids, whatever their name."""
    column = given if isinstance(given, Column) else Column.of(given)
    is_named = bool(_ID_NAME.fullmatch(" ".join(_WORD.findall(_HUMP.sub(" ", name).lower()))))
    if column.kind in "bM" or (column.holds_numbers and not (is_named or counters)):
        return False
    if (known := len(column) - column.gap_count) < _FEWEST_ROWS:
        return False
    fewest_if_named = max(_FEWEST_ROWS, known / 50) if is_named else np.inf
    if not column.holds_numbers:
        distinct = int(np.count_nonzero(column.counts))
        return bool(distinct >= fewest_if_named or distinct > min(MAX_LEVELS, known / 2))
    numbers = np.asarray(column.cells[~column.gaps] if column.gap_count else column.cells)
    may_count = counters and known - 1 <= numbers.max().item() - numbers.min().item() < 2 * known
    if not (is_named or may_count) or not (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():
        return False
    distinct = len(pd.unique(numbers))
    return bool(distinct >= fewest_if_named or (may_count and distinct == known))


def giveaways(columns: Mapping[str, Column], labels: Integers) -> list[str]:
    """The columns that give the class away. A sample clears most of them, so that only the rest are read whole."""
    if not columns:
        return []
    random, sizes = np.random.default_rng(0), np.bincount(labels)
    judged = np.flatnonzero(sizes >= _FEWEST_OF_A_CLASS)
    if len(labels) < _FEWEST_ROWS or len(judged) < 2:
        return []
    draws = [
        random.choice(np.flatnonzero(labels == each), min(_SAMPLED, sizes[each]), replace=False) for each in judged
    ]
    sample = random.permutation(np.concatenate(draws))

    def is_suspect(column: Column) -> bool:
        """In the order of a giveaway, the class changes only between its cells, and around the rows that it misses."""
        keys = column.numbers if column.holds_numbers else column.coded[0]
        cells = 1 + (_MOST_BINS + len(sizes) if column.holds_numbers else len(column.coded[1]))
        changes = np.count_nonzero(np.diff(labels[sample[np.argsort(keys[sample])]]))
        return bool(changes <= cells + 2 * _SAMPLED_ERROR * _SAMPLED * len(judged))

    return [name for name, column in columns.items() if is_suspect(column) and _gives_away(column, labels)]


def _gives_away(column: Column, labels: Integers) -> bool:
    """Whether each row's class can be read from the other rows with a like value. A gap is a value too."""
    sizes, cells = np.maximum(np.bincount(labels), 1), _cells(column, labels)
    counts = np.bincount(cells * len(sizes) + labels, minlength=(cells.max() + 1) * len(sizes)).reshape(-1, len(sizes))
    shares = counts / sizes
    ranked = np.sort(shares, axis=1)
    best_other = np.where(shares == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    recalled = (counts * ((counts - 1) / sizes > best_other)).sum(axis=0) / sizes
    return bool(1 - recalled[sizes >= _FEWEST_OF_A_CLASS].mean() <= GIVEAWAY_ERROR)


def _cells(column: Column, labels: Integers) -> Integers:
    if not column.holds_numbers:
        return column.coded[0] + 1
    numbers = column.numbers
    known = ~np.isnan(numbers)
    ordered = np.sort(numbers[known])
    edges = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(edges) > (count := min(_MOST_BINS, len(numbers) // 10)):
        # Each class's lowest value is an edge, so that a clean threshold falls between cells.
        lowest = np.full(labels.max() + 1, np.inf)
        np.minimum.at(lowest, labels[known], numbers[known])
        edges = np.sort(np.append(ordered[-(np.arange(count) * (1 - len(ordered)) // count)], lowest))
    return np.where(known, np.searchsorted(edges, numbers, side="right"), 0)
