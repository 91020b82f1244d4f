"""What a result says about itself, apart from where that is shown."""

from __future__ import annotations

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


@dataclass(frozen=True, eq=False)
class Summary:
    """A title, and under it lines of text and tables."""

    title: str
    body: Sequence[str | Grid] = ()
