"""A CSV file, perhaps compressed, to a table."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from vinelang.data.tidy import tidy
from vinelang.errors import InputError


def read_table(path: Path, *, find_dates: bool = True) -> pd.DataFrame:
    try:
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    except (ValueError, EOFError) as error:
        message = f'cannot read "{path}": {str(error).strip()}'
        raise InputError(message, "save it as CSV in UTF-8, with one header line") from None
    frame = cells.iloc[1:].reset_index(drop=True).apply(_typed)
    frame.columns = cells.iloc[0].str.strip()
    return tidy(frame, find_dates=find_dates)


def _typed(cells: pd.Series) -> pd.Series:
    cells = cells.str.strip().replace("", None)
    if cells.dropna().str.fullmatch(r"\d{4}-\d\d-\d\d").all() and cells.notna().any():
        return pd.to_datetime(cells, format="%Y-%m-%d")
    try:
        return cells.astype(float)
    except ValueError:
        return cells
