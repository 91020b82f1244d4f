"""A formula's inputs as plain arrays. Text is coded once, so that no guard or fold need do it again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import day
from vinelang.estimation.arrays import Flags, Floats, Integers

Picked = Flags | Integers | slice


def level_name(value: Any) -> str:
    """A value as a level, the same whether a file's reader took it for text, a whole number or a float."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return day(value) if isinstance(value, pd.Timestamp) else str(value)


class Column:
    """`kind` is NumPy's letter for the cells. With `texts`, they are positions in that list, and -1 is a gap."""

    def __init__(self, cells: Any, texts: list[Any] | None = None) -> None:
        self.cells, self._texts = cells, texts
        self.kind: str = cells.dtype.kind if texts is None else "O"

    @classmethod
    def of(cls, series: pd.Series) -> Column:
        is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iufb"
        return cls(series.values if is_plain else series.array)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Picked) -> Column:
        return Column(self.cells[rows]) if self.kind in "iufMb" else Column(self.coded[0][rows], self.coded[1])

    @property
    def holds_numbers(self) -> bool:
        """Dates count as numbers; text and truth values do not."""
        return self.kind in "iufM"

    @cached_property
    def coded(self) -> tuple[Integers, list[Any]]:
        """Each row's position in a list of values, or -1 for a gap. Some of the values may not occur."""
        if self._texts is not None:
            return self.cells, self._texts
        codes, found = pd.factorize(self.cells) if isinstance(self.cells, np.ndarray) else self.cells.factorize()
        return codes, found.tolist()

    @cached_property
    def counts(self) -> Integers:
        """How often each value of `coded` occurs."""
        codes, found = self.coded
        return np.bincount(codes[~self.gaps] if self.gap_count else codes, minlength=len(found))

    def distinct(self) -> list[Any]:
        return [self.coded[1][each] for each in np.flatnonzero(self.counts)]

    @cached_property
    def gaps(self) -> Flags:
        return pd.isna(self.cells) if self.kind in "iufMb" else self.coded[0] < 0

    @cached_property
    def gap_count(self) -> int:
        return int(np.count_nonzero(self.gaps))

    @cached_property
    def floats(self) -> Floats:
        """Dates become days since 1970, and gaps NaN. Not for changing."""
        cells = self.cells
        if self.kind == "M":
            cells = (cells - pd.Timestamp(0, tz=cells.tz)) / pd.Timedelta(days=1)
        return np.asarray(cells, float) if isinstance(cells, np.ndarray) else cells.to_numpy(float, na_value=np.nan)

    @cached_property
    def numbers(self) -> Floats:
        """As `floats`, but what is infinite is NaN too."""
        if self.kind == "f" and (infinite := np.isinf(self.floats)).any():
            return np.where(infinite, np.nan, self.floats)
        return self.floats


@dataclass(frozen=True, eq=False)
class Inputs:
    """A column for each source of a formula, which may have none."""

    columns: Mapping[str, Column]
    size: int

    def __getitem__(self, source: str) -> Column:
        return self.columns[source]

    def rows(self, picked: Picked) -> Inputs:
        kept = range(self.size)[picked] if isinstance(picked, slice) else np.arange(self.size)[picked]
        if isinstance(kept, range) and len(kept) == self.size:
            return self
        rows = picked if isinstance(kept, range) else kept  # positions are quicker to take than a mask
        return Inputs({source: column[rows] for source, column in self.columns.items()}, len(kept))
