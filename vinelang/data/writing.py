"""A table to a file."""

from __future__ import annotations

from typing import BinaryIO

import pandas as pd

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA_START = r"^([=+\-@\t\r])"


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """At full precision, with any labels in the first column."""
    if frame.index.dtype.kind != "i" or frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.replace(_FORMULA_START, r"'\1", regex=True)
    frame.columns = frame.columns.astype(str).str.replace(_FORMULA_START, r"'\1", regex=True)
    frame.to_csv(stream, index=False, encoding="utf-8", lineterminator="\n")
