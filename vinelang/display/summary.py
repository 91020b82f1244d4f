"""What a result says about itself, apart from where that is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Grid:
    """A table to show. `formats` maps columns to format specifications, such as ".2%"."""

    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    most_rows: int = 30
    most_columns: int = 24


def glimpse(frame: pd.DataFrame, formats: Mapping[str, str] | None = None, *, whole: int = 60) -> Grid:
    """A table in full if it has at most `whole` rows and is not very wide, and otherwise only its corners."""
    is_narrow = frame.shape[1] <= Grid.most_columns
    rows = whole if len(frame) <= whole and is_narrow else 14
    return Grid(frame, formats or {}, rows, Grid.most_columns if is_narrow else 6)


@dataclass(frozen=True, eq=False)
class Summary:
    """A title, and under it lines of text and tables."""

    title: str
    body: Sequence[str | Grid] = ()
