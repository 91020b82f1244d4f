"""Rows in groups, and one figure for each group."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError
from vinelang.estimation.arrays import Integers


class Groups:
    """Sorted by their keys. Rows with a missing key make a group too; without keys, all rows are one."""

    def __init__(self, keys: Mapping[str, pd.Series], rows: int) -> None:
        self.codes, self._examples = _segments(list(keys.values()), rows)
        self._figures = {name: key.array[self._examples] for name, key in keys.items()}
        self._latest: tuple[pd.Series | None, Any] = None, None  # spread from these figures, so it needs no check

    @cached_property
    def _grouper(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, pd.RangeIndex(len(self._examples)), validate=False)

    def spread(self, statistic: str, column: pd.Series) -> pd.Series:
        """On each row, the statistic of its group."""
        if statistic == "size":
            figures = pd.Series(np.bincount(self.codes)).array
        else:
            figures = column.groupby(self._grouper, observed=False).agg(statistic).array
        spread = pd.Series(figures.take(self.codes), column.index, name=column.name, copy=False)
        self._latest = spread, figures
        return spread

    def add(self, name: str, column: pd.Series) -> None:
        """Take a figure from a column that holds its group's value on every row."""
        if name in self._figures:
            raise InputError(f"`{name}` is already a column of the groups", "give the figure another name", about=name)
        spread, figures = self._latest
        if column is not spread:
            figures = column.array[self._examples]
            if not column.array.equals(figures.take(self.codes)):
                hint = "wrap its columns in `mean`, `sum`, `min`, `max` or `count`"
                raise InputError(f"`{name}` has more than one value in a group", hint, about=name)
        self._figures[name] = figures

    def figures(self) -> pd.DataFrame:
        return pd.DataFrame(self._figures)


def means_across(values: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """For each group of columns, in the order of their names, each row's mean over the values that it has."""
    names, codes = np.unique(groups, return_inverse=True)
    members = (codes == np.arange(len(names))[:, None]).astype(float)
    columns = values.to_numpy().T
    means = members @ columns / members.sum(axis=1, keepdims=True)
    if np.isnan(means).any():
        with np.errstate(invalid="ignore"):
            means = members @ np.nan_to_num(columns) / (members @ ~np.isnan(columns))
    return pd.DataFrame(means.T, values.index, names.tolist(), copy=False)


def _segments(keys: list[pd.Series], rows: int) -> tuple[Integers, Integers]:
    """The number of each row's group, and a row of each group. Only those few rows are sorted."""
    codes, count = np.zeros(rows, dtype=np.int64), 1
    ranks = []
    for key in keys:
        own, values = key.array.factorize(use_na_sentinel=False)
        comparable = pd.array(values.to_numpy(), "str") if key.dtype == object else values
        ranks.append((own, comparable.argsort().argsort()))
        codes *= len(values)
        codes += own
        if (count := count * len(values)) > rows:
            codes, used = pd.factorize(codes)
            count = len(used)
    examples = np.full(count, -1)
    examples[codes] = np.arange(rows)
    examples = examples[examples >= 0]
    if keys:
        examples = examples[np.lexsort([rank[own[examples]] for own, rank in reversed(ranks)])]
    numbers = np.empty(count, dtype=np.int64)
    numbers[codes[examples]] = np.arange(len(examples))
    return numbers.take(codes), examples
