"""Columns of text."""

from __future__ import annotations

import re
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.reading.grid import Cells, without
from vinelang.data.reading.layout import is_value
from vinelang.data.reading.vocabulary import FORMULA_START, GAPS

_MOST_LEVELS = 500
_EXCEL_TEXT = r'^="([^"]*)"$'  # how exporters keep a spreadsheet from dropping leading zeros
# An apostrophe stands in front of text that would be run or read as something else, and behind a last space.
_needs_guard = re.compile(rf"{FORMULA_START}|['\s]|.*\s'*\Z|(?i:true|false)\Z", re.DOTALL).match
_ends_in_space = re.compile(r"\s'*\Z").search


def guarded(text: str, *, anyway: bool = False) -> str:
    if not (anyway or _needs_guard(text)):
        return text
    return f"'{text}'" if _ends_in_space(text) else f"'{text}"


def unguarded(text: str) -> str:
    """Other apostrophes are part of the text, as in 's-Hertogenbosch."""
    inner = text[1:]
    if not text.startswith("'") or not (_needs_guard(inner) or is_value(inner) or inner in GAPS):
        return text
    return inner.removesuffix("'") if _ends_in_space(inner) else inner


def text_column(cells: Cells, gaps: tuple[str, ...] = GAPS) -> pd.Series:
    cells = without(cells, pc.is_in(cells, pa.array(gaps, pa.string()))) if gaps else cells
    if pc.any(pc.starts_with(cells, '="')).as_py():
        cells = pc.replace_substring_regex(cells, _EXCEL_TEXT, r"\1")
    text = cells.to_pandas()
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return text.map(unguarded, na_action="ignore")
    return text


def other_spellings(text: pd.Series) -> dict[str, str]:
    """Labels that differ from a commoner one only in letter case, spacing, accents' encoding or a last point."""
    if text.iloc[: 4 * _MOST_LEVELS].nunique() > _MOST_LEVELS:
        return {}
    groups: dict[str, list[str]] = {}
    for label in text.value_counts().index[: 2 * _MOST_LEVELS]:
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        groups.setdefault(key, []).append(label)
    # Among many short codes, as in credit ratings, the case can carry meaning.
    merged = [group for key, group in groups.items() if len(key) > 3 or len(groups) <= 3 or not key.isascii()]
    return {label: group[0] for group in merged for label in group[1:]}
