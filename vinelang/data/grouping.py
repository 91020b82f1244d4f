"""Rows in groups, and one figure for each group."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from vinelang.errors import InputError


class Groups:
    """Sorted by their keys. Rows with a missing key make a group too; without keys, all rows are one."""

    def __init__(self, keys: Mapping[str, pd.Series], rows: int) -> None:
        self.codes = np.zeros(rows, dtype=np.intp)
        if keys:
            frame = pd.DataFrame({name: key.array for name, key in keys.items()})
            self.codes = frame.groupby(list(keys), dropna=False).ngroup().to_numpy()
        self._first_rows = np.unique(self.codes, return_index=True)[1]
        self._figures = {name: key.array[self._first_rows] for name, key in keys.items()}

    def add(self, name: str, column: pd.Series) -> None:
        """Take a figure from a column that holds its group's value on every row."""
        if name in self._figures:
            raise InputError(f"`{name}` is already a column of the groups", "give the figure another name", about=name)
        values = pd.factorize(column)[0]
        if (values != values[self._first_rows][self.codes]).any():
            hint = "wrap its columns in `mean`, `sum`, `min`, `max` or `count`"
            raise InputError(f"`{name}` has more than one value in a group", hint, about=name)
        self._figures[name] = column.array[self._first_rows]

    def figures(self) -> pd.DataFrame:
        return pd.DataFrame(self._figures)
